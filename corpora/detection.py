"""Parse a task's new sentences and let its detector vote on them."""

from typing import Any

from django.db.models import Exists, OuterRef, Q

import detectors
from corpora import jobs
from corpora.assignments import note_new_votes
from corpora.batches import pages, short_transaction
from corpora.loading import plain
from corpora.models import Detection, Item, Job, Sentence, Task
from spans import language
from spans.formats.jsonl import parse_to_record
from spans.span import scored_to_rows

_PAGE = 128


def detect(task: Task, progress: jobs.Progress) -> dict[str, Any]:
    """Do whatever is still missing, so that a second attempt resumes the first."""
    code = task.corpus.language
    detector = detectors.load(task.detector) if task.detector else None
    can_parse = language.installed_model(code) is not None
    unparsed = Q(sentence__parse__isnull=True)
    undetected = ~Exists(Detection.objects.filter(item=OuterRef("pk"), detector=task.detector))
    items = Item.objects.filter(task=task, live=True)
    pending = items.filter(unparsed | undetected if detector else unparsed)
    if not can_parse:
        pending = pending.exclude(unparsed)

    done, total = 0, pending.count()
    for page in pages(pending.select_related("sentence"), _PAGE):
        progress(done, total)
        sentences = list(language.with_parses((plain(item.sentence) for item in page), code))
        newly_parsed = [
            Sentence(pk=item.sentence_id, parse=parse_to_record(sentence.parse))
            for item, sentence in zip(page, sentences, strict=True)
            if item.sentence.parse is None and sentence.parse
        ]
        detections = [
            Detection(item=item, detector=task.detector, spans=scored_to_rows(found))
            for item, found in zip(page, detector.detect(sentences) if detector else (), strict=False)
        ]
        with short_transaction():
            Sentence.objects.bulk_update(newly_parsed, ["parse"])
            Detection.objects.bulk_create(detections, ignore_conflicts=True)
            if any(item.judged for item in page):
                note_new_votes(task)
        done += len(page)
    progress(done, total)

    notices = []
    if detector and not can_parse and (left := items.filter(unparsed).count()):
        notices.append(
            f"{left:,} sentences have no parse, so no detector plays them: {language.how_to_install(code)}"
        )
    return {"notices": notices}


def queue_unparsed() -> None:
    """Catch up on sentences that came in before a model for their language was installed."""
    unparsed = Item.objects.filter(task=OuterRef("pk"), live=True, sentence__parse__isnull=True)
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=Job.Kind.DETECT, state__in=jobs.ACTIVE)
    for task in Task.objects.filter(Exists(unparsed), ~Exists(under_way)).select_related("corpus"):
        if language.installed_model(task.corpus.language):
            jobs.enqueue(Job.Kind.DETECT, task)
