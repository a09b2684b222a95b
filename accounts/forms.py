"""Django's own forms, in this site's words."""

import hashlib
from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.core.cache import cache
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from accounts import recovery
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

    def create_account(self, session: SessionBase) -> User:
        """The new account takes over the history of the guest who signed up."""
        user: User = self.save(commit=False)  # Hashing is slow, so it stays outside the transaction.
        with transaction.atomic():
            user.save()
            adopt_guest(session, user)
        return user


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
        """Send at most one email in five minutes. The page never says whether an address is known."""
        address = hashlib.sha256(self.cleaned_data["email"].casefold().encode()).hexdigest()
        if cache.add(f"reset-{address}", True, _SECONDS_BETWEEN_EMAILS):
            super().save(*args, **kwargs)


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
