"""The one-time link that makes the first admin, so that there is no default password."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core import signing
from django.urls import reverse

_LIFETIME = timedelta(days=7)
_SALT = "accounts.first_admin"


def link() -> str | None:
    """The link's path, or `None` once there is an admin."""
    return None if _admin_exists() else reverse("first-admin", args=[signing.dumps("", salt=_SALT)])


def is_valid(token: str) -> bool:
    try:
        signing.loads(token, salt=_SALT, max_age=_LIFETIME)
    except signing.BadSignature:
        return False
    return not _admin_exists()


def _admin_exists() -> bool:
    return User.objects.filter(is_superuser=True).exists()
