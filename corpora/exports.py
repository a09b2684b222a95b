"""A task as a file."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from corpora import jobs, runs
from corpora.loading import load_items
from corpora.models import Item, Job, Task
from spans import Sentence, formats
from spans.errors import Notices
from spans.formats.writing import Request

KEPT_FOR = timedelta(days=1)


def prepare(
    task: Task, format: str, notices: Notices, layer: str | None = None, label: str = ""
) -> tuple[Iterator[Sentence], Request]:
    """Every sentence in corpus order, with its judgements and the published run's silver.

    A format with room for one layer gets silver, or gold while there is no silver. The two are never mixed.
    """
    run_id = runs.pin_published(task, timezone.now())
    request = formats.request_for(format, layer or ("spans" if run_id else "gold"), label, notices)
    if run_id is None:
        notices.add("the task has no silver yet, as no judgement has been aggregated")
    return (loaded.sentence for loaded in load_items(task, run_id=run_id)), request


def write_for_download(task: Task, job: Job, progress: jobs.Progress) -> dict[str, Any]:
    name, notices = job.arguments["format"], Notices()
    # doccano and Label Studio refuse a span without a label.
    label = "mention" if name in ("doccano", "labelstudio") else ""
    sentences, request = prepare(task, name, notices, job.arguments["layer"], label)
    total = Item.objects.live().filter(task=task).count()

    def counted() -> Iterator[Sentence]:
        for done, sentence in enumerate(sentences):
            progress(done, total)
            yield sentence

    draft = file_of(job).with_name(uuid.uuid4().hex)
    draft.parent.mkdir(exist_ok=True)
    with draft.open("wb") as file:
        file.writelines(formats.write(counted(), name, layer=request.layer, label=label, notices=notices))
    size = draft.replace(file_of(job)).stat().st_size
    format = formats.WRITABLE[name]
    suffix = f"-{name}.zip" if format.write_files else format.suffix
    return {"name": task.slug + suffix, "size": size, "notices": list(notices)}


def file_of(job: Job) -> Path:
    return Path(settings.EXPORT_FOLDER) / str(job.pk)


def discard_old(now: datetime) -> None:
    for file in Path(settings.EXPORT_FOLDER).glob("*"):
        with suppress(FileNotFoundError):
            if datetime.fromtimestamp(file.stat().st_mtime, UTC) < now - KEPT_FOR:
                file.unlink()
