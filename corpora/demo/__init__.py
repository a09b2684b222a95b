"""The demo task. `demo.jsonl` is `texts/`, parsed, so that it plays without a spaCy model.

After editing the texts: tileattack convert corpora/demo/texts --to jsonl --parse -o corpora/demo/demo.jsonl
"""

from pathlib import Path

from corpora import jobs, tasks
from corpora.importing import TaskOptions, import_files
from corpora.models import Task
from spans.formats import Source

SLUG = "demo"
FILE = Path(__file__).with_name("demo.jsonl")


def ensure_demo() -> None:
    if Task.objects.filter(slug=SLUG).exclude(state=Task.State.IMPORTING).exists():
        return
    imported = import_files([Source(FILE)], TaskOptions(SLUG, title="Short stories and odd news"))
    if imported.detection:
        jobs.run(imported.detection.pk, tasks.perform)
