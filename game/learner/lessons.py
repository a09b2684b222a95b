"""A lesson: teach the learner anew, and replace its model and its votes in one transaction."""

import shutil
import uuid
from typing import Any

from django.db import transaction
from django.utils import timezone

from corpora import jobs, managing
from corpora.crowd import experts
from corpora.db.bulk import delete_at_once, id_list
from corpora.events import SettingsChanged, announce
from corpora.models import Detection, Detector, Job, Task
from corpora.voters import detection
from game.learner import budget, encoder, material, predicting, rivalry, state
from game.learner.predicting import Found
from game.models import Learner

_MOST_POINTS = 30  # On the learning curve.
_PERCENT_FOR_FOLDS = 80  # Of the progress bar. The rest is for the model that learns from every sentence.


def _teach_in_job(job: Job, progress: jobs.Progress) -> None:
    task, learner = job.its_task, Learner.objects.filter(task=job.task_id)
    if not (state.learning_tasks().filter(pk=task.pk).exists() and (encoder_name := encoder.load(task))):
        return
    # Whatever changes from here on counts towards the next lesson.
    learner.update(
        must_relearn=False, new_answers=0, judgements_learned=task.judgements_stored, tried_at=timezone.now()
    )
    with budget.charged(task, budget.LESSONS):
        taught = material.gather(task, name := state.name_for(task))
        learner.update(sentences=len(taught.sentences))
        if taught.is_enough:
            _teach(task, name, taught, encoder_name, progress)
        else:
            _forget(task)


def _teach(
    task: Task, name: str, taught: material.Material, encoder_name: str, progress: jobs.Progress
) -> None:
    from aggregation import learning

    def part(start: int, end: int) -> jobs.Progress:
        return lambda done, total: progress(start + (end - start) * done // max(total, 1), 100)

    item_ids, expert_names = list(taught.sentences), experts.names(task)
    lesson = learning.teach(
        list(taught.sentences.values()),
        overlap=task.overlap,
        experts=expert_names,
        language=task.corpus.language,
        encoder=encoder_name,
        progress=part(0, _PERCENT_FOR_FOLDS),
    )
    model = lesson.train_detector(part(_PERCENT_FOR_FOLDS, 99))
    votes = {item_ids[index]: spans for index, spans in lesson.votes.items()}
    unjudged = Detection.objects.filter(item__task=task, item__judged=0, detector=name, source=None)
    renewed = {*unjudged.values_list("item", flat=True), *predicting.upcoming(task, name), *taught.influenced}
    found = predicting.predict(model, renewed - votes.keys())
    found |= {pk: Found(spans, votes=True) for pk, spans in votes.items()}
    found |= {pk: found[pk]._replace(votes=False) for pk in taught.influenced & found.keys()}

    values = {
        "folder": uuid.uuid4().hex,
        "held_back": not lesson.helps,
        "comparison": rivalry.compare(task, taught.sentences, votes, expert_names),
    }
    model.save(folder := detection.folder_of(Detector(**values)))
    try:
        _publish(task, name, values, found, (len(votes), round(lesson.f1, 1)))
    finally:
        if not task.detectors.filter(folder=values["folder"]).exists():
            shutil.rmtree(folder, ignore_errors=True)


@transaction.atomic
def _publish(
    task: Task, name: str, values: dict[str, Any], found: dict[int, Found], point: tuple[int, float]
) -> None:
    if not state.lock_if_learning(task):
        return
    if name != state.name_for(task):
        raise jobs.Postponed("Starting again, as the task has changed")
    if before := state.detector_of(task):
        state.delete_model_later(before)
    row, _ = task.detectors.update_or_create(
        name=name, defaults={"kind": "quick", "source": Detector.LEARNER, **values}
    )
    delete_at_once(Detection.objects.filter(detector=name, item__in=id_list(found)))
    predicting.store(name, found)
    if row.mode == Detector.Mode.VOTE and not (row.held_back and (before is None or before.held_back)):
        announce(SettingsChanged(task, frozenset({"detectors"})))
    if rivalry.is_best(task, row):
        managing.change_settings(task, best_detector=name)
    else:
        state.step_down(task, row)
    learner = Learner.objects.filter(task=task)
    learner.update(curve=_extended(learner.get().curve, point), has_backlog=True)


def _extended(curve: list[list[float]], point: tuple[int, float]) -> list[list[float]]:
    """A new lesson replaces any earlier one from as many sentences, or from more."""
    kept = [each for each in curve if each[0] < point[0]]
    return [*(kept[::2] if len(kept) >= _MOST_POINTS else kept), list(point)]


@transaction.atomic
def _forget(task: Task) -> None:
    """What it had learned from has been removed or left out, so its model and its votes go too."""
    if not (state.detector_of(task) and state.lock_if_learning(task) and (row := state.detector_of(task))):
        return
    state.step_down(task, row)
    state.delete_model_later(row)
    delete_at_once(Detection.objects.filter(item__task=task, detector=row.name, source=None))
    row.delete()
    detection.forget_absent(task)
    announce(SettingsChanged(task, frozenset({"detectors"})))
    Learner.objects.filter(task=task).update(curve=[], has_backlog=False)


LESSON = jobs.JobType("lesson", "Learning from the players", _teach_in_job, "training", changes_votes=True)
