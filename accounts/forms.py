"""Django's own forms, in this site's words."""

import hashlib
from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.core.cache import cache
from django.core.mail import get_connection, send_mail
from django.db import IntegrityError, transaction
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from accounts import recovery
from accounts.names import account_named
from corpora.crowd.players import adopt_guest

_PASSWORD_HELP = _("At least 8 characters, and not a common password.")
_EMAIL_HELP = _("Optional. Used only if you forget your password.")
_SECONDS_BETWEEN_EMAILS = 300


class SignUpForm(auth_forms.UserCreationForm):  # type: ignore[type-arg]
    class Meta(auth_forms.UserCreationForm.Meta):
        fields = ("username", "email")
        help_texts = {"username": _("Other players see this. No spaces."), "email": _EMAIL_HELP}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _reword(self.fields["password1"], self.fields["password2"])
        if not recovery.sends_email():
            del self.fields["email"]

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if account_named(name):
            raise self._name_is_taken()
        return name

    def create_account(self, session: SessionBase) -> User | None:
        """The new account takes over the history of the guest who signed up.

        Returns `None`, and adds an error to the form, if someone has taken the name since it was checked.
        """
        user: User = self.save(commit=False)  # Hashing is slow, so it stays outside the transaction.
        try:
            with transaction.atomic():
                user.save()
                adopt_guest(session, user)
        except IntegrityError:
            self.add_error("username", self._name_is_taken())
            return None
        return user

    def _name_is_taken(self) -> forms.ValidationError:
        return forms.ValidationError(User._meta.get_field("username").error_messages["unique"])


class LogInForm(auth_forms.AuthenticationForm):
    def clean_username(self) -> str:
        """The name as it is stored, so that wrong passwords count against one name whatever its case."""
        typed: str = self.cleaned_data["username"]
        account = account_named(typed)
        return account.username if account else typed


class EmailForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("email",)
        help_texts = {"email": _EMAIL_HELP}


class SetPasswordForm(auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _reword(self.fields["new_password1"], self.fields["new_password2"])


class ChangePasswordForm(SetPasswordForm, auth_forms.PasswordChangeForm):
    pass


class ResetForm(auth_forms.PasswordResetForm):
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Send at most one email in five minutes. A failure raises `OSError`, and can be retried at once."""
        key = "reset-" + hashlib.sha256(self.cleaned_data["email"].casefold().encode()).hexdigest()
        if not cache.add(key, True, _SECONDS_BETWEEN_EMAILS):
            return
        try:
            # Connect even for an unknown address, or an outage would show which addresses have accounts.
            with get_connection() as self._connection:
                super().save(*args, **kwargs)
        except OSError:
            cache.delete(key)
            raise

    def send_mail(
        self,
        subject_template_name: str,
        email_template_name: str,
        context: dict[str, Any],
        from_email: str | None,
        to_email: str,
        html_email_template_name: str | None = None,
    ) -> None:
        """Django's own version only logs a failure."""
        subject = render_to_string(subject_template_name, context).strip()
        body = render_to_string(email_template_name, context)
        send_mail(subject, body, from_email, [to_email], connection=self._connection)


class DeleteForm(forms.Form):
    """An account confirms with its password. A guest has none."""

    password = forms.CharField(label=_("Password"), strip=False, widget=forms.PasswordInput)

    def __init__(self, data: Any, user: User | None) -> None:
        super().__init__(data)
        self.user = user
        if user is None:
            del self.fields["password"]

    def clean_password(self) -> None:
        assert self.user is not None
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError(_("That is not your password."))
        # Without an admin, anyone who still has the first admin's link could take over the site.
        if self.user.is_superuser and not User.objects.filter(is_superuser=True).exclude(pk=self.user.pk):
            raise forms.ValidationError(_("You are this site’s only admin, so your account has to stay."))


def _reword(password: forms.Field, again: forms.Field) -> None:
    password.help_text, again.help_text, again.label = _PASSWORD_HELP, "", _("Password again")
