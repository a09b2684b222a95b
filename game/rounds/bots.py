"""The paper's three AI opponents. A bot's whole script is fixed when its round starts, and it never votes."""

import json
import random
from collections.abc import Iterable
from typing import NamedTuple

from corpora.db import sql
from corpora.items import lookups
from corpora.items.loading import as_played, relabelled_scores
from corpora.models import Item, Task
from game.models import Round
from game.rounds.table import rules_of
from spans.span import Span, in_order, scored_from_rows

# Silver from one judgement only repeats that player, which is the Replay bot's job.
SILVER_FLOOR = 2
FIRST_MARK_SECONDS = (2.0, 4.5)
NEXT_MARK_SECONDS = (1.5, 4.0)
LONGEST_REPLAYED_PAUSE = 8.0

_REPLAYS_CONSIDERED = 20
_GAMES = """
SELECT id, player_id, marks FROM game_seat s
WHERE item_id = %s AND marks <> '[]' AND NOT (SELECT preview FROM game_round WHERE id = s.round_id)
ORDER BY id DESC LIMIT %s
"""


class Bot(NamedTuple):
    opponent: Round.Opponent
    script: dict[Span, float]
    source: str = ""
    replayed_player_id: int | None = None


def choose(task: Task, item: Item, rng: random.Random) -> Bot:
    """The paper's order (section 4.2): Silver, then Replay, then Pipeline, and last a solo round."""
    return _silver(task, item, rng) or _replay(task, item, rng) or _pipeline(task, item, rng)


def choose_for_check(task: Task, check: Item, replaced: Item | None, rng: random.Random) -> Bot:
    """The kind of bot that the replaced item would have had. Any other would reveal the check.

    If the check has no marks of that kind, the bot plays the detector's or the known answer instead.
    """
    usual = choose(task, replaced or check, rng).opponent
    if usual == Round.Opponent.NONE:
        return Bot(usual, {})
    if usual == Round.Opponent.REPLAY and (replay := _replay(task, check, rng)):
        return replay
    if usual != Round.Opponent.SILVER and (pipeline := _pipeline(task, check, rng)).source:
        return pipeline._replace(opponent=usual)
    return Bot(
        usual, _paced(rules_of(task).playable(as_played(task, check.known_answer() or ())), rng), "check"
    )


def _silver(task: Task, item: Item, rng: random.Random) -> Bot | None:
    if (rows := lookups.silver(task, item, SILVER_FLOOR)) is None:
        return None
    marks = rules_of(task).playable(as_played(task, rows))
    return Bot(Round.Opponent.SILVER, _paced(marks, rng), f"run {task.published_run_id}")


def _replay(task: Task, item: Item, rng: random.Random) -> Bot | None:
    """Replay one of the item's latest games, but never one whose judgement is left out or suspect."""
    uncounted = lookups.uncounted_players(item)
    latest = sql.rows(_GAMES, item.pk, _REPLAYS_CONSIDERED + len(uncounted))
    games = [game for game in latest if game[1] not in uncounted]
    if not games:
        return None
    seat_id, player_id, rows = rng.choice(games)
    recorded = relabelled_scores(scored_from_rows(json.loads(rows)), task.present_label)
    script = _replayed({span: recorded[span] for span in rules_of(task).playable(recorded)})
    return Bot(Round.Opponent.REPLAY, script, f"seat {seat_id}", player_id)


def _pipeline(task: Task, item: Item, rng: random.Random) -> Bot:
    if found := detection(task, item, task.playing_detector, task.opponent_setting):
        return Bot(Round.Opponent.PIPELINE, _paced(found[1], rng), f"detector {found[0]}")
    return Bot(Round.Opponent.NONE, {})


def detection(task: Task, item: Item, wanted: str, setting: str) -> tuple[str, list[Span]] | None:
    """The name and marks of the detector that is wanted, or else of the first that has seen the item."""
    if (found := lookups.detection(item, wanted)) is None:
        return None
    (name, rows), threshold = found, 0.5 if setting == Task.Setting.HIGH_F1 else 0
    return name, rules_of(task).playable(as_played(task, [row for row in rows if row[3] >= threshold]))


def plausible(task: Task, item: Item, wanted: str) -> list[Span]:
    """Every span that the detector proposed, however low its score. `detection` explains `wanted`."""
    found = lookups.detection(item, wanted)
    return as_played(task, found[1]) if found else []


def _paced(spans: Iterable[Span], rng: random.Random) -> dict[Span, float]:
    script, at = {}, rng.uniform(*FIRST_MARK_SECONDS)
    for span in in_order(spans):
        script[span] = round(at, 3)
        at += rng.uniform(*NEXT_MARK_SECONDS)
    return script


def _replayed(marks: dict[Span, float]) -> dict[Span, float]:
    """The recorded order and rhythm, without the long pauses."""
    script, at, before = {}, 0.0, 0.0
    for span, recorded in sorted(marks.items(), key=lambda mark: mark[1]):
        at += min(recorded - before, LONGEST_REPLAYED_PAUSE)
        script[span], before = round(at, 3), recorded
    return script
