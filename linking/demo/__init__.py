"""The linking demo. Its stories were written for this project, and their chains are model-labelled."""

from collections.abc import Iterator
from pathlib import Path

from corpora.importing import TaskOptions
from corpora.importing.options import has_existed
from linking import KIND, notation, origins
from spans import Sentence

SLUG = "who-is-who"


def load() -> None:
    if not has_existed(SLUG):
        origins.import_sentences(sentences(), TaskOptions(SLUG, "Who is “she”?", kind=KIND))


def sentences() -> Iterator[Sentence]:
    """A story starts with its name and the role of its gold, and has a sentence on each further line."""
    for story in Path(__file__).with_name("stories.txt").read_text(encoding="utf-8").strip().split("\n\n"):
        heading, *lines = story.splitlines()
        name, role = heading.split()
        yield from (notation.sentence(line, name, number, role) for number, line in enumerate(lines))
