"""The console's own pages: the list of tasks, tokens, and the site's people."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import recovery
from accounts.names import account_named
from corpora import kinds, managing
from corpora.crowd.access import tasks_of
from corpora.models import Task
from research.console.access import console_page, only_for, site_owners_page, uses_console
from research.models import Token

_NEW_TOKEN = "new_token"  # A cookie.


class AccountForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="They sign up first, like any player.")

    def clean_username(self) -> User:
        if user := account_named(self.cleaned_data["username"]):
            return user
        raise forms.ValidationError("There is no account with that name.")


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)


@console_page
def console(request: HttpRequest) -> HttpResponse:
    tasks = list(tasks_of(request.user).select_related("corpus").order_by("-pk"))
    tasks.sort(key=lambda task: task.state == Task.State.ARCHIVED)
    deleted = tasks_of(request.user, even_deleted=True).exclude(deleted_at=None).order_by("-pk")
    context = {
        "tasks": [(task, kinds.of(task)) for task in tasks],
        "deleted": [task for task in deleted if task.snapshots.exists() or task.studies.exists()],
    }
    return render(request, "research/console.html", context)


def start_page(user: Any) -> str:
    """The name of the URL for someone who has just left a team, and so may have lost the console."""
    return "console" if uses_console(user) else "tokens" if user.tokens.exists() else "home"


def _may_see_tokens(user: Any) -> bool:
    return uses_console(user) or user.tokens.exists()


@only_for(_may_see_tokens)
def tokens(request: HttpRequest) -> HttpResponse:
    """Making a token redirects, so that a reload makes no second one."""
    if request.POST.get("revoke", "").isdecimal():
        Token.revoke(request.user, int(request.POST["revoke"]))
        return redirect("tokens" if _may_see_tokens(request.user) else "home")
    form, may_make = TokenForm(request.POST or None), uses_console(request.user)
    if may_make and form.is_valid():
        secret, onward = Token.issue(request.user, form.cleaned_data["name"]), redirect("tokens")
        # The secret travels in a cookie, as the session would write it to the database.
        onward.set_cookie(
            _NEW_TOKEN,
            secret,
            60,
            path=request.path,
            secure=request.is_secure(),
            httponly=True,
            samesite="Lax",
        )
        return onward
    secret = request.COOKIES.get(_NEW_TOKEN, "")
    context = {
        "form": form,
        "may_make": may_make,
        "secret": secret if secret and Token.holder_of(secret) == request.user else None,
        "tokens": Token.objects.filter(user=request.user.pk).order_by("pk"),
    }
    page = render(request, "research/tokens.html", context)
    page.delete_cookie(_NEW_TOKEN, path=request.path)
    return page


@site_owners_page
def people(request: HttpRequest) -> HttpResponse:
    """Only for the site's owners, as a reset link gives access to an account and its tasks."""
    form, link = AccountForm(request.POST or None), None
    if form.is_valid():
        account = form.cleaned_data["username"]
        if "reset" in request.POST:
            link = request.build_absolute_uri(recovery.reset_link(account))
        else:
            managing.allow_new_tasks(account, "allow" in request.POST)
            return redirect("people")
    context = {
        "form": form,
        "link": link,
        "creators": User.objects.filter(is_staff=True).order_by("username"),
    }
    return render(request, "research/people.html", context)
