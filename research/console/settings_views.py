"""A task's rules, who may play it, its state and its team."""

import re
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora import kinds, managing
from corpora.importing.options import MAX_JUDGEMENTS
from corpora.models import Membership, Task
from corpora.models.tasks import new_key
from research.console.access import ARCHIVED, render_for_kind, task_page
from research.console.site_views import AccountForm, start_page
from research.console.upload_forms import learning_help
from spans import InputError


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
    confidence = _share("Confidence that completes a sentence", "Only under the adaptive policy.", 0.5, 1)
    check_share = _share("Share of hidden checks", "Twice as many for a newcomer.", 0, 0.5)
    trust_bar = _share("Least trust", "A player’s accuracy on the checks, from 0 to 1. At 0 all pass.", 0, 1)
    countries = CountriesField(
        required=False,
        help_text="Such as GB, IE. It applies only where a proxy or a platform names the country.",
    )

    encoder = forms.CharField(
        label="The learner’s model",
        required=False,
        max_length=1000,
        help_text="A Hugging Face name, or the full path of a folder on the server. Empty for the default.",
    )

    class Meta:
        model = Task
        fields = (
            *("title", "audience", "countries", "guidelines", "overlap", "glints", "learns", "encoder"),
            *("judgements_wanted", "policy", "confidence", "check_share", "trust_bar", "second_chance"),
        )
        labels = {
            "title": "Name of the task",
            "audience": "Who may play",
            "glints": "Matches glint during the round",
            "learns": "Learn from the players",
            "second_chance": "Send them back to the tutorial once, before stopping them",
        }
        help_texts = {
            "guidelines": "Players can open these at any time. Without them, they get general ones.",
            "glints": "For independent judgements turn this off. Then no match shows until Done.",
            "policy": "In a story, a check is played only where it stands in the text.",
            "second_chance": "",
        }
        widgets = {"guidelines": forms.Textarea(attrs={"rows": 6, "dir": "auto"})}

    def __init__(self, data: Any, task: Task, user: Any) -> None:
        super().__init__(data, instance=Task.objects.get(pk=task.pk))
        self.fields["learns"].help_text = learning_help(task)
        if not (kinds.of(task).can_learn and user.is_superuser):  # It names files for the server to read.
            del self.fields["encoder"]
        if not kinds.of(task).can_learn:
            del self.fields["learns"]
        kinds.of(task).adapt_form("settings", self)


class MemberForm(AccountForm):
    role = forms.ChoiceField(choices=Membership.Role.choices, initial=Membership.Role.RESEARCHER)


@task_page(owners_only=True, even_archived=True)
def task_settings(request: HttpRequest, task: Task) -> HttpResponse:
    """An archived task's settings are locked. Its team can still change, as that decides who may read it."""
    if task.state == Task.State.ARCHIVED and {"save", "new_key"} & request.POST.keys():
        raise PermissionDenied(ARCHIVED)
    form = TaskForm(request.POST if "save" in request.POST else None, task, request.user)
    member = MemberForm(request.POST if "role" in request.POST or "remove" in request.POST else None)
    member.fields["role"].required = "remove" not in request.POST
    if form.is_valid():
        managing.change_settings(task, **form.cleaned_data)
        return redirect("dashboard", task.slug)
    if member.is_valid():
        user = member.cleaned_data["username"]
        try:
            managing.set_role(task, user, member.cleaned_data["role"])
            return (
                redirect(start_page(user)) if user == request.user else redirect("task-settings", task.slug)
            )
        except InputError as error:
            member.add_error(None, str(error))
    if "new_key" in request.POST:
        managing.change_settings(task, key=new_key())
        return redirect("task-settings", task.slug)
    members = task.members.select_related("user").order_by("role", "user__username")
    context = {"form": form, "member": member, "members": members, "link": play_link(request, task)}
    return render_for_kind(request, task, "task_settings", context)


@task_page(owners_only=True, even_archived=True)
@require_POST
def set_state(request: HttpRequest, task: Task) -> HttpResponse:
    if (state := request.POST.get("state", "")) in managing.STATES:
        managing.set_state(task, state)
    return redirect("dashboard", task.slug)


def play_link(request: HttpRequest, task: Task) -> str:
    query = {"key": task.key} if task.audience == Task.Audience.LINK else None
    return request.build_absolute_uri(reverse("play", args=[task.slug], query=query))
