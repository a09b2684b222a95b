"""The two ways back into an account: an email, or a link that an admin hands over."""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode


def sends_email() -> bool:
    """Whether reset emails are on. They are off if any host is accepted, as a link could be redirected."""
    return bool(settings.EMAIL_URL) and "*" not in settings.ALLOWED_HOSTS


def reset_link(user: User) -> str:
    """The path at which to set a new password. It works once, for three days."""
    number = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password_reset_confirm", args=[number, default_token_generator.make_token(user)])
