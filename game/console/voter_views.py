"""The page where an owner adds, replaces and removes gazetteers and the language model."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import capfirst

from corpora.jobs.progress import progress_of
from corpora.models import Detector, Job, Task
from corpora.voters import asking, detection, gazetteers, language_models, modes
from detectors.gazetteer.reading import MOST_BYTES, MOST_ENTRIES
from detectors.llm import Server
from frontend.templatetags.names import without_flags
from game import KIND
from research.console.access import task_page, task_path
from spans import InputError
from spans.formats.limits import in_words

_FIRST_CAP = 200


class GazetteerForm(forms.Form):
    file = forms.FileField(help_text=f"Up to {MOST_ENTRIES:,} phrases and {in_words(MOST_BYTES)}.")
    name = forms.CharField(
        required=False, help_text="By default the file’s name. A gazetteer of the same name is replaced."
    )
    label = forms.ChoiceField()
    ignore_case = forms.BooleanField(
        required=False, help_text="Otherwise a phrase with a capital letter matches only as it is written."
    )
    encoding = forms.CharField(required=False, help_text="Usually detected. Such as cp1251.")

    def __init__(self, data: Any, files: Any, task: Task) -> None:
        super().__init__(data, files)
        choices = [("", "None: the file has labels"), *((name, name) for name in task.labels)]
        self.fields["label"] = forms.ChoiceField(
            label="Label for phrases without one", choices=choices, required=False
        )
        if len(task.labels) < 2:
            del self.fields["label"]


class LanguageModelForm(forms.Form):
    cap = forms.IntegerField(
        min_value=1, max_value=language_models.LARGEST_CAP, help_text="The most sentences to send, in all."
    )
    ask_again = forms.BooleanField(
        label="Delete its answers and ask again",
        required=False,
        help_text="Use this after changing the guidelines or labels. The count starts again from zero.",
    )
    # The page says which server it means, so a form that was loaded before the site changed is refused.
    server = forms.CharField(widget=forms.HiddenInput)


@task_page(kind=KIND)
def other_voters(request: HttpRequest, task: Task) -> HttpResponse:
    sent, model = request.POST, language_models.of(task)
    upload = GazetteerForm(sent, request.FILES, task) if "upload" in sent else GazetteerForm(None, None, task)
    ask = LanguageModelForm(
        sent if "ask" in sent else None, initial={"cap": model.cap if model else _FIRST_CAP}
    )
    try:
        server, unconfigured = str(Server.from_environment()), ""
    except InputError as error:
        server, unconfigured = "", str(error)
    try:
        if upload.is_valid():
            gazetteers.queue_upload(task, **upload.cleaned_data)
        elif ask.is_valid():
            if ask.cleaned_data.pop("server") != server:
                raise InputError("the site’s language model has changed; read this again before you agree")
            language_models.switch_on(task, **ask.cleaned_data)
            messages.success(request, "The cap is saved.")
        elif "remove" in sent:
            modes.remove(task, sent["remove"])
            messages.success(request, f"Removed {sent['remove']}.")
        if request.method == "POST" and not (upload.errors or ask.errors):
            return redirect("other-voters", task.slug)
    except InputError as error:
        if form := next((each for each in (upload, ask) if each.is_bound), None):
            form.add_error(None, f"{without_flags(str(error))}.")
        else:
            messages.error(request, f"{capfirst(str(error))}.")
    working = task.jobs.filter(state__in=Job.ACTIVE)
    detecting = working.filter(kind=detection.DETECT.name).values("group")
    context = {
        "task": task,
        "gazetteers": task.detectors.filter(source=Detector.GAZETTEER)
        .select_related("gazetteer")
        .order_by("pk"),
        "loading": gazetteers.latest_upload(task),
        "detecting": progress_of(detection.DETECT.of(task).filter(group__in=detecting)),
        "active": working.filter(kind__in=[gazetteers.LOAD.name, detection.DETECT.name]).exists(),
        "model": model,
        "asking": asking.ASK.of(task).exclude(state=Job.State.DONE).first(),
        "server": server,
        "unconfigured": unconfigured,
        "upload": upload,
        "ask": ask,
    }
    return render(request, "game/console/other_voters.html", context)


urlpatterns = [task_path("detectors/other/", other_voters, "other-voters")]
