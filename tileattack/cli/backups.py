"""The `backup` and `restore` commands."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from spans import InputError
from tileattack.cli import site, terminal
from tileattack.cli.terminal import say
from tileattack.home import SECRET_KEY_FILE


def backup(file: Annotated[Path, typer.Argument(help="The zip to write, or - for standard output.")]) -> None:
    """Write a consistent copy of the database and its files. The site can keep running."""
    with site.database(migrate=False), _atomic_write(file) as zipped, terminal.progress_bar("Tables") as bar:
        from tileattack.backup import back_up

        rows = back_up(zipped, bar)
    say(f"Backed up {rows:,} rows. The file holds password hashes and sessions, so keep it private.")


def restore(file: Annotated[Path, typer.Argument(help="A backup, or - for standard input.")]) -> None:
    """Restore a backup, from either SQLite or Postgres, into an empty installation."""
    with site.database(migrate=False), _open_seekable(file) as zipped:
        from django.conf import settings

        from tileattack import backup

        with terminal.progress_bar("Tables") as bar:
            rows = backup.restore(zipped, bar)
        say(f"Restored {rows:,} rows.")
        old_key = settings.HOME / SECRET_KEY_FILE
        new_key = os.environ.get("TILEATTACK_SECRET_KEY")
        if new_key and old_key.exists() and new_key != old_key.read_text():
            say(
                f"Notice: the old site's secret key is in {old_key}. Put it in TILEATTACK_SECRET_KEY, "
                "or guests will lose their history, and links that were given out will stop working."
            )


@contextmanager
def _atomic_write(file: Path) -> Iterator[IO[bytes]]:
    """Write a file that only its owner can read. An existing one is replaced once the new one is on disk."""
    if str(file) == "-":
        if sys.stdout.isatty():
            raise InputError("a backup is not text; name a file, or redirect the output")
        yield sys.stdout.buffer
        return
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise InputError(f"{file}: name a plain file in a folder that exists")
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}-", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            Path(draft.name).replace(file)
        finally:
            Path(draft.name).unlink(missing_ok=True)


@contextmanager
def _open_seekable(file: Path) -> Iterator[IO[bytes]]:
    """Reading a zip needs seeking, so standard input is first copied to a temporary file."""
    with tempfile.TemporaryFile() if str(file) == "-" else file.open("rb") as opened:
        if str(file) == "-":
            shutil.copyfileobj(sys.stdin.buffer, opened)
        yield opened
