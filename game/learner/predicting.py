"""Between lessons, run the learner on the sentences that are about to be dealt, and on any judged ones."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import detectors
from corpora import jobs
from corpora.crowd.choosing import wanting_detection
from corpora.db.bulk import id_list, insert, short_transaction
from corpora.events import VotesChanged, announce
from corpora.items.loading import item_pages
from corpora.models import Detection, Detector, Item, Job, Task
from corpora.voters import detection
from detectors.detector import HIGH_RECALL
from game.learner import budget, encoder, state
from game.models import Learner
from spans import InputError
from spans.batches import batched
from spans.span import ScoredSpans, scored_to_rows

AHEAD = 40  # Sentences in each of the five pools.
_SENTENCES_A_JOB, _SENTENCES_A_STEP = 400, 50


class Found(NamedTuple):
    spans: ScoredSpans
    votes: bool  # False if the model that found them had learned from the sentence.


def upcoming(task: Task, name: str) -> list[int]:
    """The items that may be dealt soon, and that the learner has not seen. These are index look-ups."""
    *urgent, _ = wanting_detection(task, name, AHEAD)
    ids = (pk for items in urgent for pk in items.values_list("pk", flat=True)[:_SENTENCES_A_JOB])
    return list(dict.fromkeys(ids))


def predict(model: detectors.Detector, item_ids: Iterable[int]) -> dict[int, Found]:
    found = {}
    for page in item_pages(Item.objects.filter(pk__in=id_list(item_ids))):
        sentences = [each.sentence for each in page.values()]
        for pk, sentence, spans in zip(page, sentences, model.detect(sentences, HIGH_RECALL), strict=True):
            found[pk] = Found(spans, sentence not in model.trained_on)
    return found


def store(name: str, found: Mapping[int, Found]) -> None:
    """An item keeps any detection that it has. The caller has called `state.lock_if_learning`."""
    live = Item.objects.live().filter(pk__in=id_list(found)).order_by("pk").values_list("pk", flat=True)
    rows = [
        {
            "item": pk,
            "detector": name,
            "spans": scored_to_rows(found[pk].spans),
            "votes": found[pk].votes,
            "source": None,
        }
        for pk in live
    ]
    insert(Detection, rows, skip_conflicts=True)


def _predict_in_job(job: Job, progress: jobs.Progress) -> None:
    task = job.its_task
    if not (row := state.detector_of(task)):
        return
    with budget.charged(task, budget.PREDICTIONS):
        if not (encoder.load(task) and (model := _load(task, row))):
            return
        item_ids = upcoming(task, row.name)
        if job.arguments.get("backlog"):
            *_, judged = wanting_detection(task, row.name, AHEAD)
            item_ids += (backlog := list(judged.values_list("pk", flat=True)[:_SENTENCES_A_JOB]))
            if len(backlog) < _SENTENCES_A_JOB:
                Learner.objects.filter(task=task).update(has_backlog=False)
        for step, some in enumerate(batched(item_ids, _SENTENCES_A_STEP)):
            progress(step * _SENTENCES_A_STEP, len(item_ids))
            if not _store_if_current(task, row, predict(model, some)):
                return


def _load(task: Task, row: Detector) -> detectors.Detector | None:
    """A backup may have missed the folder, or its encoder may have moved. A lesson then makes a new one."""
    try:
        return detection.load(row)
    except InputError:
        if task.detectors.filter(pk=row.pk, folder=row.folder).exists():
            Learner.objects.filter(task=task).update(must_relearn=True, has_backlog=False)
        return None


def _store_if_current(task: Task, row: Detector, found: Mapping[int, Found]) -> bool:
    with short_transaction():
        current = task.detectors.filter(pk=row.pk, folder=row.folder)
        if not (state.lock_if_learning(task) and current.exists()):
            return False
        store(row.name, found)
        if current.filter(mode=Detector.Mode.VOTE, held_back=False).exists():
            announce(VotesChanged(task, Item.objects.filter(pk__in=id_list(found), judged__gt=0)))
    return True


PREDICT = jobs.JobType("learner-predict", "The learner is reading ahead", _predict_in_job, "detection")
