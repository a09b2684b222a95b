"""Write a task as a file. Its kind supplies the rows and the formats."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from corpora import jobs, kinds
from corpora.crowd import suspects
from corpora.models import Job, Judgement, Task
from corpora.results import freshness, runs
from spans import InputError, Notices, formats
from spans.formats.writing import USUAL_LABEL, Request
from spans.wording import amounts

KEPT_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Choices:
    """What a user asks for. A one-layer format gets `layer`: by default silver, or gold if there is none."""

    format: str = "jsonl"
    layer: str | None = None
    label: str = ""
    threshold: float = 0.0
    only_judged: bool = False
    split: str | None = None  # The shares of train, dev and test, such as "80,10,10".
    seed: int = 0

    def request(self, layer: str, notices: Notices) -> Request:
        selection = (self.only_judged, self.split, self.seed)
        return formats.request_for(self.format, self.layer or layer, self.label, notices, *selection)


def checked(task: Task, choices: Choices) -> Choices:
    """The choices with the format's canonical name. Raises `InputError` if the task cannot be written so."""
    if not 0 <= choices.threshold <= 1:
        raise InputError(f"the threshold is a probability from 0 to 1, not {choices.threshold}")
    format = choices.request("spans", Notices()).format
    if format not in (offered := kinds.of(task).formats):
        raise InputError(f"this kind of task is written as {', '.join(offered)}, not as {format}")
    return replace(choices, format=format)


def prepare(task: Task, choices: Choices, notices: Notices, *, was_refreshed: bool = False) -> kinds.Export:
    """Pin the published run, and add a notice if the export's silver is missing, out of date or suspect.

    After a refresh, later judgements are left out, so that the silver follows from the file's own data.
    """
    choices, run_id = checked(task, choices), runs.pin_published(task, timezone.now())
    layer = choices.layer or ("spans" if run_id else "gold")
    holds_silver = layer == "spans" or kinds.of(task).formats[choices.format].holds_all_layers
    if run_id is None and choices.layer != "gold":
        notices.add("the task has no silver yet, as no judgement has been aggregated")
    elif run_id and holds_silver:
        freshness.warn_if_stale(task, notices, was_refreshed=was_refreshed)
    request = choices.request(layer, notices)
    read = runs.judgements_read(run_id) if run_id and was_refreshed else None
    suspect = sum(read is None or pk in read for pk in suspects.of(task).values_list("pk", flat=True))
    if suspect and holds_silver:
        notices.add(
            f"the silver may rest on {amounts({'suspect judgement': suspect})}; an owner can exclude or "
            "clear suspect work on the dashboard, or with `tileattack suspects`"
        )
    if holds_silver and (
        assisted := Judgement.objects.current(task).filter(suggestion__isnull=False).count()
    ):
        notices.add(
            f"{amounts({'judgement': assisted})} began from a detector's suggestions; "
            'the native format has those under "assisted"'
        )
    return kinds.Export(request, run_id, choices.threshold, read, suspect)


def write(task: Task, export: kinds.Export, rows: Iterable[Any], progress: jobs.Progress) -> Iterator[bytes]:
    def counted() -> Iterator[Any]:
        for done, row in enumerate(rows):
            progress(done, max(done, task.sentences_in_play))
            yield row

    request, offered = export.request, kinds.of(task).formats
    if offered[request.format].needs_labels:
        request = replace(request, label=request.label or USUAL_LABEL)
    return formats.write_as(counted(), request, offered)


def queue(task: Task, choices: Choices, user_id: int | None, *, refresh: bool) -> Job:
    return EXPORT.enqueue(task, user_id=user_id, choices=asdict(checked(task, choices)), refresh=refresh)


def _write_for_download(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    task, notices, refresh = job.its_task, Notices(), bool(job.arguments.get("refresh"))
    if refresh:
        freshness.refresh_in_job(task, progress)
    export = prepare(task, Choices(**job.arguments["choices"]), notices, was_refreshed=refresh)
    size = store_file(job, write(task, export, kinds.of(task).export_rows(task, export), progress))
    return {"name": file_name(task, export.request), "size": size, "notices": list(notices)}


def store_file(job: Job, pieces: Iterable[bytes]) -> int:
    """Write the job's file for download, whole or not at all, and return its size."""
    draft = file_of(job).with_name(uuid.uuid4().hex)
    draft.parent.mkdir(exist_ok=True)
    with draft.open("wb") as file:
        file.writelines(pieces)
    return draft.replace(file_of(job)).stat().st_size


def file_name(task: Task, request: Request) -> str:
    chosen = kinds.of(task).formats[request.format]
    is_zip = chosen.write_files or request.split
    return f"{task.slug}-{request.format}.zip" if is_zip else task.slug + chosen.suffix


def file_of(job: Job) -> Path:
    return Path(settings.EXPORT_FOLDER) / str(job.pk)


def discard_old(now: datetime) -> None:
    for file in Path(settings.EXPORT_FOLDER).glob("*"):
        with suppress(FileNotFoundError):
            if datetime.fromtimestamp(file.stat().st_mtime, UTC) < now - KEPT_FOR:
                file.unlink()


EXPORT = jobs.JobType("export", "Export", _write_for_download, queue="files", read_only=True)
