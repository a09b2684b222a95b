"""Parse a task's sentences and let its detectors vote on them, in jobs that any worker can take."""

import json
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

import detectors
from corpora import jobs, managing
from corpora.db import sql
from corpora.db.bulk import delete_at_once, pages, short_transaction
from corpora.events import SettingsChanged, VotesChanged, announce
from corpora.items.loading import sentence_of
from corpora.models import (
    Corpus,
    Detection,
    Detector,
    GazetteerEntries,
    Item,
    Job,
    Sentence,
    Superseded,
    Task,
)
from corpora.models.revisions import Layer
from detectors.detector import HIGH_RECALL
from detectors.gazetteer import Entry, Gazetteer
from spans import InputError, language
from spans.errors import Notices
from spans.formats.jsonl import parse_to_record
from spans.span import scored_to_rows

ITEMS_A_JOB = 2000
_ITEMS_A_COMMIT = 200
_CHANGED = "Starting again, as the task has changed"

_Runnable = detectors.Detector | Gazetteer
# A detector's id, and for a gazetteer when its list was uploaded and what that is fitted to, as JSON.
_Version = tuple[int, datetime | None, str]


@dataclass
class PendingItems:
    """The items that lack a parse or a detection, as one range of ids for each job: first, last and count."""

    ranges: list[tuple[int, int, int]] = field(default_factory=list)

    def add(self, item_id: int) -> None:
        is_full = not self.ranges or self.ranges[-1][2] == ITEMS_A_JOB
        first, _, size = (item_id, 0, 0) if is_full else self.ranges.pop()
        self.ranges.append((first, item_id, size + 1))

    def store_jobs(self, task: Task, group: str) -> None:
        """This wakes no worker."""
        Job.objects.bulk_create(
            Job(kind=DETECT.name, task=task, group=group, total=size, arguments={"items": [first, last]})
            for first, last, size in self.ranges
        )


def queue_pending(task: Task) -> str:
    """Queue the items that lack a parse or a detection, and return the jobs' group."""
    pending, group = PendingItems(), uuid.uuid4().hex
    for item_id in _pending(task).order_by("pk").values_list("pk", flat=True).iterator():
        pending.add(item_id)
    pending.store_jobs(task, group)
    jobs.start_group(group)
    return group


def suitable_shipped(task: Task) -> list[str]:
    """The shipped detectors know nested English noun phrases. On other tasks their votes are noise."""
    suit_it = task.corpus.language == "en" and task.seeks_noun_phrases and task.overlap != Task.Overlap.FLAT
    return list(detectors.SHIPPED) if suit_it else []


def shipped_of(task: Task) -> list[str]:
    return list(task.detectors.filter(source="").order_by("pk").values_list("name", flat=True))


def add_shipped(task: Task, names: list[str]) -> None:
    """The first becomes the best detector, unless one that was trained here is. The caller queues them."""
    for name in names:  # An imported detector of the same name is taken to be the shipped one.
        task.detectors.update_or_create(name=name, defaults={"kind": name, "source": ""})
    if names and not task.detectors.filter(name=task.best_detector).exclude(folder="").exists():
        managing.change_settings(task, best_detector=names[0])


def add_imported(task: Task, names: Sequence[str]) -> None:
    """List the detectors that an import names. The first becomes the best one, if the task has none."""
    rows = (Detector(task=task, name=name, source=Detector.IMPORTED) for name in names)
    Detector.objects.bulk_create(rows, ignore_conflicts=True)
    if names:
        offer_as_best(task, names[0])


def offer_as_best(task: Task, name: str) -> None:
    """Make it the best detector, if the task has none."""
    if not task.best_detector:
        managing.change_settings(task, best_detector=name)


def remove_shipped(task: Task) -> None:
    """Delete the shipped detectors and their votes. The caller holds `editing.exclusive_edit`."""
    if names := shipped_of(task):
        remove(task, names)


def remove(task: Task, names: Collection[str]) -> None:
    """Delete detectors and their output. The caller holds `editing.exclusive_edit`."""
    task.detectors.filter(name__in=names).delete()
    delete_output(task, names)
    forget_absent(task)


def delete_output(task: Task, names: Collection[str]) -> None:
    """That includes what undoing an import would bring back. The caller holds the lock on the corpus."""
    Superseded.objects.filter(item__task=task, layer=Layer.DETECTION, name__in=names).delete()
    if delete_at_once(Detection.objects.filter(item__task=task, detector__in=names)):
        announce(SettingsChanged(task, frozenset({"detectors"})))


def forget_absent(task: Task) -> None:
    """Drop the imported detectors with no output left, and replace a best one or opponent that is gone."""
    output = Detection.objects.filter(item__in=Item.objects.live().filter(task=task))
    task.detectors.filter(
        ~Exists(output.filter(detector=OuterRef("name"))), source=Detector.IMPORTED
    ).delete()
    names = set(task.detectors.values_list("name", flat=True))
    if task.best_detector and task.best_detector not in names:
        added = task.detectors.filter(
            source__in=[Detector.GAZETTEER, Detector.LLM]
        )  # They may have no output yet.
        best = (
            output.values_list("detector", flat=True).first() or added.values_list("name", flat=True).first()
        )
        managing.change_settings(task, best_detector=best or "")
    if task.opponent_detector and task.opponent_detector not in names:
        managing.change_settings(task, opponent_detector="")


def catch_up() -> None:
    """Queue the sentences that came in before a model for their language was installed."""
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=DETECT.name, state__in=Job.ACTIVE)
    for task in Task.objects.filter(~Exists(under_way), awaits_model=True).select_related("corpus"):
        if language.installed_model(task.corpus.language):
            with transaction.atomic():
                Task.objects.filter(pk=task.pk).update(awaits_model=False)
                queue_pending(task)


def _detect(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """Do whatever the job's items still lack, so that a second attempt resumes the first."""
    task, notices, models = job.its_task, Notices(), dict[str, _Runnable]()
    versions = _versions(task.detectors.running())
    for row in task.detectors.filter(name__in=versions).order_by("pk"):
        try:
            is_list = row.source == Detector.GAZETTEER
            models[row.name] = _load_gazetteer(*versions[row.name]) if is_list else load(row)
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
        _detect_page(task, page, models, versions)
        progress(done := done + len(page), job.total)
    return {"notices": list(notices.messages)}


def load(row: Detector) -> detectors.Detector:
    return _load(folder_of(row) if row.folder else row.name)


def folder_of(row: Detector) -> Path:
    return Path(settings.DETECTOR_FOLDER) / row.folder


_load = lru_cache(maxsize=4)(detectors.load)


@lru_cache(maxsize=2)
def _load_gazetteer(detector_id: int, uploaded: datetime, fitted_to: str) -> Gazetteer:
    stored = GazetteerEntries.objects.filter(gazetteer__detector=detector_id, gazetteer__created_at=uploaded)
    if (rows := stored.values_list("rows", flat=True).first()) is None:
        raise jobs.Postponed(_CHANGED)
    fit = json.loads(fitted_to)
    labels, entries = fit["labels"], (Entry(*row) for row in rows)
    used = [entry._replace(label=labels[entry.label]) for entry in entries if entry.label in labels]
    return Gazetteer(used, fit["language"], fit["overlap"])


def _versions(rows: QuerySet[Detector]) -> dict[str, _Version]:
    columns = rows.values_list("name", "pk", "gazetteer__created_at", "gazetteer__fitted_to")
    return {name: (pk, uploaded, json.dumps(fit, sort_keys=True)) for name, pk, uploaded, fit in columns}


def _pending(task: Task) -> QuerySet[Item]:
    lacking = Q(sentence__parse__isnull=True)
    for name in task.detectors.running().values_list("name", flat=True):
        lacking |= ~Q(Exists(Detection.objects.filter(item=OuterRef("pk"), detector=name)))
    return Item.objects.live().filter(lacking, task=task)


def _detect_page(
    task: Task, page: list[Item], models: Mapping[str, _Runnable], versions: Mapping[str, _Version]
) -> None:
    code = task.corpus.language
    sentences = {item.pk: sentence_of(item) for item in page}
    made = set(Detection.objects.filter(item__in=page).values_list("item", "detector"))
    detections: list[Detection] = []
    for name, model in models.items():
        # One that was trained before the language changed parses in its own, which must not be stored.
        given = sentences
        if model.language != code:
            given = {pk: replace(sentence, parse=None) for pk, sentence in sentences.items()}
        needs_parse = (model if isinstance(model, Gazetteer) else detectors.KINDS[model.kind]).needs_parse
        lacks_parser = needs_parse and not language.installed_model(model.language)
        undetected = {
            pk: sentence
            for pk, sentence in given.items()
            if (pk, name) not in made and (sentence.parse or not lacks_parser)
        }
        # Less likely spans are kept too, as aggregation reads the scores and the opponent may use them.
        for (pk, sentence), found in zip(
            undetected.items(), model.detect(undetected.values(), HIGH_RECALL), strict=True
        ):
            votes = isinstance(model, Gazetteer) or sentence not in model.trained_on
            detections.append(Detection(item_id=pk, detector=name, spans=scored_to_rows(found), votes=votes))

    parsed = [
        Sentence(pk=item.sentence_id, parse=parse_to_record(sentence.parse))
        for item, sentence in zip(page, language.with_parses(sentences.values(), code), strict=True)
        if item.sentence.parse is None and sentence.parse
    ]
    with short_transaction():
        _postpone_if_changed(task, versions)
        Sentence.objects.bulk_update(parsed, ["parse"])
        Detection.objects.bulk_create(detections, ignore_conflicts=True)
        voters = task.detectors.filter(
            name__in={each.detector for each in detections}, mode=Detector.Mode.VOTE
        )
        if parsed or voters.exists():  # Aggregation reads the parses too.
            announce(VotesChanged(task, Item.objects.filter(pk__in=sentences)))


def _postpone_if_changed(task: Task, versions: Mapping[str, _Version]) -> None:
    """Begin the job again if the language has changed, or a detector has gone or been replaced, meanwhile."""
    sql.lock(Corpus, task.corpus_id)
    has_language = Corpus.objects.filter(pk=task.corpus_id, language=task.corpus.language).exists()
    if not has_language or _versions(task.detectors.filter(name__in=versions)) != versions:
        raise jobs.Postponed(_CHANGED)


def _await_model(task: Task, notice: str, notices: Notices) -> None:
    Task.objects.filter(pk=task.pk).update(awaits_model=True)
    notices.add(notice)


DETECT = jobs.JobType("detect", "Parsing and finding mentions", _detect, "detection", changes_votes=True)
