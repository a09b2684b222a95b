"""The load test's two parts: one round in step, to measure each request's CPU, and then free play."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

from benchmarks.harness import games
from benchmarks.harness.players import Ledger, Player
from benchmarks.harness.processes import cpu_seconds
from benchmarks.harness.sites import Installation

ARRIVALS_PER_SECOND = 60
# In free play only a fifth of the moves are a Done and a deal, so those stages are spread over more time.
STRETCH = 3
_SETTLE_SECONDS = 0.3


@dataclass
class Measured:
    ledger: Ledger
    # CPU seconds of "web", "services" and "workers", in each stage.
    cpu: dict[str, dict[str, float]] = field(default_factory=dict)
    move_seconds: list[float] = field(default_factory=list)
    deal_seconds: list[float] = field(default_factory=list)
    runs: int = 0
    megabytes: dict[str, float] = field(default_factory=dict)


async def run(site: Installation, count: int, seconds: float, pace: float, leaderboards: bool) -> Measured:
    measured = Measured(ledger := Ledger())
    players = [Player(site.doors, games.SLUG, ledger, seed) for seed in range(count)]

    async def staggered(spread: float, act: Callable[[Player], Awaitable[None]]) -> None:
        async def one(player: Player) -> None:
            await asyncio.sleep(player.rng.uniform(0, spread))
            await act(player)

        await asyncio.gather(*map(one, players))

    @contextmanager
    def record_cpu(name: str) -> Iterator[None]:
        before = _cpu(site)
        yield
        measured.cpu[name] = {part: spent - before[part] for part, spent in _cpu(site).items()}

    async def stage(name: str, spread: float, act: Callable[[Player], Awaitable[None]]) -> None:
        with record_cpu(name):
            await staggered(spread, act)
            await asyncio.sleep(_SETTLE_SECONDS)  # Let the last request's background work finish.

    async def mark(player: Player) -> None:
        for number, span in enumerate(games.marks_of(player)):
            if number:
                await games.think(player, pace)
            await player.move("mark", span)

    async def read_leaderboard(player: Player) -> None:
        page = await asyncio.to_thread(player.door.post, f"/play/{games.SLUG}/between-rounds/", player.cookie)
        if page.status != 200:
            ledger.refusals[f"leaderboard {page.status}"] += 1

    async def keep_playing(player: Player) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(ends_at):
                await games.play_round(player, pace, short=True)  # Puts the players out of step.
                while True:
                    if leaderboards:
                        await read_leaderboard(player)
                    await games.play_round(player, pace)

    await _warm_up(site, ledger, count)
    # With few players the stages are shorter, so that players arrive close enough in time to be paired.
    stretched = max(pace, STRETCH * pace * min(1, count / 1000))
    await stage("join", count / ARRIVALS_PER_SECOND, Player.join)
    await stage("deal", stretched, Player.deal)
    await stage("mark", pace, mark)
    await stage("done", stretched, Player.finish)
    if leaderboards:
        await stage("leaderboard", stretched, read_leaderboard)

    ends_at = asyncio.get_running_loop().time() + stretched + seconds
    free_play = asyncio.create_task(staggered(stretched, keep_playing))
    await asyncio.sleep(stretched)  # Until everyone has begun.
    moves, deals, runs = len(ledger.move_seconds), len(ledger.deal_seconds), _last_run(site)
    with record_cpu("free"):
        await free_play
    measured.move_seconds, measured.deal_seconds = ledger.move_seconds[moves:], ledger.deal_seconds[deals:]
    measured.runs, measured.megabytes = _last_run(site) - runs, _megabytes(site)
    await asyncio.gather(*(player.leave() for player in players))
    return measured


async def _warm_up(site: Installation, ledger: Ledger, first_seed: int) -> None:
    """Play a round on each web process and wait for an aggregation, so that no stage pays for imports."""
    players = [Player(site.doors, games.SLUG, ledger, first_seed + n) for n in range(2 * len(site.doors))]
    await asyncio.gather(*(player.join() for player in players))
    await asyncio.gather(*(games.play_round(player, 0.01) for player in players))
    await asyncio.gather(*(player.leave() for player in players))
    deadline = time.monotonic() + 15  # A large task's first run takes longer, and goes on meanwhile.
    while not _last_run(site) and time.monotonic() < deadline:
        await asyncio.sleep(0.2)


def _last_run(site: Installation) -> int:
    return int(site.query("SELECT coalesce(max(published_run_id), 0) FROM corpora_task")[0][0])


def _workers(site: Installation) -> list[int]:
    return [each.pid for each in site.background.values()] or site.webs[0].children


def _cpu(site: Installation) -> dict[str, float]:
    return {
        "web": sum(cpu_seconds(web.pid) for web in site.webs),
        "services": sum(each.cpu_seconds_with_children() for each in site.services.values()),
        "workers": sum(map(cpu_seconds, _workers(site))),
    }


def _megabytes(site: Installation) -> dict[str, float]:
    """Resident memory, measured while every player is still connected."""
    parts = {"web": [web.pid for web in site.webs], "workers": _workers(site)}
    return {
        name: sum(psutil.Process(pid).memory_info().rss for pid in pids) / 1e6 for name, pids in parts.items()
    }
