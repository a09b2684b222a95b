"""A task's rules, who may play it, its state and its team."""

import re
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora import priorities
from corpora.importing.survey import MAX_JUDGEMENTS
from corpora.models import Item, Membership, Task
from corpora.models.tasks import new_key
from game import tutorial
from research.access import task_page
from research.views import AccountForm


class CountriesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        codes = re.findall(r"[^\s,;]+", (value or "").upper())
        if wrong := [code for code in codes if not re.fullmatch("[A-Z]{2}", code) or code == "UK"]:
            raise forms.ValidationError(
                "“%(code)s” is not an ISO code, such as GB.", params={"code": wrong[0]}
            )
        return sorted(set(codes))


def _share(label: str, help_text: str, least: float, most: float) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, min_value=least, max_value=most)


class TaskForm(forms.ModelForm):  # type: ignore[type-arg]
    judgements_wanted = forms.IntegerField(
        label="Judgements for each sentence", min_value=1, max_value=MAX_JUDGEMENTS
    )
    confidence = _share("Confidence that retires a sentence", "Under the adaptive policy.", 0.5, 1)
    check_share = _share("Share of hidden checks", "Twice as many for a newcomer.", 0, 0.5)
    trust_bar = _share("Least trust", "A player’s accuracy on the checks, from 0 to 1. At 0 all pass.", 0, 1)
    countries = CountriesField(
        required=False,
        help_text="Such as GB, IE. It holds only where a proxy or a platform names the country.",
    )

    class Meta:
        model = Task
        fields = (
            *("title", "audience", "countries", "guidelines", "overlap", "glints"),
            *("judgements_wanted", "policy", "confidence", "check_share", "trust_bar", "second_chance"),
        )
        labels = {
            "title": "Name of the task",
            "audience": "Who may play",
            "glints": "Matches glint during the round",
            "second_chance": "Send them back to the tutorial once, before stopping them",
        }
        help_texts = {
            "guidelines": "Players can open these at any time. Without them, they get general ones.",
            "glints": "For independent judgements turn this off. Then no match shows until Done.",
            "second_chance": "",
        }
        widgets = {"guidelines": forms.Textarea(attrs={"rows": 6, "dir": "auto"})}


class ShellNounTaskForm(TaskForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("overlap", "glints", "policy", "confidence"):
            del self.fields[name]
        self.fields["judgements_wanted"].label = "Judgements for each question"

    def clean_trust_bar(self) -> float:
        if 0 < self.cleaned_data["trust_bar"] <= 0.5:
            raise forms.ValidationError(
                "Always choosing the previous sentence can get 0.5, so set more, or 0."
            )
        return float(self.cleaned_data["trust_bar"])


class MemberForm(AccountForm):
    role = forms.ChoiceField(choices=Membership.Role.choices, initial=Membership.Role.RESEARCHER)


@task_page(owners_only=True, even_archived=True)
def task_settings(request: HttpRequest, task: Task) -> HttpResponse:
    form_class = TaskForm if task.is_game else ShellNounTaskForm
    form = form_class(request.POST if "save" in request.POST else None, instance=Task.objects.get(pk=task.pk))
    member = MemberForm(request.POST if "role" in request.POST or "remove" in request.POST else None)
    member.fields["role"].required = "remove" not in request.POST
    if form.is_valid():
        # Only these columns: the others change while the page is open.
        Task.objects.filter(pk=task.pk).update(**form.cleaned_data)
        if {"judgements_wanted", "policy", "confidence"} & set(form.changed_data):
            priorities.reconsider(task)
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
        "checks": Item.objects.checks().filter(task=task)[:1000].count(),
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
