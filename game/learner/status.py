"""What the console, the API and the command line say about a task's learner."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from corpora.models import Detector, Job, Task
from corpora.voters.encoders import encoder_of, short_name
from game.learner import material, scheduling, state
from game.learner.predicting import PREDICT
from game.models import Learner

State: TypeAlias = Literal["off", "loading", "no-model", "waiting", "learning"]


@dataclass(frozen=True)
class Status:
    state: State
    summary: str
    detector: Detector | None
    curve: list[list[float]]  # [sentences, F1] for each lesson.
    job: Job | None  # One that is loading its encoder or teaching it, or has failed.


def status_of(task: Task) -> Status:
    learner, row = Learner.objects.filter(task=task).first() or Learner(), state.detector_of(task)
    present, summary = _describe(task, learner, row)
    unfinished = scheduling.jobs_of(task).exclude(state=Job.State.DONE)
    job = unfinished.exclude(kind=PREDICT.name, state__in=Job.ACTIVE).order_by("-pk").first()
    return Status(present, summary, row, learner.curve, None if present == "off" else job)


def _describe(task: Task, learner: Learner, row: Detector | None) -> tuple[State, str]:
    encoder = encoder_of(task)
    if not task.learns:
        return "off", "This task does not learn from its players."
    if not state.learning_tasks().filter(pk=task.pk).exists():
        cause = "the task is archived" if task.state == Task.State.ARCHIVED else "it is switched off"
        return "off", f"The learner has stopped learning, as {cause}."
    if learner.problem:
        problem = learner.problem.replace(encoder, short_name(encoder)).rstrip(".")
        return "no-model", f"The task plays without learning, as {problem}."
    if learner.loaded_encoder != encoder:
        return "loading", f"The learner is getting its model, {short_name(encoder)}."
    if not (row and learner.curve):
        fewest = material.FEWEST_SENTENCES
        return "waiting", f"The learner starts once {fewest} sentences are judged, and some spans marked."
    sentences, f1 = learner.curve[-1]
    summary = f"The learner has learned from {sentences:,} sentences, and scores {f1:.1f} F1 on unseen ones."
    if row.mode == Detector.Mode.VOTE:
        summary += " Its vote does not help silver yet." if row.held_back else " Its vote helps silver."
    return "learning", summary
