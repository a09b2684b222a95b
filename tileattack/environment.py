"""Read settings from the environment, and refuse invalid values."""

import os
import re
from ipaddress import ip_network
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

_MIN_KEY_LENGTH = 50
_MIN_KEY_DISTINCT = 10


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def count(name: str, default: int) -> int:
    given = os.environ.get(name) or str(default)
    if not given.isdecimal() or int(given) < 1:
        raise ImproperlyConfigured(f'{name} must be a whole number above zero, not "{given}"')
    return int(given)


def choice(name: str, default: str, *others: str) -> str:
    given = os.environ.get(name, "").lower() or default
    if given not in (default, *others):
        choices = ", ".join(sorted({default, *others}))
        raise ImproperlyConfigured(f'{name} must be one of {choices}, not "{given}"')
    return given


def absolute_if_folder(model: str) -> str:
    """A worker has its own working directory. Anything that is no folder is taken for a Hugging Face name."""
    return str(Path(model).resolve()) if model and Path(model).is_dir() else model


def networks(name: str) -> list[str]:
    try:
        return [str(ip_network(word, strict=False)) for word in words(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def check_production(secret_key: str, hosts: list[str], debug: bool) -> None:
    """Raise `ImproperlyConfigured` with a list of every setting that is missing or unsafe."""
    problems = [f"set {name}" for name in ("DATABASE_URL", "REDIS_URL") if not os.environ.get(name)]
    is_weak = len(secret_key) < _MIN_KEY_LENGTH or len(set(secret_key)) < _MIN_KEY_DISTINCT
    if is_weak or "insecure" in secret_key:
        problems.append(
            f"set TILEATTACK_SECRET_KEY to {_MIN_KEY_LENGTH} or more random characters, "
            "as from `openssl rand -hex 32`"
        )
    if not hosts or not all(re.fullmatch(r"[\w.-]+|\[[\da-f:]+\]", host, re.IGNORECASE) for host in hosts):
        problems.append("set TILEATTACK_HOSTS to the site's host name, with no scheme, port or *")
    if not words("TILEATTACK_PROXIES"):
        problems.append("set TILEATTACK_PROXIES to the address or network of the proxy that ends TLS")
    if debug:
        problems.append("unset TILEATTACK_DEBUG")
    if problems:
        raise ImproperlyConfigured("production cannot start until you:\n  - " + "\n  - ".join(problems))
