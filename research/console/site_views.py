"""The console's own pages: the list of tasks, tokens, and the site's people."""

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import recovery
from corpora import kinds, managing
from corpora.crowd.access import tasks_of
from corpora.models import Task
from research.console.access import console_page, site_owners_page
from research.models import Token


class AccountForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="They sign up first, like any player.")

    def clean_username(self) -> User:
        if user := User.objects.filter(username__iexact=self.cleaned_data["username"]).first():
            return user
        raise forms.ValidationError("There is no account with that name.")


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)


@console_page
def console(request: HttpRequest) -> HttpResponse:
    tasks = list(tasks_of(request.user).select_related("corpus").order_by("-pk"))
    tasks.sort(key=lambda task: task.state == Task.State.ARCHIVED)
    return render(request, "research/console.html", {"tasks": [(task, kinds.of(task)) for task in tasks]})


@console_page
def tokens(request: HttpRequest) -> HttpResponse:
    own = Token.objects.filter(user=request.user.pk)
    if request.POST.get("revoke", "").isdecimal():
        Token.revoke(request.user, int(request.POST["revoke"]))
        return redirect("tokens")
    form = TokenForm(request.POST or None)
    secret = Token.issue(request.user, form.cleaned_data["name"]) if form.is_valid() else None
    context = {"form": TokenForm() if secret else form, "secret": secret, "tokens": own.order_by("pk")}
    return render(request, "research/tokens.html", context)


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
