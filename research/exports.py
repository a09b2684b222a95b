"""A task as a file."""

from collections.abc import Iterator

from django.utils import timezone

from corpora import runs
from corpora.loading import load_items
from corpora.models import Task
from spans import formats
from spans.errors import Notices


def export(task: Task, format: str, notices: Notices, layer: str | None = None) -> Iterator[str]:
    """Every sentence in corpus order, with its judgements and the published run's silver.

    A format with room for one layer gets silver, or gold while there is no silver. The two are never mixed.
    """
    run_id = runs.pin_published(task, timezone.now())
    if run_id is None:
        notices.add("the task has no silver yet, as no judgement has been aggregated")
    sentences = (loaded.sentence for loaded in load_items(task, run_id=run_id))
    return formats.write(sentences, format, layer=layer or ("spans" if run_id else "gold"), notices=notices)
