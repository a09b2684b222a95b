"""The folder where an installation keeps its data."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from spans import InputError

SECRET_KEY_FILE = "secret-key"


def home_folder() -> Path:
    given = os.environ.get("TILEATTACK_HOME")
    folder = Path(given).expanduser().resolve() if given else user_data_path("tileattack", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def own_secret_key(home: Path) -> str:
    """The installation's secret key. It is created on first use, in a file that only its owner can read."""
    file = home / SECRET_KEY_FILE
    with FileLock(home / "secret-key.lock"):
        file.touch(mode=0o600)
        if not file.read_text():
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()


@contextmanager
def only_server() -> Iterator[None]:
    """Keep other servers off this home. The system releases the lock if this process dies."""
    home = home_folder()
    try:
        held = FileLock(home / "serve.lock").acquire(blocking=False)
    except Timeout:
        remedy = "stop that one first, or set TILEATTACK_HOME to another folder"
        raise InputError(f"another tileattack serve is already running on {home}; {remedy}") from None
    with held:
        yield
