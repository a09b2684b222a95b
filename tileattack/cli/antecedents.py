"""Ranking the antecedents of shell nouns, and training the ranker, on files."""

from spans import InputError


def antecedents() -> None:
    """Add ranked "candidates" to shell-noun cases."""
    raise InputError("the ranker is not built yet")


def train_ranker() -> None:
    """Train the shell-noun ranker on unlabelled text, and on any settled cases."""
    raise InputError("the ranker is not built yet")
