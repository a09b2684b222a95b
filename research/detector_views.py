"""A task's detectors: train one, watch it learn, and choose the one that plays."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from corpora import jobs, training
from corpora.models import Detector, Job, Task
from research.access import game_page
from research.progress import progress_of
from spans import InputError

KINDS = {
    "compact": "compact: minutes; needs the language's spaCy model",
    "transformer": "transformer: the most accurate; up to an hour",
    "bilstm": "bilstm: the paper's network; needs no parser",
    "dep": "dep: the paper's head patterns; seconds",
}


class TrainForm(forms.Form):
    kind = forms.ChoiceField(choices=list(KINDS.items()))
    source = forms.ChoiceField(label="Learn from")

    def __init__(self, data: Any, task: Task) -> None:
        super().__init__(data)
        counts = {source: training.enough_to_count(task, source) for source in Detector.Source}
        choices = [
            (source.value, f"{source.label} ({count:,}{'+' * (count == training.COUNTED)} sentences)")
            for source, count in counts.items()
        ]
        self.fields["source"] = forms.ChoiceField(
            label="Learn from", choices=choices, initial=max(counts, key=counts.__getitem__)
        )


class OpponentForm(forms.Form):
    detector = forms.ChoiceField()
    setting = forms.ChoiceField(
        choices=Task.Setting.choices, help_text="High recall marks more, and is wrong more often."
    )

    def __init__(self, data: Any, task: Task) -> None:
        super().__init__(
            data,
            initial={"detector": task.opponent_detector, "setting": task.opponent_setting},
        )
        ready = [(row.name, row.name) for row in task.detectors.order_by("pk") if row.is_ready]
        best = f"The best one ({task.best_detector or 'none yet'})"
        self.fields["detector"] = forms.ChoiceField(choices=[("", best), *ready], required=False)


@game_page()
def detectors(request: HttpRequest, task: Task) -> HttpResponse:
    train = TrainForm(request.POST if "train" in request.POST else None, task)
    opponent = OpponentForm(request.POST if "choose" in request.POST else None, task)
    if train.is_valid():
        try:
            training.queue(task, train.cleaned_data["kind"], train.cleaned_data["source"])
            return redirect("detectors", task.slug)
        except InputError as error:
            train.add_error(None, f"{str(error)[:1].upper()}{str(error)[1:]}.")
    if opponent.is_valid():
        _choose_opponent(task, opponent.cleaned_data["detector"], opponent.cleaned_data["setting"])
        return redirect("detectors", task.slug)

    rows = task.detectors.select_related("job").order_by("-pk")
    working = task.jobs.filter(kind__in=[Job.Kind.DETECT, Job.Kind.TRAIN], state__in=jobs.ACTIVE)
    context = {
        "task": task,
        "detectors": rows,
        "detecting": progress_of(
            task.jobs.filter(group__in=working.filter(kind=Job.Kind.DETECT).values("group"))
        ),
        "active": working.exists(),
        "train": train,
        "opponent": opponent,
    }
    return render(request, "research/detectors.html", context)


def _choose_opponent(task: Task, name: str, setting: str) -> None:
    with transaction.atomic():
        Task.objects.filter(pk=task.pk).update(opponent_detector=name, opponent_setting=setting)
        if name:
            training.activate(task.detectors.get(name=name))
