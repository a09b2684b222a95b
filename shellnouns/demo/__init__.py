"""The shell-noun demo. `python -m shellnouns.demo` makes `demo.jsonl` from `articles.txt`.

The articles were written for this project and tell of no real events. Their gold is model-labelled.
They are shipped with parses and ranked without the reader, so that the demo needs no model.
"""

from pathlib import Path

SLUG = "shell-nouns"
FILE = Path(__file__).with_name("demo.jsonl")


def ensure_demo() -> None:
    from corpora import jobs, tasks
    from corpora.importing.store import import_files
    from corpora.importing.survey import TaskOptions, existing_task
    from corpora.models import Job, Task
    from shellnouns.models import Scheme
    from spans.formats import Source

    if not existing_task(options := TaskOptions(SLUG, "What is “this fact”?", kind=Task.Kind.SHELL_NOUNS)):
        imported = import_files([Source(FILE)], options)
        Scheme.objects.update_or_create(task=imported.task, defaults={"uses_reader": False})
        jobs.drain(Job.objects.filter(group=imported.detection), tasks.perform)
