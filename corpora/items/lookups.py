"""What a move or a deal reads from this app's tables. Each is one plain SQL look-up on an index."""

import json
from typing import Any

from corpora.db import sql
from corpora.models import Detector, Item, Player, Sentence, Task

_TASK, _PLAYER = (
    sql.Columns(Task, "t", without=("guidelines", "label_guide", "encoder")),
    sql.Columns(Player, "p"),
)
UNUSED_IN_PLAY = ("gold_source", "hint", "replacement")
_ITEM = sql.Columns(Item, "i", without=UNUSED_IN_PLAY)
_SENTENCE = sql.Columns(Sentence, "s", without=("parse", "extra", "source", "digest"))
_DETECTION = f"""
SELECT detector, spans FROM corpora_detection
WHERE item_id = %s AND detector NOT IN
    (SELECT name FROM corpora_detector WHERE task_id = %s AND mode = '{Detector.Mode.OFF}')
ORDER BY detector <> %s, id LIMIT 1
"""


def reloaded(task: Task) -> Task | None:
    return _TASK.first("FROM corpora_task t WHERE id = %s", task.pk)


def players(first_id: int, second_id: int) -> dict[int, Player]:
    """One or two players, by id."""
    found = sql.rows(f"SELECT {_PLAYER} FROM corpora_player p WHERE id IN (%s, %s)", first_id, second_id)
    return {player.pk: player for player in map(_PLAYER.take, map(iter, found))}


def is_erased(player_id: int) -> bool:
    return bool(sql.first("SELECT erased FROM corpora_player WHERE id = %s", player_id))


def item_with_sentence(item_id: int) -> Item | None:
    joined = "corpora_item i JOIN corpora_sentence s ON s.id = i.sentence_id"
    if not (found := sql.rows(f"SELECT {_ITEM}, {_SENTENCE} FROM {joined} WHERE i.id = %s", item_id)):
        return None
    values = iter(found[0])
    item = _ITEM.take(values)
    item.sentence = _SENTENCE.take(values)
    return item


def position(item_id: int) -> int | None:
    found: int | None = sql.first("SELECT position FROM corpora_item WHERE id = %s", item_id)
    return found


def silver(task: Task, item: Item, least_judgements: int) -> list[Any] | None:
    """The item's published silver, if the run read so many judgements, and so many are not suspect."""
    if item.counted < least_judgements or task.published_run_id is None:
        return None
    statement = "SELECT spans FROM corpora_silver WHERE run_id = %s AND item_id = %s AND judged >= %s"
    found = sql.first(statement, task.published_run_id, item.pk, least_judgements)
    return None if found is None else list(json.loads(found))


def detection(item: Item, preferred: str) -> tuple[str, list[Any]] | None:
    """The name and rows of the preferred detector, or else of the first that has seen the item and is on."""
    found = sql.rows(_DETECTION, item.pk, item.task_id, preferred)
    return (found[0][0], json.loads(found[0][1])) if found else None


def uncounted_players(item: Item) -> set[int]:
    """The ids of the players whose judgement of the item is left out or suspect."""
    statement = (
        "SELECT player_id FROM corpora_judgement WHERE item_id = %s AND (left_out OR suspect IS NOT NULL)"
    )
    return {pk for (pk,) in sql.rows(statement, item.pk)} if item.judged > item.counted else set()
