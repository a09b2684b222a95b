"""A task's detectors: train one, watch it learn, and choose which vote and which one plays."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import capfirst

from corpora.jobs.progress import progress_of
from corpora.models import Detector, Job, Task
from corpora.voters import detection, modes, training
from corpora.voters.encoders import download_notice
from detectors import KINDS
from game import KIND
from game.learner.status import status_of
from research.console.access import task_page
from research.console.paging import number_in
from spans import InputError


class TrainForm(forms.Form):
    """Both fields are under "Advanced", and may be left as they are."""

    def __init__(self, data: Any, task: Task) -> None:
        super().__init__(data)
        counts = {source: training.count_examples(task, source) for source in Detector.Source}
        self.richest = max(counts, key=counts.__getitem__)
        self.sentences = counts[self.richest]
        self.suitable = training.suitable_kind(task, self.sentences)
        kinds = [(name, f"{name}: {kind.description}") for name, kind in KINDS.items()]
        self.fields["kind"] = forms.ChoiceField(choices=[("", "A suitable one"), *kinds], required=False)
        sources = [
            (source.value, f"{source.label} ({count:,}{'+' * (count == training.COUNTED)} sentences)")
            for source, count in counts.items()
        ]
        self.fields["source"] = forms.ChoiceField(
            label="Learn from", choices=sources, initial=self.richest, required=False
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
        rows = modes.ready(task)
        ready = [(row.name, row.name) for row in rows]
        is_off = any(row.name == task.best_detector and row.mode == Detector.Mode.OFF for row in rows)
        best = f"The best one ({task.best_detector or 'none yet'}{', which is off' * is_off})"
        if rows and not modes.opponent(task):
            best = "None, as every detector is off"
        self.fields["detector"] = forms.ChoiceField(choices=[("", best), *ready], required=False)


@task_page(kind=KIND)
def detectors(request: HttpRequest, task: Task) -> HttpResponse:
    train = TrainForm(request.POST if "train" in request.POST else None, task)
    opponent = OpponentForm(request.POST if "choose" in request.POST else None, task)
    if train.is_valid():
        try:
            training.queue(task, train.cleaned_data["kind"], train.cleaned_data["source"] or train.richest)
            return redirect("detectors", task.slug)
        except InputError as error:
            train.add_error(None, f"{capfirst(str(error))}.")
    if opponent.is_valid():
        modes.choose_opponent(task, opponent.cleaned_data["detector"], opponent.cleaned_data["setting"])
        return redirect("detectors", task.slug)
    if "mode" in request.POST:
        row = get_object_or_404(task.detectors, pk=number_in(request.POST.get("row")))
        try:
            modes.set_mode(task, row.name, request.POST["mode"])
        except InputError as error:
            raise Http404 from error
        return redirect(f"{request.path}#detector-{row.pk}")

    # An older release kept the detector of a dismissed training, with neither a model nor a job.
    rows = [row for row in task.detectors.select_related("job").order_by("-pk") if row.is_ready or row.job]
    working = task.jobs.filter(kind__in=[detection.DETECT.name, training.TRAIN.name], state__in=Job.ACTIVE)
    playing, learner = modes.opponent(task), status_of(task)
    context = {
        "task": task,
        "detectors": rows,
        "modes": Detector.Mode.choices,
        "playing": playing,
        "all_off": any(row.is_ready for row in rows) and not playing,
        "untested": modes.untested(task),
        "detecting": progress_of(
            task.jobs.filter(group__in=working.filter(kind=detection.DETECT.name).values("group"))
        ),
        "active": working.exists() or learner.state == "loading" or (learner.job and learner.job.is_active),
        "learner": learner,
        "download_notice": download_notice(task),
        "train": train,
        "opponent": opponent,
    }
    return render(request, "game/console/detectors.html", context)
