"""Usernames are the same whatever their case."""

import re

from django.contrib.auth.models import User


def account_named(name: str) -> User | None:
    """The account with exactly this name, or else the oldest whose name differs from it only in case."""
    # On SQLite, `iexact` would ignore the case of ASCII letters only.
    alike = User.objects.filter(username__iregex=f"^{re.escape(name)}$")
    return User.objects.filter(username=name).first() or alike.order_by("pk").first()
