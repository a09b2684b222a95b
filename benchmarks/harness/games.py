"""The task that scripted players play, how they play it, and the audit afterwards."""

import asyncio
import json
import random
from collections import Counter
from functools import cache
from itertools import cycle, islice
from typing import Any

from benchmarks.harness.players import Ledger, Player
from benchmarks.harness.sites import ROOT, Installation

SLUG = "crowd"
MARKS = 4
WANTED = 5


def stock(site: Installation, sentences: int, judgements: int = 0) -> None:
    """Import a task that repeats the demo's sentences. `judgements` fill the first ones, WANTED to each."""
    rng, file = random.Random(0), site.folder / "corpus.jsonl"
    names = [f"simulated-{number}" for number in range(max(WANTED, judgements // 200))]
    with file.open("w") as lines:
        for number, text in enumerate(islice(cycle(texts().values()), sentences)):
            judges = rng.sample(names, max(0, min(WANTED, judgements - number * WANTED)))
            marks = {name: sorted(_marks(text["tokens"], rng)) for name in judges}
            lines.write(
                json.dumps(text | {"doc": f"d{number // 50}", "sent": number % 50, "annotations": marks})
                + "\n"
            )
    # No detector is shipped for this language, so the file's own detector spans are used and no model loads.
    site.run("import", file, "--task", SLUG, "--lang", "xx", "--judgements", WANTED)
    file.unlink()


def marks_of(player: Player) -> list[list[Any]]:
    return _marks(player.view["tokens"], player.rng)


async def think(player: Player, seconds: float) -> None:
    await asyncio.sleep(seconds * player.rng.uniform(0.5, 1.5))


async def play_round(player: Player, seconds_per_move: float, *, short: bool = False) -> None:
    await player.deal()
    marks = player.view["id"] % (MARKS + 1) if short else MARKS  # The same for both partners.
    for span in marks_of(player)[:marks]:
        await think(player, seconds_per_move)
        await player.move("mark", span)
    await think(player, seconds_per_move)
    await player.finish()


def audit(site: Installation, ledger: Ledger) -> dict[str, int]:
    """Count acknowledged moves that are not stored, judgements that are missing or differ, and duplicates."""
    stored = Counter(move_id for (move_id,) in site.query("SELECT client_id FROM game_move"))
    votes = site.query(
        "SELECT m.client_id, CAST(j.spans AS text) FROM game_move m JOIN game_seat s ON s.id = m.seat_id "
        "JOIN corpora_judgement j ON j.item_id = s.item_id AND j.player_id = s.player_id "
        "WHERE m.action = 'done'"
    )
    judged = {move_id: sorted(json.loads(spans)) for move_id, spans in votes}
    [(miscounted,)] = site.query(
        "SELECT count(*) FROM corpora_item i WHERE id IN (SELECT item_id FROM game_seat) "
        "AND judged <> (SELECT count(*) FROM corpora_judgement WHERE item_id = i.id)"
    )
    return {
        "lost": len(ledger.acknowledged - stored.keys()),
        "lost_judgements": sum(judged.get(move_id) != marks for move_id, marks in ledger.votes.items()),
        "doubled": stored.total() - len(stored) + len(votes) - len(judged) + miscounted,
    }


@cache
def texts() -> dict[tuple[str, ...], dict[str, Any]]:
    lines = map(json.loads, (ROOT / "game/demo/demo.jsonl").read_text(encoding="utf-8").splitlines())
    return {
        tuple(line["tokens"]): line
        for line in lines
        if "gold" not in line and len(line["tokens"]) > 2 * MARKS
    }


def _marks(tokens: list[str], rng: random.Random) -> list[list[Any]]:
    """Choose mostly the detector's spans, so that marks match as in real play, and then single tokens."""
    found = texts()[tuple(tokens)]["detectors"]["compact"]
    likely = [(start, end) for start, end, _, score in found if score >= 0.5 and rng.random() < 0.8]
    guesses = [(start, start + 1) for start in rng.sample(range(len(tokens)), MARKS)]
    return [[start, end, ""] for start, end in list(dict.fromkeys(likely + guesses))[:MARKS]]
