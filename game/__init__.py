"""Span tasks, whose judgements come from the two-player tile game. `kind.py` connects them to the core."""

KIND = "spans"
