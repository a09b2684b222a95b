"""A task's rules and guidelines, what players have flagged, and links that reset a password."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts import recovery
from corpora.models import Flag, Task
from game import tutorial
from research.access import admins_only, visible_tasks

_MOST_FLAGS = 100


class TaskForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Task
        fields = ("title", "guidelines", "overlap", "glints")
        labels = {"title": "Name of the task", "glints": "Matches glint during the round"}
        help_texts = {
            "guidelines": "Players can open these at any time. Without them, they get general ones.",
            "glints": "For independent judgements turn this off. Then no match shows until Done.",
        }
        widgets = {"guidelines": forms.Textarea(attrs={"rows": 7, "dir": "auto"})}


class AccountForm(forms.Form):
    username = forms.CharField(max_length=150)

    def __init__(self, data: Any, admin: Any) -> None:
        super().__init__(data)
        self.admin = admin

    def clean_username(self) -> User:
        user = User.objects.filter(username__iexact=self.cleaned_data["username"]).first()
        if user is None:
            raise forms.ValidationError("There is no account with that name.")
        if user.is_staff and not self.admin.is_superuser:
            raise forms.ValidationError("Only the site’s owner can reset an admin’s password.")
        return user


@admins_only
def task_settings(request: HttpRequest, slug: str) -> HttpResponse:
    task = get_object_or_404(visible_tasks(), slug=slug)
    form = TaskForm(request.POST or None, instance=task)
    if form.is_valid():
        # Only these columns: the others change while the page is open.
        Task.objects.filter(pk=task.pk).update(**form.cleaned_data)
        return redirect("console")
    flags = Flag.objects.filter(item__task=task).values_list("item__sentence__text", "reason")
    counted = flags.annotate(times=Count("pk")).order_by("-times", "item__sentence__text")[:_MOST_FLAGS]
    context = {
        "task": task,
        "form": form,
        "steps": min(tutorial.items_of(task).count(), tutorial.MOST_STEPS),
        "flags": [(text, Flag.Reason(reason).label, times) for text, reason, times in counted],
    }
    return render(request, "research/task_settings.html", context)


@admins_only
def reset_link(request: HttpRequest) -> HttpResponse:
    form = AccountForm(request.POST or None, request.user)
    account = form.cleaned_data["username"] if form.is_valid() else None
    link = account and request.build_absolute_uri(recovery.reset_link(account))
    return render(request, "research/reset_link.html", {"form": form, "account": account, "link": link})
