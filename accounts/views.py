from typing import Any

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import first_admin
from corpora.players import adopt_guest


class SignUpForm(UserCreationForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["username"].help_text = "Other players see this. No spaces."
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].help_text = ""
        self.fields["password2"].label = "Password again"


def sign_up(request: HttpRequest) -> HttpResponse:
    onward = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(onward, request.get_host()) or not onward.startswith("/"):
        onward = "/"
    if request.user.is_authenticated:
        return redirect(onward)
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        _create_account(request, form)
        return redirect(onward)
    return render(request, "accounts/sign_up.html", {"form": form, "next": onward})


def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not first_admin.is_valid(token):
        return render(request, "accounts/link_used.html", status=410)
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        form.instance.is_staff = form.instance.is_superuser = True
        _create_account(request, form)
        return redirect("console")
    return render(request, "accounts/first_admin.html", {"form": form})


def _create_account(request: HttpRequest, form: SignUpForm) -> None:
    user = form.save(commit=False)  # Hashing is slow, so it stays outside the transaction.
    with transaction.atomic():
        user.save()
        adopt_guest(request.session, user)
    login(request, user)
