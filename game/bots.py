"""The paper's three AI opponents. A bot's whole script is fixed when its round starts, and it never votes."""

import json
import random
from collections.abc import Iterable
from typing import NamedTuple

from corpora import sql
from corpora.loading import as_played
from corpora.models import Item, Task
from game.models import Round
from game.table import rules_of
from spans.span import Span, in_order, scored_from_rows, spans_from_rows

# With one judgement silver is only that player again, and Replay could never be reached.
SILVER_FLOOR = 2
FIRST_MARK_SECONDS = (2.0, 4.5)
NEXT_MARK_SECONDS = (1.5, 4.0)
LONGEST_REPLAYED_PAUSE = 8.0

_SILVER = "SELECT spans FROM corpora_silver WHERE run_id = %s AND item_id = %s AND judged >= %s"
_GAMES = """
SELECT id, player_id, marks FROM game_seat s
WHERE item_id = %s AND marks <> '[]' AND NOT (SELECT preview FROM game_round WHERE id = s.round_id)
    AND (SELECT left_out FROM corpora_judgement WHERE item_id = s.item_id AND player_id = s.player_id)
        IS NOT TRUE
ORDER BY id DESC LIMIT 20
"""


class Bot(NamedTuple):
    opponent: Round.Opponent
    script: dict[Span, float]
    source: str = ""
    replayed_player_id: int | None = None


def choose(task: Task, item: Item, chance: random.Random) -> Bot:
    """The cascade of section 4.2: Silver, then Replay, then Pipeline, and last a solo round."""
    return _silver(task, item, chance) or _replay(task, item, chance) or _pipeline(task, item, chance)


def choose_for_check(task: Task, check: Item, decoy: Item | None, chance: random.Random) -> Bot:
    """The kind of bot that the replaced item would have had, or the bot would give the check away.

    Where the check has no such marks, the detector's or the gold stand in, and the round's source says so.
    """
    usual = choose(task, decoy or check, chance).opponent
    if usual == Round.Opponent.NONE:
        return Bot(usual, {})
    if usual == Round.Opponent.REPLAY and (replay := _replay(task, check, chance)):
        return replay
    if usual != Round.Opponent.SILVER and (pipeline := _pipeline(task, check, chance)).source:
        return pipeline._replace(opponent=usual)
    return Bot(usual, _paced(rules_of(task).playable(as_played(task, check.gold or ())), chance), "check")


def _silver(task: Task, item: Item, chance: random.Random) -> Bot | None:
    if not item.judged or task.published_run_id is None:
        return None
    found = sql.first(_SILVER, task.published_run_id, item.pk, SILVER_FLOOR)
    if found is None:
        return None
    marks = rules_of(task).playable(spans_from_rows(json.loads(found)))
    return Bot(Round.Opponent.SILVER, _paced(marks, chance), f"run {task.published_run_id}")


def _replay(task: Task, item: Item, chance: random.Random) -> Bot | None:
    """Never of a game whose judgement is left out."""
    games = sql.rows(_GAMES, item.pk)
    if not games:
        return None
    seat_id, player_id, rows = chance.choice(games)
    recorded = scored_from_rows(json.loads(rows))
    script = _replayed({span: recorded[span] for span in rules_of(task).playable(recorded)})
    return Bot(Round.Opponent.REPLAY, script, f"seat {seat_id}", player_id)


def _pipeline(task: Task, item: Item, chance: random.Random) -> Bot:
    if found := detection(task, item, task.playing_detector, task.opponent_setting):
        return Bot(Round.Opponent.PIPELINE, _paced(found[1], chance), f"detector {found[0]}")
    return Bot(Round.Opponent.NONE, {})


def detection(task: Task, item: Item, wanted: str, setting: str) -> tuple[str, list[Span]] | None:
    """The name and marks of the detector that is wanted, or else of the first that has seen the item."""
    found = dict(
        sql.rows("SELECT detector, spans FROM corpora_detection WHERE item_id = %s ORDER BY id", item.pk)
    )
    if not found:
        return None
    name = wanted if wanted in found else next(iter(found))
    threshold = 0.5 if setting == Task.Setting.HIGH_F1 else 0
    likely = as_played(task, [row for row in json.loads(found[name]) if row[3] >= threshold])
    return name, rules_of(task).playable(likely)


def _paced(spans: Iterable[Span], chance: random.Random) -> dict[Span, float]:
    script, at = {}, chance.uniform(*FIRST_MARK_SECONDS)
    for span in in_order(spans):
        script[span] = round(at, 3)
        at += chance.uniform(*NEXT_MARK_SECONDS)
    return script


def _replayed(marks: dict[Span, float]) -> dict[Span, float]:
    """The recorded order and rhythm, without the long pauses."""
    script, at, before = {}, 0.0, 0.0
    for span, recorded in sorted(marks.items(), key=lambda mark: mark[1]):
        at += min(recorded - before, LONGEST_REPLAYED_PAUSE)
        script[span], before = round(at, 3), recorded
    return script
