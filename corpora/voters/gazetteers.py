"""Add or replace a task's gazetteers. `detection` runs them, and `modes` removes them.

An upload is read at once, so most errors come at once. A job then checks the token patterns, which takes
spaCy, and only then replaces the gazetteer of the same name.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from corpora import jobs, kinds
from corpora.db import sql
from corpora.events import Event, SettingsChanged
from corpora.items import editing
from corpora.models import Corpus, Detector, Gazetteer, GazetteerEntries, Import, Job, Task
from corpora.voters import detection
from detectors import SHIPPED, gazetteer
from spans import InputError
from spans.formats import Source
from spans.wording import amounts

LONGEST_NAME = 50
_RESERVED_NAMES = (*SHIPPED, Detector.LEARNER)
_LABELS_SHOWN = 5


class WordList(NamedTuple):
    name: str
    file_name: str
    entries: list[gazetteer.Entry]
    ignores_case: bool


def read(
    task: Task, source: Source, *, name: str = "", label: str = "", ignore_case: bool = False
) -> WordList:
    """Read a file, and check it against the task's labels. The name is the file's by default."""
    if LOAD not in kinds.of(task).job_types:
        raise InputError(f'"{task.slug}" is a {task.kind} task, which has no detectors')
    name, label = " ".join((name or source.stem[:LONGEST_NAME]).split()), label.strip()
    if label and not _labels_in_task(task, [label]):
        raise InputError(f'the task has no label "{label}"; it has {", ".join(task.labels)}')
    default = label or (task.labels[0] if len(task.labels) == 1 else "")
    entries = gazetteer.read(source, label=default, ignore_case=ignore_case)
    _check_labels(task, source, entries)
    return WordList(name, PurePath(source.name).name, entries, ignore_case)


def check_patterns(task: Task, file_name: str, entries: Iterable[gazetteer.Entry]) -> None:
    """Raise `InputError` for a token pattern that spaCy refuses. A web process must not call this."""
    if patterns := [entry for entry in entries if not isinstance(entry.pattern, str)]:
        gazetteer.Gazetteer(patterns, task.corpus.language, name=file_name)


def add(task: Task, words: WordList) -> tuple[str, str]:
    """Use a list whose patterns were checked. Returns a summary, and the group of the detection jobs."""
    with editing.exclusive_edit(task):
        summary = _put_to_use(task, _store(task, words), words.name)
        return summary, _match_again(task)


def queue_upload(task: Task, file: "UploadedFile[bytes]", encoding: str = "", **options: Any) -> Job:
    """For a web process: `read` the file now, and leave the rest to a job."""
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "upload")).open("wb") as copy:
            copy.writelines(file.chunks())
        source = Source(path, file.name or "gazetteer", encoding=encoding or None)
        words = read(task, source, **options)
    with editing.exclusive_edit(task):
        stored = _store(task, words)
        return LOAD.enqueue(task, gazetteer=stored.pk, name=words.name, notices=list(source.notices))


def latest_upload(task: Task) -> Job | None:
    """Its job, unless its gazetteer has been removed since."""
    job = LOAD.of(task).filter(arguments__has_key="gazetteer").order_by("pk").last()
    return job if job and task.gazetteers.filter(pk=job.arguments["gazetteer"]).exists() else None


def react(event: Event) -> None:
    """Match the lists again if the task's language, overlap rule or labels now give other spans."""
    if isinstance(event, SettingsChanged) and event.names & {"language", "overlap", "labels"}:
        in_use = event.task.gazetteers.exclude(detector=None)
        if any(each.fitted_to != _fitted_to(event.task, each) for each in in_use):
            LOAD.enqueue(event.task)


def _load(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """Put the job's gazetteer to use, if it has one, and bring the others up to date with the task."""
    task, given = job.its_task, job.arguments
    staged = task.gazetteers.filter(pk=given.get("gazetteer", 0), detector=None)
    for file_name, rows in staged.values_list("file_name", "entries__rows"):
        check_patterns(task, file_name, (gazetteer.Entry(*row) for row in rows))
    with transaction.atomic():
        sql.lock(Corpus, task.corpus_id)
        if Import.objects.filter(corpus=task.corpus_id, finished_at=None).exists():
            raise jobs.Postponed("Waiting for an import to finish")
        task = Task.objects.select_related("corpus").get(pk=task.pk)
        if task.deleted_at:
            return {}
        summary = _put_to_use(task, new, given["name"]) if (new := staged.first()) else ""
        _match_again(task)
    return {"summary": summary, "notices": given.get("notices", [])}


def _store(task: Task, words: WordList) -> Gazetteer:
    _check_name(task, words.name)
    jobs.dismiss(LOAD.of(task))
    counts = Counter(entry.label for entry in words.entries)
    row = task.gazetteers.create(
        file_name=words.file_name, label_counts=counts, ignores_case=words.ignores_case
    )
    GazetteerEntries.objects.create(gazetteer=row, rows=words.entries)
    return row


def _match_again(task: Task) -> str:
    """Redo the spans of each gazetteer that is new, or no longer fits the task. Returns the jobs' group."""
    for each in task.gazetteers.select_related("detector"):
        if each.detector and each.fitted_to != (wanted := _fitted_to(task, each)):
            task.gazetteers.filter(pk=each.pk).update(fitted_to=wanted)
            detection.delete_output(task, [each.detector.name])
    return detection.queue_pending(task)


def _put_to_use(task: Task, new: Gazetteer, name: str) -> str:
    """Returns what to tell the user. A replaced gazetteer keeps its mode."""
    _check_name(task, name)
    row, is_new = task.detectors.get_or_create(name=name, source=Detector.GAZETTEER)
    if task.gazetteers.filter(detector=row, pk__gt=new.pk).exists():
        new.delete()
        return f'A later upload has already replaced "{name}".'
    task.gazetteers.filter(detector=row).delete()
    task.gazetteers.filter(pk=new.pk).update(detector=row)
    detection.offer_as_best(task, name)
    size = amounts({"phrase": new.size})
    return f'{"Added" if is_new else "Replaced"} the gazetteer "{name}", with {size}.'


def _discard(job: Job) -> None:
    Gazetteer.objects.filter(pk=job.arguments.get("gazetteer", 0), detector=None).delete()


def _fitted_to(task: Task, row: Gazetteer) -> dict[str, Any]:
    # A list from before the task had labels marks its first label, until the task has one of the list's.
    labels = _labels_in_task(task, row.label_counts) or row.fitted_to.get("labels", {})
    return {"language": task.corpus.language, "overlap": task.overlap, "labels": labels}


def _labels_in_task(task: Task, labels: Collection[str]) -> dict[str, str]:
    """The name to store spans under, for each of the list's labels that the task has in any case.

    That may be a former name, so that renaming a label or undoing a merge needs no new detection.
    """
    if not task.labels:
        return dict.fromkeys(labels, "")
    names = [*task.former_labels, *task.labels]
    spellings = {name.casefold(): name for name in names}
    found = {label: label if label in names else spellings.get(label.casefold()) for label in labels}
    return {label: name for label, name in found.items() if name is not None}


def _check_labels(task: Task, source: Source, entries: list[gazetteer.Entry]) -> None:
    choices = ", ".join(task.labels)
    if task.labels and (bare := next((entry for entry in entries if not entry.label), None)):
        cause = f"this phrase has no label; give it one of {choices}, or choose a label for all such phrases"
        raise source.error(cause, bare.line)
    known = _labels_in_task(task, {entry.label for entry in entries})
    if skipped := [entry for entry in entries if entry.label not in known]:
        names = list(dict.fromkeys(f'"{entry.label:.50}"' for entry in skipped))
        listed = ", ".join(names[:_LABELS_SHOWN]) + ", …" * (len(names) > _LABELS_SHOWN)
        if not known:
            raise source.error(
                f"the task has none of its labels ({listed}); it has {choices}", skipped[0].line
            )
        size = amounts({"phrase": len(skipped)})
        source.notice(f"left out {size}, as the task has no label {listed}", skipped[0].line)


def _check_name(task: Task, name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"a gazetteer's name has 1 to {LONGEST_NAME} printable characters")
    if (
        name in _RESERVED_NAMES
        or task.detectors.filter(name=name).exclude(source=Detector.GAZETTEER).exists()
    ):
        raise InputError(f'"{name}" is the name of another detector; give the gazetteer a different one')


LOAD = jobs.JobType(
    "gazetteer", "Loading a gazetteer", _load, "detection", changes_votes=True, clean_up=_discard
)
