"""A task's labels and language."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import capfirst

from corpora.jobs.progress import progress_of
from corpora.models import Task
from corpora.revising import labels, language
from corpora.voters import detection
from game import KIND
from research.console.access import task_page, task_path
from spans import InputError


@task_page(kind=KIND)
def labels_page(request: HttpRequest, task: Task) -> HttpResponse:
    """After an error, the form that caused it is shown with what was typed."""
    sent, error = request.POST.dict(), ""
    if request.method == "POST":
        try:
            messages.success(request, _change(task, sent))
            return redirect("labels", task.slug)
        except InputError as refusal:
            error = f"{capfirst(str(refusal))}."
            task.refresh_from_db()
    detecting = detection.DETECT.of(task)
    context = {
        "task": task,
        "labels": list(zip(labels.listed(task), task.guide_for_players(), strict=True)),
        "warning": labels.warning_before_adding(task),
        "detecting": progress_of(detecting.filter(group__in=detecting.order_by("-pk").values("group")[:1])),
        "sent": sent,
        "error": error,
    }
    return render(request, "game/console/labels.html", context)


def _change(task: Task, sent: dict[str, str]) -> str:
    """Returns what to tell the user."""
    name, to, definition, examples = (sent.get(key, "") for key in ("name", "to", "definition", "examples"))
    match sent.get("change"):
        case "add":
            if labels.warning_before_adding(task) and "confirm" not in sent:
                raise InputError("a task's first label cannot be taken back; tick the box to add it")
            labels.add(task, to)
            return "The label is added."
        case "define":
            labels.define(task, name, definition, [examples])
            return "The definition and examples are saved."
        case "rename":
            labels.rename(task, name, to)
            return "The label is renamed."
        case "merge":
            labels.merge(task, name, to)
            return "The labels are merged."
        case "unmerge":
            labels.unmerge(task, name)
            return "The merge is undone."
        case "language":
            return language.set_language(task, to.strip().lower()).summary
        case _:
            raise InputError("the form names no change to make")


urlpatterns = [task_path("labels/", labels_page, "labels")]
