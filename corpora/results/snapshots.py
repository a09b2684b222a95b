"""Snapshots: an export and its datasheet in one zip. The zip is stored, so its bytes never change."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from corpora import jobs, kinds
from corpora.models import Job, Run, Snapshot, Task
from corpora.results import exports, freshness, runs
from spans import InputError, Notices

_SETTINGS = ("kind", "labels", "overlap", "glints", "judgements_wanted", "policy", "trust_bar", "guidelines")


def queue(task: Task, choices: exports.Choices, licence: str, user_id: int | None) -> Job:
    return SNAPSHOT.enqueue(
        task, user_id=user_id, choices=asdict(exports.checked(task, choices)), licence=licence
    )


def file_of(snapshot: Snapshot) -> Path:
    return Path(settings.SNAPSHOT_FOLDER, snapshot.file)


def _make(job: Job, progress: jobs.Progress) -> None:
    if Snapshot.objects.filter(job=job).exists():
        return  # An earlier attempt finished, but its worker died before it could mark the job as done.
    task, choices = job.its_task, exports.Choices(**job.arguments["choices"])
    freshness.refresh_in_job(task, progress)
    export = exports.prepare(task, choices, Notices(), was_refreshed=True)
    if run := Run.objects.filter(pk=export.run_id or 0).first():
        run = runs.frozen(task, run)
        export = export._replace(run_id=run.pk)
    elif choices.layer != "gold":
        raise InputError("there is no silver to publish, as nobody has judged a sentence yet")
    path = Path(settings.SNAPSHOT_FOLDER, f"{uuid.uuid4().hex}.zip")
    path.parent.mkdir(exist_ok=True)
    try:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            sheet = _describe(task, run) | _write_export(archive, task, export, progress)
            sheet["licence"] = job.arguments["licence"]
            prose = render_to_string(f"{kinds.of(task).templates}/datasheet.md", {"sheet": sheet})
            archive.writestr("datasheet.json", json.dumps(sheet, ensure_ascii=False, indent=1) + "\n")
            archive.writestr("DATASHEET.md", prose)
        with path.open("rb") as stored:
            digest = hashlib.file_digest(stored, "sha256").hexdigest()
        described = {"file": path.name, "sha256": digest, "size": path.stat().st_size, "datasheet": sheet}
        Snapshot.objects.create(task=task, job=job, run=run, **described)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _write_export(
    archive: ZipFile, task: Task, export: kinds.Export, progress: jobs.Progress
) -> dict[str, Any]:
    """Returns what the datasheet says about the file."""
    kind, request = kinds.of(task), export.request
    name, census = exports.file_name(task, request), kind.census(task, export)

    def counted() -> Iterator[Any]:
        for row in kind.export_rows(task, export):
            census.add(row)
            yield row

    with archive.open(name, "w", force_zip64=True) as file:
        file.writelines(exports.write(task, export, counted(), progress))
    facts: dict[str, Any] = {
        "file": name,
        "format": request.format,
        "layer": request.layer,
        "threshold": export.threshold,
    }
    facts |= {"only_judged": request.only_judged, "split": request.split and asdict(request.split)}
    return facts | {"notices": list(request.notices)} | census.summary()


def _describe(task: Task, run: Run | None) -> dict[str, Any]:
    return {
        "title": task.title,
        "made_at": timezone.now().isoformat(timespec="seconds"),
        "language": task.corpus.language,
        "task": {name: getattr(task, name) for name in _SETTINGS},
        "run": run and {"id": run.pk, "method": run.method, "parameters": run.parameters},
        "versions": {name: version(name) for name in ("tileattack", "numpy", "scipy", "spacy", "torch")},
    }


SNAPSHOT = jobs.JobType("snapshot", "Snapshot", _make, queue="files", read_only=True)
