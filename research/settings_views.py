"""A task's rules, who may play it, its state and its team."""

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora import totals
from corpora.importing.survey import MAX_JUDGEMENTS
from corpora.models import Membership, Task
from corpora.models.tasks import new_key
from game import tutorial
from research.access import task_page
from research.views import AccountForm


class TaskForm(forms.ModelForm):  # type: ignore[type-arg]
    judgements_wanted = forms.IntegerField(
        label="Judgements for each sentence", min_value=1, max_value=MAX_JUDGEMENTS
    )

    class Meta:
        model = Task
        fields = ("title", "audience", "judgements_wanted", "guidelines", "overlap", "glints")
        labels = {
            "title": "Name of the task",
            "audience": "Who may play",
            "glints": "Matches glint during the round",
        }
        help_texts = {
            "guidelines": "Players can open these at any time. Without them, they get general ones.",
            "glints": "For independent judgements turn this off. Then no match shows until Done.",
        }
        widgets = {"guidelines": forms.Textarea(attrs={"rows": 6, "dir": "auto"})}


class MemberForm(AccountForm):
    role = forms.ChoiceField(choices=Membership.Role.choices, initial=Membership.Role.RESEARCHER)


@task_page(owners_only=True, even_archived=True)
def task_settings(request: HttpRequest, task: Task) -> HttpResponse:
    form = TaskForm(request.POST if "save" in request.POST else None, instance=Task.objects.get(pk=task.pk))
    member = MemberForm(request.POST if "role" in request.POST or "remove" in request.POST else None)
    member.fields["role"].required = "remove" not in request.POST
    if form.is_valid():
        # Only these columns: the others change while the page is open.
        Task.objects.filter(pk=task.pk).update(**form.cleaned_data)
        if "judgements_wanted" in form.changed_data:
            totals.recount(task)
        return redirect("dashboard", task.slug)
    if member.is_valid() and _change_team(task, member):
        return (
            redirect("task-settings", task.slug)
            if member.cleaned_data["username"] != request.user
            else redirect("console")
        )
    if "new_key" in request.POST:
        Task.objects.filter(pk=task.pk).update(key=new_key())
        return redirect("task-settings", task.slug)
    context = {
        "task": task,
        "form": form,
        "member": member,
        "members": task.members.select_related("user").order_by("role", "user__username"),
        "link": play_link(request, task),
        "steps": min(tutorial.items_of(task).count(), tutorial.MOST_STEPS),
    }
    return render(request, "research/task_settings.html", context)


@task_page(owners_only=True, even_archived=True)
@require_POST
def set_state(request: HttpRequest, task: Task) -> HttpResponse:
    if (state := request.POST.get("state")) in (Task.State.OPEN, Task.State.PAUSED, Task.State.ARCHIVED):
        Task.objects.filter(pk=task.pk).update(state=state)
    return redirect("dashboard", task.slug)


def play_link(request: HttpRequest, task: Task) -> str:
    query = {"key": task.key} if task.audience == Task.Audience.LINK else None
    return request.build_absolute_uri(reverse("play", args=[task.slug], query=query))


def _change_team(task: Task, form: MemberForm) -> bool:
    user, role = form.cleaned_data["username"], form.cleaned_data["role"]
    with transaction.atomic():
        Task.objects.select_for_update(no_key=True).get(pk=task.pk)
        owners = set(task.members.filter(role=Membership.Role.OWNER).values_list("user", flat=True))
        if owners == {user.pk} and role != Membership.Role.OWNER:
            form.add_error(None, "A task keeps at least one owner. Add another first.")
            return False
        if role:
            task.members.update_or_create(user=user, defaults={"role": role})
        else:
            task.members.filter(user=user).delete()
    return True
