"""Switch on the site's language model for a task, and decide when it has work. `asking` does that work."""

from datetime import datetime, timedelta
from itertools import chain, count

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from corpora import jobs, kinds
from corpora.items import editing
from corpora.models import Detector, Job, LanguageModel, Task
from corpora.voters import asking, detection
from detectors.llm import Server
from spans import InputError

LARGEST_CAP = 10**7
# A job mostly waits for the server, but holds one of a worker's four threads, which other detectors need.
_MOST_JOBS = 2
_LOOK_EVERY = timedelta(seconds=10)


def of(task: Task) -> LanguageModel | None:
    return LanguageModel.objects.select_related("detector").filter(detector__task=task).first()


def switch_on(task: Task, cap: int, *, ask_again: bool = False) -> None:
    """Allow `cap` sentences in all to be sent to the server. Tell the owner first that they leave the site.

    Calling it again changes the cap, and goes on after a failure. `ask_again` deletes all earlier answers.
    """
    if asking.ASK not in kinds.of(task).job_types:
        raise InputError(f'"{task.slug}" is a {task.kind} task, which has no detectors')
    if not 1 <= cap <= LARGEST_CAP:
        raise InputError(f"the cap must be from 1 to {LARGEST_CAP:,} sentences")
    server = Server.from_environment()
    with editing.exclusive_edit(task):
        row = task.detectors.filter(source=Detector.LLM).first() or _new_detector(task)
        if ask_again:
            LanguageModel.objects.filter(detector=row).delete()
            detection.delete_output(task, [row.name])
        values = {"server": str(server), "cap": cap, "error": "", "due_at": timezone.now()}
        LanguageModel.objects.update_or_create(values, detector=row)
        jobs.dismiss(asking.ASK.of(task))
        detection.offer_as_best(task, row.name)


def queue_due(now: datetime) -> None:
    """Queue a job for each language model that has sentences to see, starting with the longest wait."""
    room = _MOST_JOBS - Job.objects.filter(kind=asking.ASK.name, state__in=Job.ACTIVE).count()
    unfinished = Job.objects.filter(task=OuterRef("detector__task"), kind=asking.ASK.name)
    idle = _with_room().filter(~Exists(unfinished.exclude(state=Job.State.DONE)), due_at__lte=now)
    for model in idle.order_by("due_at"):
        is_ours = room > 0 and idle.filter(pk=model.pk, due_at=model.due_at).update(due_at=now + _LOOK_EVERY)
        if is_ours and asking.wanted(model):
            asking.ASK.enqueue(model.detector.task)
            room -= 1


def ask_here(task: Task, watcher: jobs.Progress) -> None:
    """Ask in this process, until the model has seen what it should, reaches its cap, or stops."""
    while (model := _with_room().filter(detector__task=task, error="").first()) and asking.wanted(model):
        job = Job.objects.filter(pk=asking.ASK.enqueue(task).pk)
        jobs.complete(job, watcher)
        if failed := job.filter(state=Job.State.FAILED).first():
            raise InputError(f"asking the language model failed: {failed.error}")


def _with_room() -> QuerySet[LanguageModel]:
    return asking.switched_on().filter(asked__lt=F("cap")).select_related("detector__task")


def _new_detector(task: Task) -> Detector:
    names = chain([Detector.LLM], (f"{Detector.LLM}-{number}" for number in count(2)))
    name = next(name for name in names if not task.detectors.filter(name=name).exists())
    return task.detectors.create(name=name, source=Detector.LLM)
