"""Counts in words, for messages."""

from collections.abc import Mapping


def amounts(counts: Mapping[str, int], *, even_zero: bool = False) -> str:
    """For example "1 document, 2 sentences and 9 judgements". The keys are singular nouns."""
    named = [f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items() if n or even_zero]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
