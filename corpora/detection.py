"""Parse a task's sentences and let its detectors vote on them, in batches that any worker can take."""

import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

import detectors
from corpora import jobs, totals
from corpora.bulk import pages, short_transaction
from corpora.loading import sentence_of
from corpora.models import Detection, Detector, Item, Job, Sentence, Task
from detectors.detector import HIGH_RECALL
from spans import InputError, language
from spans.errors import Notices
from spans.formats.jsonl import parse_to_record
from spans.span import scored_to_rows

ITEMS_A_JOB = 2000
_ITEMS_A_COMMIT = 200


@dataclass
class Batches:
    """Items that lack a parse or a detection, as runs of ids: the first, the last and how many."""

    runs: list[tuple[int, int, int]] = field(default_factory=list)

    def add(self, item_id: int) -> None:
        is_full = not self.runs or self.runs[-1][2] == ITEMS_A_JOB
        first, _, size = (item_id, 0, 0) if is_full else self.runs.pop()
        self.runs.append((first, item_id, size + 1))


def plan(task: Task, batches: Batches | None = None) -> str:
    """Make a job for each batch, and return their group. It wakes no worker."""
    if batches is None:
        batches = Batches()
        for item_id in _pending(task).order_by("pk").values_list("pk", flat=True).iterator():
            batches.add(item_id)
    group = uuid.uuid4().hex
    Job.objects.bulk_create(
        Job(kind=Job.Kind.DETECT, task=task, group=group, total=size, arguments={"items": [first, last]})
        for first, last, size in batches.runs
    )
    return group


def start(group: str) -> None:
    for kind, count in Job.objects.filter(group=group).values_list("kind").annotate(Count("pk")):
        jobs.wake_workers(kind, count)


def catch_up() -> None:
    """Queue the sentences that came in before a model for their language was installed."""
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=Job.Kind.DETECT, state__in=jobs.ACTIVE)
    for task in Task.objects.filter(~Exists(under_way), awaits_model=True).select_related("corpus"):
        if language.installed_model(task.corpus.language):
            Task.objects.filter(pk=task.pk).update(awaits_model=False)
            start(plan(task))


def detect(task: Task, job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """Do whatever the job's items still lack, so that a second attempt resumes the first."""
    notices, models = Notices(), {}
    for row in task.detectors.filter(active=True).order_by("pk"):
        try:
            models[row.name] = load(row)
        except InputError as error:
            if row.folder:
                raise
            _await_model(task, f"the detector {row.name} cannot run yet: {error}", notices)

    pending = _pending(task).filter(pk__range=job.arguments["items"])
    code = task.corpus.language
    if not language.installed_model(code):
        if code != language.UNKNOWN and pending.filter(sentence__parse__isnull=True).exists():
            _await_model(
                task, f"sentences are left without a parse: {language.how_to_install(code)}", notices
            )
        pending = pending if models else pending.none()
    done = job.total - pending.count()
    for page in pages(pending.select_related("sentence__document"), _ITEMS_A_COMMIT):
        _detect_page(task, page, models)
        progress(done := done + len(page), job.total)
    return {"notices": list(notices.messages)}


def load(row: Detector) -> detectors.Detector:
    return _load(folder_of(row) if row.folder else row.name)


def folder_of(row: Detector) -> Path:
    return Path(settings.DETECTOR_FOLDER) / row.folder


_load = lru_cache(maxsize=4)(detectors.load)


def _pending(task: Task) -> QuerySet[Item]:
    lacking = Q(sentence__parse__isnull=True)
    for name in task.detectors.filter(active=True).values_list("name", flat=True):
        lacking |= ~Q(Exists(Detection.objects.filter(item=OuterRef("pk"), detector=name)))
    return Item.objects.live().filter(lacking, task=task)


def _detect_page(task: Task, page: list[Item], models: dict[str, detectors.Detector]) -> None:
    code = task.corpus.language
    can_parse = language.installed_model(code) is not None
    sentences = {item.pk: sentence_of(item) for item in page}
    made = set(Detection.objects.filter(item__in=page).values_list("item", "detector"))
    detections: list[Detection] = []
    for name, model in models.items():
        undetected = {
            pk: sentence
            for pk, sentence in sentences.items()
            if (pk, name) not in made and (model.kind != "dep" or can_parse or sentence.parse)
        }
        # The likely spans too are kept: aggregation reads the scores, and a task may play against them.
        for (pk, sentence), found in zip(
            undetected.items(), model.detect(undetected.values(), HIGH_RECALL), strict=True
        ):
            votes = sentence not in model.trained_on
            detections.append(Detection(item_id=pk, detector=name, spans=scored_to_rows(found), votes=votes))

    parsed = [
        Sentence(pk=item.sentence_id, parse=parse_to_record(sentence.parse))
        for item, sentence in zip(page, language.with_parses(sentences.values(), code), strict=True)
        if item.sentence.parse is None and sentence.parse
    ]
    with short_transaction():
        Sentence.objects.bulk_update(parsed, ["parse"])
        Detection.objects.bulk_create(detections, ignore_conflicts=True)
        if (parsed or detections) and any(item.judged for item in page):
            totals.add(task, votes=True)


def _await_model(task: Task, notice: str, notices: Notices) -> None:
    Task.objects.filter(pk=task.pk).update(awaits_model=True)
    notices.add(notice)
