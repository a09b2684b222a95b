"""Files from the upload page wait in a folder. A worker previews them, and stores them if told to."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from corpora import jobs, kinds
from corpora.importing import fields
from corpora.importing.options import TaskOptions, existing_task
from corpora.importing.store import Imported, import_files, rehearse
from corpora.importing.survey import survey
from corpora.jobs.queue import wake_workers
from corpora.models import Job, Task
from spans import InputError, Sentence, formats
from spans.formats import Source, limits
from spans.formats.archive import safe_parts

KEPT_FOR = timedelta(days=1)
_LONGEST_NAME, _DEEPEST = 200, 8
_TOKENS_SHOWN = 80


def folder_of(upload: str) -> Path:
    """An upload is known by 32 hexadecimal digits that the browser chose."""
    if not re.fullmatch("[0-9a-f]{32}", upload):
        raise InputError("that is not the name of an upload")
    return Path(settings.UPLOAD_FOLDER) / upload


def store_piece(upload: str, name: str, offset: int, data: Iterable[bytes]) -> None:
    """Write part of a file. A piece may be sent again. Names are kept, as brat pairs files by name."""
    parts = [re.sub(r'[\x00-\x1f<>"|?*]', "_", part) for part in safe_parts(name)[-_DEEPEST:]]
    if max(len(part.encode(errors="replace")) for part in parts) > _LONGEST_NAME:
        raise InputError(f"{name:.60}…: the file's name is too long")
    path = folder_of(upload).joinpath(*parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            if not 0 <= offset <= file.tell():
                raise InputError(f"{name}: a piece is missing; upload it again")
            file.truncate(offset)
            for piece in data:
                if (offset := offset + len(piece)) > limits.FILE_BYTES:
                    raise InputError(
                        f"{name} is larger than the limit of {limits.in_words(limits.FILE_BYTES)}"
                    )
                file.write(piece)
    except OSError as error:
        raise InputError(f"{name} could not be stored: {error.strerror}") from None


def names_in(upload: str) -> list[str]:
    folder = folder_of(upload)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def queue(
    job_type: jobs.JobType,
    upload: str,
    options: TaskOptions,
    reading: dict[str, Any],
    copy_of: Task | None = None,
) -> Job:
    """Queue a `PREVIEW`, or an `IMPORT` without one. `reading` holds arguments for `Source`."""
    names = [f"the texts of {copy_of.title}"] if copy_of else names_in(upload)[:20]
    arguments = {"upload": upload, "names": names, "options": asdict(options), "reading": reading}
    return job_type.enqueue(None, user_id=options.owner_id, copy_of=copy_of and copy_of.pk, **arguments)


def resubmit(
    job: Job, job_type: jobs.JobType, options: TaskOptions, reading: dict[str, Any], typed: dict[str, str]
) -> None:
    """Turn an ended preview into the import or another preview. A second click then finds nothing to do.

    `typed` is what the user had filled in so far, for the next preview's form.
    """
    ended = [Job.State.DONE, Job.State.FAILED] if job_type is PREVIEW else [Job.State.DONE]
    previewed = Job.objects.filter(pk=job.pk, kind=PREVIEW.name, state__in=ended)
    arguments = job.arguments | {"options": asdict(options), "reading": reading, "typed": typed}
    afresh = {"state": Job.State.QUEUED, "result": {}, "error": "", "done": 0, "total": 0, "stalls": 0}
    if previewed.update(kind=job_type.name, arguments=arguments, **afresh):
        wake_workers(job_type.name)


def cancel(job: Job) -> None:
    if Job.objects.filter(pk=job.pk, kind=PREVIEW.name).delete()[0]:
        shutil.rmtree(folder_of(job.arguments["upload"]), ignore_errors=True)


def _preview(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    if job.arguments["copy_of"]:
        _copy_texts(Task.objects.get(pk=job.arguments["copy_of"]), folder_of(job.arguments["upload"]))
    source, options = _source(job), TaskOptions(**job.arguments["options"])
    task, effect = existing_task(options), None
    # Stored at once, as a preview that fails needs it most.
    mapping = {"mapping": fields.described(source)}
    Job.objects.filter(pk=job.pk).update(result=mapping)
    found = survey([source], task, options)
    if task or (len(found.files) > 1 and found.has_spans):  # Otherwise everything is new.
        rehearsed = rehearse(found, options, progress)
        effect = {"new": rehearsed.sentences, "known": rehearsed.known, "layers": rehearsed.attached_layers()}
        effect["corrected"] = rehearsed.corrected
        effect |= {name: rehearsed.attached[name] for name in ("sentences", "conflicts")}
    return mapping | {
        "effect": effect,
        "formats": list(Counter(formats.FORMATS[file.format].title for file in found.files).items()),
        "counts": {name: getattr(found, name) for name in ("documents", "sentences", "gold", "judgements")},
        "sentences": [_shown(sentence) for sentence in found.first_sentences],
        "language": found.language,
        "labels": sorted(found.labels),
        "notices": list(source.notices),
    }


def _import(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """The files are deleted only once they are stored or refused, as any other failure is tried again."""

    def record_success(imported: Imported) -> None:
        job.result = {
            "import": imported.number,
            "summary": str(imported),
            "notices": list(source.notices),
            "detection": imported.follow_up,
        }
        Job.objects.filter(pk=job.pk).update(task=imported.task, result=job.result)
        if imported.follow_up:
            jobs.start_group(imported.follow_up)

    discard_files = partial(shutil.rmtree, folder_of(job.arguments["upload"]), ignore_errors=True)
    if not job.result:  # Otherwise an earlier attempt stored the files, and then died.
        source = _source(job)
        try:
            import_files([source], TaskOptions(**job.arguments["options"]), progress, record_success)
        except InputError:
            # A worker that was presumed dead must leave the files to the one that took its job.
            if Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts).exists():
                discard_files()
            raise
    discard_files()
    return dict(job.result)


def discard_forgotten(now: datetime) -> None:
    """Delete the files of old uploads that were never confirmed."""
    for folder in Path(settings.UPLOAD_FOLDER).glob("*"):
        with suppress(FileNotFoundError):
            is_old = datetime.fromtimestamp(folder.stat().st_mtime, UTC) < now - KEPT_FOR
            if (
                is_old
                and not Job.objects.filter(state__in=Job.ACTIVE, arguments__upload=folder.name).exists()
            ):
                shutil.rmtree(folder)


def _copy_texts(task: Task, folder: Path) -> None:
    """Write a task's texts and parses as an upload, without its gold or judgements."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{task.slug}.jsonl").open("wb") as file:
        file.writelines(formats.write(kinds.of(task).reusable_texts(task), "jsonl"))


def _source(job: Job) -> Source:
    folder = folder_of(job.arguments["upload"])
    if not folder.is_dir():
        raise InputError("the files are no longer here; upload them again")
    # With the name ".", messages show the files' names without the folder.
    return Source(folder, ".", **job.arguments["reading"])


def _shown(sentence: Sentence) -> dict[str, Any]:
    """A sentence for the preview, with its gold or else its first judgement."""
    spans = sentence.gold or next(iter(sentence.annotations.values()), [])
    return {"tokens": sentence.tokens[:_TOKENS_SHOWN], "spans": [s for s in spans if s.end <= _TOKENS_SHOWN]}


PREVIEW = jobs.JobType("preview", "Checking the files", _preview, queue="files")
IMPORT = jobs.JobType("import", "Storing the files", _import, queue="files", changes_votes=True)
