"""Start a server, and have scripted players play rounds of four marks on it while aggregation runs.

CPU is measured in one round that all the players play in step. `cpu_ms_per_move` is a fifth of everything
that the web processes spend on the four marks and the Done: frames, locks, commits, votes, scores, the
partner's views, bots' matches, pings and idling. `echoes_per_move` divides it by the CPU for a bare websocket
echo. Dealing is `cpu_ms_per_deal`. A round is a deal and five moves, with the CPU of Postgres and Redis
added. Latency and memory are measured in the free play that follows.
"""

import asyncio
import tempfile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import reporting
from benchmarks.harness import games
from benchmarks.harness.sites import installation
from benchmarks.load import echo, play, potato
from spans import InputError
from tileattack.cli.terminal import AsJson, say
from tileattack.web.server import allow_many_sockets

# The benchmark ends by itself, even if the server never answers.
_SPARE_SECONDS = 300


def main(
    players: Annotated[int, typer.Option(min=1)] = 1000,
    services: Annotated[bool, typer.Option("--services", help="Run docker-compose.yml's processes.")] = False,
    web: Annotated[int, typer.Option(min=1, help="Web processes, with --services.")] = 2,
    seconds: Annotated[float, typer.Option(min=5, help="Length of the free play.")] = 30,
    pace: Annotated[float, typer.Option(min=0.1, max=6, help="Mean seconds between a player's moves.")] = 4,
    leaderboards: Annotated[bool, typer.Option("--leaderboards", help="Fetch one after each round.")] = False,
    sentences: Annotated[int, typer.Option(min=0, help="Stored in the task; at least enough to play.")] = 0,
    judgements: Annotated[int, typer.Option(min=0, help="Stored in the task beforehand.")] = 0,
    with_potato: Annotated[bool, typer.Option("--potato", help="Also measure the Potato tool.")] = False,
    learn: Annotated[bool, typer.Option("--learn", help="Play again, while a learner is at work.")] = False,
    as_json: AsJson = False,
) -> None:
    allow_many_sockets()
    if with_potato:
        potato.program()
    rounds = 4 + int(seconds / pace / games.MARKS)
    sentences = max(sentences, judgements // games.WANTED + 100 + players * rounds // 2)
    # Every player comes from loopback.
    limits = {f"TILEATTACK_{name}_PER_ADDRESS": str(2 * players + 100) for name in ("GUESTS", "SOCKETS")}

    def measure(folder: Path, *, learns: bool) -> dict[str, Any]:
        # The learner gets no rests, which is the worst case for the players.
        with installation(
            folder, production=services, TILEATTACK_LEARNER_CPU_PERCENT="200", **limits
        ) as site:
            say(f"Storing {sentences:,} sentences and {judgements:,} judgements.")
            games.stock(site, sentences, judgements)
            if learns:
                site.run("learn", "--task", games.SLUG)
            site.start(web)
            say(f"Playing with {players:,}.")
            timeout = seconds + players / play.ARRIVALS_PER_SECOND + _SPARE_SECONDS
            try:
                measured = asyncio.run(
                    asyncio.wait_for(play.run(site, players, seconds, pace, leaderboards), timeout)
                )
            except TimeoutError:
                raise InputError(f"the server stopped answering:\n{site.webs[0].output[-3000:]}") from None
            record: dict[str, Any] = {"players": players, "mode": "services" if services else "embedded"}
            record |= {"web_processes": len(site.webs), "sentences": sentences, "judgements": judgements}
            if learns:
                [(record["sentences_learned"],)] = site.query("SELECT sentences FROM game_learner")
            return record | games.audit(site, measured.ledger) | _figures(measured, players, seconds)

    with tempfile.TemporaryDirectory(prefix="tileattack-load-") as folder:
        record = measure(Path(folder), learns=False)
        if learn:
            (other := Path(folder, "learning")).mkdir()
            record |= _beside(record, measure(other, learns=True))
        record["cpu_ms_per_echo"] = echo.measure(Path(folder), -(-players // record["web_processes"]), pace)
        if with_potato:
            record["potato_cpu_ms_per_sentence"] = potato.measure(Path(folder, "potato"), sentences)
    record["echoes_per_move"] = record["cpu_ms_per_move"] / record["cpu_ms_per_echo"]
    reporting.show(["Figure", "Value"], record.items())
    reporting.finish(record, as_json)


def _beside(plain: dict[str, Any], learning: dict[str, Any]) -> dict[str, Any]:
    """The figures of the run with a learner, and the ratios of its latencies to those without."""
    latencies = ("p50_ms", "p95_ms", "p99_ms", "deal_p50_ms", "deal_p99_ms")
    others = ("sentences_learned", "workers_cores", "workers_memory_mb", "dropped", "lost", "lost_judgements")
    figures = {f"learning_{name}": learning[name] for name in (*others, *latencies)}
    return figures | {f"learning_{name[:-3]}_ratio": learning[name] / plain[name] for name in latencies}


def _figures(measured: play.Measured, players: int, seconds: float) -> dict[str, Any]:
    ledger, free = measured.ledger, measured.cpu["free"]
    if not measured.move_seconds:
        raise InputError("nobody moved in the free play; give it more --seconds")

    def per_player(stages: str, parts: str = "web") -> float:
        """CPU milliseconds, summed over the space-separated stages and parts of the site."""
        spent = sum(measured.cpu[stage][part] for stage in stages.split() for part in parts.split())
        return 1000 * spent / players

    rounds_played = len(measured.move_seconds) / (games.MARKS + 1)
    figures = {
        "dropped": ledger.dropped,
        "told_busy": ledger.told_busy,
        "refused": ledger.refusals.total(),
        "moves": len(ledger.acknowledged),
        "rounds": ledger.rounds,
        "share_against_people": ledger.opponents["human"] / ledger.opponents.total(),
        "runs_published": measured.runs,
        "moves_per_second": len(measured.move_seconds) / seconds,
        **{f"p{q}_ms": 1000 * float(np.percentile(measured.move_seconds, q)) for q in (50, 95, 99)},
        "max_ms": 1000 * max(measured.move_seconds),
        **{f"deal_p{q}_ms": 1000 * float(np.percentile(measured.deal_seconds or 0, q)) for q in (50, 99)},
        "web_memory_mb": measured.megabytes["web"],
        "workers_memory_mb": measured.megabytes["workers"],
        **{f"{part}_cores": spent / seconds for part, spent in free.items()},
        "free_play_cpu_ms_per_round": 1000 * (free["web"] + free["services"]) / rounds_played,
        "cpu_ms_per_mark": per_player("mark") / games.MARKS,
        "cpu_ms_per_done": per_player("done"),
        "cpu_ms_per_deal": per_player("deal"),
        "cpu_ms_per_round": per_player("deal mark done", "web services"),
        "services_cpu_ms_per_move": per_player("mark done", "services") / (games.MARKS + 1),
        "services_cpu_ms_per_deal": per_player("deal", "services"),
        "cpu_ms_per_move": per_player("mark done") / (games.MARKS + 1),
    }
    if "leaderboard" in measured.cpu:
        figures["cpu_ms_per_leaderboard"] = per_player("leaderboard", "web services")
    return figures


if __name__ == "__main__":
    reporting.run(main)
