"""A task's imports, and taking things back. A page says what would be lost, and its button agrees to that."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import capfirst

from corpora.models import Task
from corpora.revising import duplicates, removing, undoing
from corpora.revising.removing import Loss
from research.console.access import task_page
from research.console.paging import number_in, page_of
from spans import InputError
from spans.wording import amounts


@task_page()
def imports(request: HttpRequest, task: Task) -> HttpResponse:
    if request.method == "POST":
        duplicates.queue(task, request.user.pk, merging="merge" in request.POST)
        return redirect("imports", task.slug)
    page = page_of(request, undoing.imports_of(task).select_related("user"))
    context = {"task": task, "page": page, "job": duplicates.latest_job(task)}
    return render(request, "research/imports.html", context)


@task_page(owners_only=True)
def undo_import(request: HttpRequest, task: Task, import_id: int) -> HttpResponse:
    source = get_object_or_404(undoing.imports_of(task), pk=import_id)
    if source.undone_at:
        return redirect("imports", task.slug)
    return _confirm(
        request,
        task,
        lambda: undoing.plan_undo(task, source),
        lambda agreed: undoing.undo(task, import_id, agreed),
        action="Undo the import",
        names=source.file_names,
        done="The import is undone.",
        way_back=reverse("imports", args=[task.slug]),
    )


@task_page(owners_only=True)
def remove(request: HttpRequest, task: Task) -> HttpResponse:
    names = list(dict.fromkeys(request.GET.getlist("doc")))
    return _confirm(
        request,
        task,
        lambda: removing.plan_removal(task, names) if names else None,
        lambda agreed: removing.remove_documents(task, names, agreed),
        action="Remove the documents" if len(names) > 1 else "Remove the document",
        names=names,
        explanation="The rounds played on these sentences go too.",
        done=f"Removed {amounts({'document': len(names)})}.",
        way_back=reverse("dashboard", args=[task.slug]),
    )


@task_page(owners_only=True, even_archived=True)
def delete_task(request: HttpRequest, task: Task) -> HttpResponse:
    return _confirm(
        request,
        task,
        lambda: removing.plan_removal(task, None),
        lambda agreed: removing.delete_task(task, agreed),
        action="Delete the task",
        explanation="Its rounds and trained detectors go too.",
        done=f"Deleted the task “{task.title}”.",
        way_back=reverse("console"),
    )


def _confirm(
    request: HttpRequest,
    task: Task,
    plan: Callable[[], Loss | None],
    carry_out: Callable[[int], Loss],
    done: str,
    **context: Any,
) -> HttpResponse:
    """If more judgements would go than the page said, it is shown again with the new number."""
    loss, error = None, ""
    try:
        loss = plan()
        if request.method == "POST":
            carry_out(number_in(request.POST.get("judgements")))
            messages.success(request, done)
            return redirect(context["way_back"])
    except InputError as refusal:
        error = f"{capfirst(str(refusal))}."
    context |= {"task": task, "loss": loss, "error": error}
    return render(request, "research/confirm_removal.html", context)
