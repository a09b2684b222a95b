"""The shell-noun demo. `python -m shellnouns.demo` makes `demo.jsonl` from `articles.txt`.

The articles were written for this project and tell of no real events. Their gold is model-labelled.
They are shipped with parses and ranked without the reader, so that the demo needs no model.
"""

from pathlib import Path

from shellnouns import KIND
from spans.formats import Source

SLUG = "shell-nouns"
FILE = Path(__file__).with_name("demo.jsonl")


def load() -> None:
    # Imported here, as `python -m shellnouns.demo` runs without Django.
    from corpora import jobs
    from corpora.importing import TaskOptions, import_files
    from corpora.importing.options import has_existed
    from corpora.models import Job
    from shellnouns.models import Scheme

    if not has_existed(SLUG):
        imported = import_files([Source(FILE)], TaskOptions(SLUG, "What is “this fact”?", kind=KIND))
        Scheme.objects.update_or_create(task=imported.task, defaults={"uses_reader": False})
        jobs.drain(Job.objects.filter(group=imported.follow_up))
