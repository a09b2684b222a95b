"""Decide whether two spans count as the same answer."""

from collections.abc import Sequence

_OPENERS = frozenset({"that", "to", "but", "and", "so"})


def is_punctuation(token: str) -> bool:
    return not any(map(str.isalnum, token))


def core(tokens: Sequence[str], start: int, end: int) -> tuple[int, int]:
    """Return the span without punctuation at its edges or a leading "that", "to", "but", "and" or "so".

    Two spans are the same answer if their cores are equal. A core is never empty: the last word stays, and
    a span of nothing but punctuation is its own core.
    """
    last = next((at for at in reversed(range(start, end)) if not is_punctuation(tokens[at])), None)
    if last is None:
        return start, end
    while start < last and (is_punctuation(tokens[start]) or tokens[start].lower() in _OPENERS):
        start += 1
    return start, last + 1
