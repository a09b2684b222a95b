"""Compute items' silver with a run's model, and store it. Full runs, updates and exports all use this."""

import zlib
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TypeAlias

from corpora import kinds
from corpora.crowd import priorities, suspects
from corpora.db.bulk import delete_at_once, id_list, insert, short_transaction
from corpora.items.loading import LoadedItem, load_items
from corpora.models import Item, Run, Silver, Task
from corpora.results.adjudication import sharpest_doubt
from spans import InputError
from spans.batches import batched
from spans.span import in_order, scored_to_rows

Result: TypeAlias = tuple[LoadedItem, kinds.Prediction]


def model_of(task: Task, run_id: int | None) -> kinds.Predictor | None:
    """`None` if the run kept no model, or one that this release cannot read."""
    made = Run.objects.filter(pk=run_id or 0).values_list("created_at", flat=True).first()
    return _load_model(task.kind, run_id, made) if made else None


def load_judged(task: Task, item_ids: Iterable[int], only: Container[int] | None = None) -> list[LoadedItem]:
    """Those of the items that are in the corpus and have a judgement that counts; see `load_items`."""
    among = (Item.objects.filter(pk__in=id_list(ids)).live() for ids in batched(item_ids))
    return [each for some in among for each in load_items(task, among=some, only=only) if each.judgement_ids]


def predict(model: kinds.Predictor, items: Sequence[LoadedItem]) -> list[Result]:
    return list(zip(items, model(items), strict=True)) if items else []


def store(task: Task, run_id: int, results: Sequence[Result], *, replacing: Sequence[int] = ()) -> None:
    """Store the items' silver, and what follows from it. The items in `replacing` first lose their rows."""
    write_rows(run_id, results, replacing)
    suspects.store_discounts(task, ((each, found.discounted) for each, found in results))
    if task.is_adaptive:
        priorities.set_from_run(task, ((each, found.spans, found.doubt) for each, found in results))


def write_rows(run_id: int, results: Iterable[Result], replacing: Sequence[int] = ()) -> None:
    """Any other row that exists is kept, so a worker that was presumed dead cannot undo an update."""
    rows = [
        {
            "run": run_id,
            "item": each.item_id,
            "spans": scored_to_rows(spans),
            "judged": len(each.judgement_ids),
            "doubt": doubt,
            "sharpest_doubt": sharpest_doubt(each.sentence, spans),
            "basis": _basis(each),
        }
        for each, (spans, doubt, _) in results
    ]
    with short_transaction():
        if replacing:
            delete_at_once(Silver.objects.filter(run=run_id, item__in=id_list(replacing)))
        insert(Silver, rows, skip_conflicts=True)


def load_consistent(task: Task, run_id: int | None, only: Container[int] | None) -> Iterator[LoadedItem]:
    """All the task's items, each with the silver that the run's model gives for its loaded votes.

    A stored row has read other votes if an update is still to come, or if one has read judgements that are
    not in `only`. Such silver is computed here. Without a model, the stored rows are used as they are.
    """
    for chunk in batched(load_items(task, run_id=run_id, only=only)):
        differing = [each for each in chunk if each.basis != (_basis(each) if each.judgement_ids else None)]
        if differing and (model := model_of(task, run_id)):
            for each in differing:
                each.sentence.spans, each.doubt = None, 0.0
            for each, (spans, doubt, _) in predict(model, [each for each in differing if each.judgement_ids]):
                each.sentence.spans, each.doubt = {span: spans[span] for span in in_order(spans)}, doubt
        yield from chunk


def _basis(each: LoadedItem) -> int:
    """A checksum of which votes were read. A judgement never changes, so its id stands for it.

    A learner's votes change with each lesson, and then so does the sum of their scores.
    """
    detections = ((name, round(sum(found.values()), 3)) for name, found in each.sentence.detectors.items())
    return zlib.crc32(repr((*each.judgement_ids.values(), *detections)).encode())


@lru_cache(maxsize=8)
def _load_model(kind: str, run_id: int, made: datetime) -> kinds.Predictor | None:
    """`made` is part of the key, as a database that is restored from a backup uses an id again."""
    saved = Run.objects.filter(pk=run_id).values_list("model", flat=True).first()
    try:
        return None if saved is None else kinds.named(kind).load_model(bytes(saved))
    except InputError:
        return None
