"""The owner's side of the workbench: its link and settings, who has which documents, and how far they are."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from corpora import kinds
from corpora.crowd import allotting, colleagues
from corpora.items import documents
from corpora.models import Flag, Judgement, Player, Task, Trust, Workbench
from corpora.models.tasks import new_key
from research.console.access import task_page, task_path
from research.console.document_search import found_documents
from research.console.paging import number_in
from spans import InputError
from spans.wording import amounts


class WorkbenchForm(forms.ModelForm):  # type: ignore[type-arg]
    percent_twice = forms.IntegerField(
        label="Percentage of documents done twice",
        min_value=0,
        max_value=100,
        help_text="A second person does a random sample, so that you can measure agreement.",
    )

    class Meta:
        model = Workbench
        fields = ("hands_out", "percent_twice", "suggestions")
        labels = {"hands_out": "Hand out documents", "suggestions": "Fill in the best detector’s suggestions"}
        help_texts = {
            "hands_out": "Whoever has finished gets the next one. Otherwise people do only what you assign.",
            "suggestions": "The second person on a document always works without them.",
        }


@task_page()
def workbench(request: HttpRequest, task: Task) -> HttpResponse:
    if not kinds.of(task).has_workbench:
        raise Http404
    posted, now, problem = request.POST, timezone.now(), ""
    form = WorkbenchForm(posted if "save" in posted else None, instance=colleagues.settings_of(task))
    kinds.of(task).adapt_form("workbench", form)
    try:
        if form.is_valid():
            colleagues.change_settings(task, **form.cleaned_data)
            messages.success(request, "The settings are saved.")
        elif said := _carry_out(task, posted, now):
            messages.success(request, said)
        if request.method == "POST" and not form.errors:
            return redirect(request.get_full_path())
    except InputError as error:
        problem = str(error)
    found = found_documents(request, task)
    users = list(colleagues.people(task) | User.objects.filter(pk=request.user.pk or 0))
    progress = {user.pk: allotting.progress_of(task, user.pk) for user in users}
    context = found | {
        "form": form,
        "problem": problem,
        "people": [_person(task, user, progress[user.pk]) for user in users],
        "totals": allotting.totals(task, now),
        "document_count": documents.documents_of(task).count(),
        "documents": _with_holders(task, found["documents"], progress, now),
    }
    if vars(request)["may_change"]:
        address = reverse("join-workbench", args=[task.slug, colleagues.change_settings(task).key])
        context["link"] = request.build_absolute_uri(address)
    return render(request, "research/workbench.html", context, status=400 if problem else 200)


def _carry_out(task: Task, posted: QueryDict, now: datetime) -> str:
    """Do what the pressed button asks, and say what was done."""
    if "new_key" in posted:
        colleagues.change_settings(task, key=new_key())
        return "The old link no longer works. Those who have joined keep their place."
    if "take_back" in posted:
        allotting.take_back(task, number_in(posted.get("take_back")))
        return "The document is taken back. Its judgements stay."
    if "assign" in posted:
        user = get_object_or_404(User, pk=number_in(posted.get("user")))
        chosen = list(documents.documents_of(task).filter(pk__in=map(number_in, posted.getlist("document"))))
        if not chosen:
            raise InputError("tick the documents to assign")
        allotting.assign(task, chosen, user, now)
        return f"Assigned {amounts({'document': len(chosen)})} to {user.username}."
    if action := next((name for name in ("remove", "readmit") if name in posted), ""):
        user = get_object_or_404(colleagues.people(task), pk=number_in(posted.get(action)))
        colleagues.set_removed(task, user, action == "remove")
        if action == "readmit":
            return f"{user.username} can annotate again."
        allotting.take_back_unfinished(task, user)
        return (
            f"Removed {user.username}. Their judgements stay, and their unfinished documents are free again."
        )
    return ""


def _person(task: Task, user: User, progress: list[allotting.Progress]) -> dict[str, Any]:
    player = Player.objects.filter(user=user).first()
    own: dict[str, Any] = {"player": player.pk if player else 0, "item__task": task}
    invitee = task.invitees.filter(user=user).first()
    return {
        "user": user,
        "pseudonym": player.pseudonym if player else "",
        "may_annotate": colleagues.may_annotate(task, user),
        "invitee": invitee,
        "trust": task.trusts.filter(player=own["player"]).first() or Trust(),
        "documents": len(progress),
        "finished": sum(not each.left for each in progress),
        "done": sum(each.done for each in progress),
        "total": sum(each.total for each in progress),
        "questions": Flag.objects.open().filter(**own, reason=Flag.Reason.UNSURE).count(),
        "latest": Judgement.objects.filter(**own, seconds__isnull=False).aggregate(at=Max("created_at"))[
            "at"
        ],
    }


def _with_holders(
    task: Task,
    shown: list[documents.DocumentProgress],
    progress: dict[int, list[allotting.Progress]],
    now: datetime,
) -> list[tuple[documents.DocumentProgress, list[Any]]]:
    """Each document with its assignments, and each of those with its progress."""
    by_pair = {(pk, each.document_id): each for pk, own in progress.items() for each in own}
    holders = defaultdict(list)
    held = allotting.held(task, now).filter(document__in=[each.id for each in shown])
    for each in held.select_related("user").order_by("pk"):
        holders[each.document_id].append((each, by_pair.get((each.user_id, each.document_id))))
    return [(each, holders[each.id]) for each in shown]


urlpatterns = [task_path("workbench/", workbench, "workbench")]
