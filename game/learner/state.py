"""The learner's rows, and how they follow what happens to its task."""

import shutil
from itertools import count

from django.db import transaction
from django.db.models import F, QuerySet

from corpora import managing
from corpora.db import sql
from corpora.events import AnswerChanged, Event, ItemsAdded, SettingsChanged, VotesChanged
from corpora.models import Corpus, Detector, Task
from corpora.models.items import Items
from corpora.voters import detection, modes
from game import KIND
from game.models import Learner

_SETTINGS_READ = frozenset({"learns", "encoder", "language", "labels", "former_labels", "overlap", "experts"})
_MOST_ANSWERS_COUNTED = 2000


def learning_tasks() -> QuerySet[Task]:
    """The tasks whose learner is at work. An owner stops it with the setting, or by switching it off."""
    tasks = Task.objects.filter(learns=True, kind=KIND, state__in=[Task.State.OPEN, Task.State.PAUSED])
    switched_off = Detector.objects.filter(source=Detector.LEARNER, mode=Detector.Mode.OFF)
    return tasks.exclude(pk__in=switched_off.values("task"))


def lock_if_learning(task: Task) -> bool:
    """Lock the corpus, as anything that stores detections does, and read the task again."""
    sql.lock(Corpus, task.corpus_id)
    task.refresh_from_db()
    return learning_tasks().filter(pk=task.pk).exists()


def detector_of(task: Task) -> Detector | None:
    """`None` until the first lesson has ended."""
    return task.detectors.filter(source=Detector.LEARNER).first()


def name_for(task: Task) -> str:
    """It is called "learner", unless a file has brought a detector of that name."""
    if row := detector_of(task):
        return row.name
    names = ("learner" if number == 1 else f"learner-{number}" for number in count(1))
    return next(name for name in names if not task.detectors.filter(name=name).exists())


def delete_model_later(row: Detector) -> None:
    """Delete the folder that the row names now, once the transaction has been committed."""
    if row.folder:
        folder = detection.folder_of(row)
        transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def step_down(task: Task, row: Detector) -> None:
    """If the learner is the best detector, give that place to the best of the others."""
    if task.best_detector == row.name:
        others = [each for each in modes.ready(task) if each != row and each.mode != Detector.Mode.OFF]
        names = sorted((each.name for each in others), key=lambda name: name != row.comparison.get("rival"))
        managing.change_settings(task, best_detector=next(iter(names), ""))


def react(event: Event) -> None:
    """A new judgement needs no reaction, as the task counts those itself."""
    match event:
        case SettingsChanged(task, names) if names & _SETTINGS_READ:
            if "learns" in names and (row := detector_of(task)):
                _follow_setting(task, row)
            Learner.objects.filter(task=task).update(must_relearn=True, problem="")
        case VotesChanged(task, lost=True) | AnswerChanged(task, changes_corpus=True):
            Learner.objects.filter(task=task).update(must_relearn=True)
        case AnswerChanged(task, items):
            _count_answers(task, items)
        case ItemsAdded(task, items):
            _count_answers(task, items.filter(gold__isnull=False).exclude(role="evaluation"))


def _follow_setting(task: Task, row: Detector) -> None:
    if not task.learns:
        modes.set_mode(task, row.name, Detector.Mode.OFF)
        step_down(task, row)
    elif row.mode == Detector.Mode.OFF:
        modes.set_mode(task, row.name, Detector.Mode.VOTE)


def _count_answers(task: Task, items: Items) -> None:
    if (learner := Learner.objects.filter(task=task)).exists():
        learner.update(new_answers=F("new_answers") + items[:_MOST_ANSWERS_COUNTED].count())
