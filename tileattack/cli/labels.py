"""The commands for a task's labels and language."""

from collections.abc import Callable

COMMANDS: dict[str, Callable[..., None]] = {}
