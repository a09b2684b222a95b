"""Errors and notices, which let the libraries report problems without printing."""

from collections import Counter
from collections.abc import Iterator


class InputError(ValueError):
    """The user's input cannot be used. The message names the cause and can be shown to the user."""


class Notices:
    """Non-fatal warnings. A repeated message is listed once, with its count and first location."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_location: dict[str, str] = {}

    def add(self, message: str, place: str = "") -> None:
        self._counts[message] += 1
        self._first_location.setdefault(message, place)

    @property
    def messages(self) -> list[str]:
        """The distinct messages, without counts or locations."""
        return list(self._counts)

    def __iter__(self) -> Iterator[str]:
        for message, count in self._counts.items():
            location = self._first_location[message]
            if count > 1:
                yield f"{message} ({count:,} times{', first at ' + location if location else ''})"
            else:
                yield f"{location}: {message}" if location else message
