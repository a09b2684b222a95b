"""Making an account, and getting back into one."""

import logging
from typing import Any

from axes.utils import reset as forget_attempts
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.generic.base import ContextMixin

from accounts import first_admin, personal_data, recovery
from accounts.forms import LogInForm, ResetForm, SetPasswordForm, SignUpForm
from corpora.crowd.players import find_player

_BACKEND = "django.contrib.auth.backends.ModelBackend"

logger = logging.getLogger(__name__)


def sign_up(request: HttpRequest) -> HttpResponse:
    onward = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(onward, request.get_host()) or not onward.startswith("/"):
        onward = "/"
    if request.user.is_authenticated:
        return redirect(onward)
    form = SignUpForm(request.POST or None)
    if form.is_valid() and (user := form.create_account(request.session)):
        login(request, user, _BACKEND)
        return redirect(onward)
    return render(request, "accounts/sign_up.html", {"form": form, "next": onward})


def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not first_admin.is_valid(token):
        return render(request, "accounts/link_used.html", status=410)
    form = SignUpForm(request.POST or None)
    form.instance.is_staff = form.instance.is_superuser = True
    if form.is_valid() and (user := form.create_account(request.session)):
        login(request, user, _BACKEND)
        return redirect("console")
    return render(request, "accounts/first_admin.html", {"form": form})


class WarnsGuests(ContextMixin):
    """For a page that logs its visitor in, which leaves a guest's points behind."""

    request: HttpRequest

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        is_guest = not self.request.user.is_authenticated
        guest = find_player(self.request.session, self.request.user) if is_guest else None
        has_played = guest and personal_data.has_played(guest)
        return super().get_context_data(guest=guest if has_played else None, **context)


class LogIn(WarnsGuests, auth_views.LoginView):
    form_class = LogInForm
    template_name = "accounts/log_in.html"


class AskForReset(auth_views.PasswordResetView):
    form_class = ResetForm
    template_name = "accounts/reset.html"
    email_template_name = "accounts/reset_email.txt"
    success_url = reverse_lazy("reset-sent")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not recovery.sends_email():
            return render(request, "accounts/ask_an_admin.html")
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            return super().form_valid(form)
        except OSError as error:  # SMTP's errors are of this kind too.
            logger.error("A password reset email could not be sent: %s", type(error).__name__)
            form.add_error(None, _("The email could not be sent. Please try again in a moment."))
            return self.form_invalid(form)


class SetPassword(WarnsGuests, auth_views.PasswordResetConfirmView):
    form_class = SetPasswordForm
    template_name = "accounts/set_password.html"
    success_url = reverse_lazy("profile")
    post_reset_login = True
    post_reset_login_backend = _BACKEND

    def form_valid(self, form: Any) -> HttpResponse:
        forget_attempts(
            username=form.user.username
        )  # Earlier wrong passwords must not lock the user out now.
        return super().form_valid(form)
