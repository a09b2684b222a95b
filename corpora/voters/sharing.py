"""Take a trained detector out of the site: as a file, or as its predictions for the unjudged sentences."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any
from zipfile import ZipFile

from corpora import jobs
from corpora.items.loading import as_played, item_pages, relabelled_scores
from corpora.models import Detector, Item, Job, Task
from corpora.results import exports
from corpora.voters import detection
from spans import InputError, Sentence, formats
from spans.batches import batched

_SENTENCES_A_STEP = 100


def trained(task: Task, name: str = "") -> Detector:
    """The detector of that name among those trained here. Without a name: the best, or else the newest."""
    rows = {
        row.name: row
        for row in task.detectors.filter(source__in=Detector.TRAINED).order_by("pk")
        if row.folder
    }
    if not rows:
        raise InputError("no detector has been trained for this task yet")
    if name and name not in rows:
        raise InputError(f"the task has no trained detector {name!r}; it has {', '.join(rows)}")
    return rows.get(name or task.best_detector) or [*rows.values()][-1]


def write_archive(row: Detector, file: IO[bytes]) -> None:
    """A zip of one folder, which `tileattack detect --model` reads once it is unpacked."""
    try:
        contents = {path.name: path.read_bytes() for path in sorted(detection.folder_of(row).iterdir())}
    except FileNotFoundError:
        raise InputError(
            f"the files of {row.name} are missing or have just been replaced; try again"
        ) from None
    with ZipFile(file, "w") as archive:
        for name, content in contents.items():
            archive.writestr(f"{row.task.slug}-{row.name}/{name}", content)


def predictions(task: Task, row: Detector, progress: jobs.Progress) -> Iterator[bytes]:
    """Native JSON Lines of the sentences that nobody has judged or answered. Each line has `predicted_by`."""
    model = detection.load(row)
    unjudged = Item.objects.in_play().filter(task=task, judged=0).exclude(gold__isnull=False, role="training")

    def sentences() -> Iterator[Sentence]:
        done, total = 0, unjudged.count()
        for some in batched(
            (each.sentence for page in item_pages(unjudged) for each in page.values()), _SENTENCES_A_STEP
        ):
            progress(done, max(done, total))
            # A detector may parse its copies, in a language that the task no longer has.
            for sentence, found in zip(some, model.detect(map(replace, some)), strict=True):
                yield replace(
                    sentence,
                    spans=relabelled_scores(found, task.played_label),
                    gold=sentence.gold and as_played(task, sentence.gold),
                    extra=sentence.extra | {"predicted_by": row.name},
                )
            done += len(some)

    return formats.write(sentences(), "jsonl")


def queue_predictions(task: Task, row: Detector, user_id: int | None) -> Job:
    """Asking again while the file is being written gives the same job."""
    under_way = PREDICTIONS.of(task).filter(state__in=Job.ACTIVE, arguments__detector=row.name).first()
    return under_way or PREDICTIONS.enqueue(task, user_id=user_id, detector=row.name)


def _write_predictions(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    task = job.its_task
    row = trained(task, job.arguments["detector"])
    size = exports.store_file(job, predictions(task, row, progress))
    return {"name": f"{task.slug}-predicted-by-{row.name}.jsonl", "size": size}


PREDICTIONS = jobs.JobType(
    "predictions", "Writing predictions", _write_predictions, "detection", read_only=True
)
