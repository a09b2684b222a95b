"""How libraries report trouble without printing."""

from collections import Counter
from collections.abc import Iterator


class InputError(ValueError):
    """The user's input cannot be used. The message names the cause and is fit to show as it is."""


class Notices:
    """Things worth knowing that did not stop the work. Repeats are counted, not listed."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}

    def add(self, message: str, place: str = "") -> None:
        self._counts[message] += 1
        self._first_place.setdefault(message, place)

    @property
    def messages(self) -> list[str]:
        """Without counts or places."""
        return list(self._counts)

    def __iter__(self) -> Iterator[str]:
        for message, count in self._counts.items():
            place = self._first_place[message]
            if count > 1:
                yield f"{message} ({count:,} times{', first at ' + place if place else ''})"
            else:
                yield f"{place}: {message}" if place else message
