"""Files from the upload page wait in a folder until a worker imports them."""

import shutil
import uuid
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from corpora import detection, jobs
from corpora.importing import TaskOptions, import_files
from corpora.models import Job
from spans.errors import Notices
from spans.formats import Source


def queue_import(
    files: Iterable["UploadedFile[bytes]"], options: TaskOptions, *, format: str | None, encoding: str | None
) -> Job:
    folder = _folder(uuid.uuid4().hex)
    folder.mkdir(parents=True)
    names = []
    for index, upload in enumerate(files):
        # Stored by number: the name that the browser sent never touches the file system.
        with (folder / str(index)).open("wb") as file:
            file.writelines(upload.chunks())
        names.append(upload.name)
    return jobs.enqueue(
        Job.Kind.IMPORT,
        folder=folder.name,
        names=names,
        options=asdict(options),
        format=format,
        encoding=encoding,
    )


def run_import(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    given, notices = job.arguments, Notices()
    folder = _folder(given["folder"])
    try:
        sources = [
            Source(
                folder / str(index), name, encoding=given["encoding"], format=given["format"], notices=notices
            )
            for index, name in enumerate(given["names"])
        ]
        imported = import_files(sources, TaskOptions(**given["options"]), progress)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    Job.objects.filter(pk=job.pk).update(task=imported.task)
    if imported.detection:
        detection.start(imported.detection)
    return {
        "summary": str(imported),
        "notices": list(notices),
        "detection": imported.detection,
    }


def _folder(name: str) -> Path:
    return Path(settings.UPLOAD_FOLDER) / name
