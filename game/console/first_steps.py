"""The few steps that make a new task trustworthy, as its dashboard lists them."""

from typing import NamedTuple

from django.urls import reverse

from corpora.models import Task
from corpora.results import queues

_GOLD_STEPS = {
    "tutorial": ("Make a tutorial", "New players learn on a few short sentences."),
    "check": (
        "Make checks",
        "They are mixed in unseen, and stop careless players. A few are a start, and about 100 are best.",
    ),
    "evaluation": ("Mark evaluation gold", "A blind random sample measures the result."),
}


class Step(NamedTuple):
    title: str
    reason: str
    address: str
    is_done: bool
    gold: queues.GoldCount | None = None


def first_steps(task: Task) -> list[Step]:
    """Empty once all are done."""
    settings = reverse("task-settings", args=[task.slug], fragment="id_guidelines")
    steps = [Step("Write guidelines", "They say what to mark.", settings, bool(task.guidelines.strip()))]
    for role, (title, reason) in _GOLD_STEPS.items():
        count = queues.count_gold(task, role)
        editor = reverse("adjudicate", args=[task.slug], query={"queue": role})
        steps.append(Step(title, reason, editor, count.made >= count.goal, count))
    return [] if all(step.is_done for step in steps) else steps
