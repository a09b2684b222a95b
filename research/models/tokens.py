"""Tokens for the API."""

import hashlib
import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone


class Token(models.Model):
    """A token has the rights of its account. Only a hash is stored, so the secret is shown once."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    @classmethod
    def issue(cls, user: Any, name: str) -> str:
        secret = f"ta_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def revoke(cls, user: Any, token_id: int) -> None:
        cls.objects.filter(user=user.pk, pk=token_id).delete()

    @classmethod
    def holder_of(cls, secret: str) -> Any:
        found = (
            cls.objects.filter(digest=_digest(secret), user__is_active=True).select_related("user").first()
        )
        return found and found.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
