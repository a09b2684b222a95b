"""The shell-noun demo. `python -m shellnouns.demo` makes `demo.jsonl` from `articles.txt`.

The articles were written for this project and tell of no real events. Their gold is model-labelled.
They are shipped with parses, so that the demo needs no spaCy model.
"""

from pathlib import Path

SLUG = "shell-nouns"
FILE = Path(__file__).with_name("demo.jsonl")


def ensure_demo() -> None:
    from corpora import jobs, tasks
    from corpora.importing.store import import_files
    from corpora.importing.survey import TaskOptions, existing_task
    from corpora.models import Job, Task
    from spans.formats import Source

    if not existing_task(options := TaskOptions(SLUG, "What is “this fact”?", kind=Task.Kind.SHELL_NOUNS)):
        jobs.drain(Job.objects.filter(group=import_files([Source(FILE)], options).detection), tasks.perform)
