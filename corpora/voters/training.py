"""Train a detector on a task's gold or confident silver. It takes over only if it beats the present one."""

import shutil
import uuid
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, islice
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

import detectors
from corpora import jobs, managing
from corpora.items.loading import LoadedItem, as_played, item_pages
from corpora.models import Detection, Detector, Item, Job, Task
from corpora.models.items import Items
from corpora.results import runs
from corpora.voters import detection, modes
from corpora.voters.encoders import encoder_of
from spans import InputError, Sentence, Span, language, scoring
from spans.batches import batched

FEWEST_SENTENCES = 20
MOST_SENTENCES = 20_000
COUNTED = 3000  # From so many sentences, `compact` is as accurate as `quick`, and several times as fast.
# Silver counts as confident with this many judgements, and at most this many expected errors.
CONFIDENT_JUDGEMENTS, CONFIDENT_DOUBT = 2, 0.5
_PARTS = 7  # One in seven is held out, and another is dev.


@dataclass(frozen=True)
class Split:
    train: list[Sentence]
    dev: list[Sentence]
    held_out: dict[int, Sentence]  # By item.
    held_out_is_gold: bool


def material(task: Task, source: str, run_id: int | None) -> Items:
    """The items to learn from. Those with evaluation gold or check gold are never among them."""
    items = (
        Item.objects.live().filter(task=task).exclude(gold__isnull=False, role__in=["evaluation", "check"])
    )
    if source == Detector.Source.GOLD:
        return items.filter(Q(gold__isnull=False, role="training") | Q(status=Item.Status.ADJUDICATED))
    return items.filter(
        silver__run=run_id or 0, silver__judged__gte=CONFIDENT_JUDGEMENTS, silver__doubt__lte=CONFIDENT_DOUBT
    )


def count_examples(task: Task, source: str) -> int:
    """How many sentences there are to learn from, up to `COUNTED`."""
    return material(task, source, task.published_run_id)[:COUNTED].count()


def suitable_kind(task: Task, sentences: int) -> str:
    """If the task does not learn from its players, nobody has agreed to a download, so avoid one."""
    avoids_encoder = sentences >= COUNTED or not task.learns
    return "compact" if avoids_encoder and language.installed_model(task.corpus.language) else "quick"


def queue(task: Task, kind: str, source: str) -> Detector:
    """An empty `kind` means a suitable one."""
    with transaction.atomic():
        Task.objects.select_for_update(no_key=True).get(pk=task.pk)
        if TRAIN.of(task).filter(state__in=Job.ACTIVE).exists():
            raise InputError("a detector is already being trained for this task")
        _check_enough(sentences := count_examples(task, source), source)
        kind = kind or suitable_kind(task, sentences)
        names = (f"{kind}-{number}" for number in count(1))
        name = next(name for name in names if not task.detectors.filter(name=name).exists())
        job = TRAIN.enqueue(task)
        return task.detectors.create(name=name, kind=kind, source=source, job=job, mode=Detector.Mode.OFF)


def _train(job: Job, progress: jobs.Progress) -> None:
    task, row = job.its_task, Detector.objects.get(job=job)
    if row.folder:
        return  # An earlier attempt finished, but its worker died before it could mark the job as done.
    split, curve = _split(task, row.source), []

    def report(state: detectors.Report) -> None:
        progress(state.step, state.steps)
        if state.dev_f1 is not None:
            curve.append(round(state.dev_f1, 2))
            Detector.objects.filter(pk=row.pk).update(curve=curve)

    encoder = encoder_of(task) if row.kind == "quick" else None
    trained = detectors.train(
        row.kind, split.train, split.dev, language=task.corpus.language, encoder=encoder, report=report
    )
    row.folder, row.curve = uuid.uuid4().hex, curve or [trained.dev_f1]
    trained.save(detection.folder_of(row))
    try:
        task.refresh_from_db()
        row.comparison = _compare(task, detection.load(row), split)
        with transaction.atomic():
            row.save()
            if row.comparison["new"] > row.comparison["present"]:
                modes.set_mode(task, row.name, Detector.Mode.VOTE)
                managing.change_settings(task, best_detector=row.name)
    except BaseException:
        shutil.rmtree(detection.folder_of(row))
        raise


def _delete_untrained(job: Job) -> None:
    Detector.objects.filter(job=job, folder="").delete()


def _examples(
    task: Task, items: Items, answer_of: Callable[[LoadedItem], Any], run_id: int | None = None
) -> dict[int, Sentence]:
    """Sentences by item id, each with the chosen answer as its gold."""
    loaded = (each for page in item_pages(items, run_id) for each in page.values())
    return {
        each.item_id: replace(each.sentence, gold=as_played(task, answer_of(each)), spans=None)
        for each in islice(loaded, MOST_SENTENCES)
    }


def _split(task: Task, source: str) -> Split:
    run_id = runs.pin_published(task, timezone.now()) if source == Detector.Source.SILVER else None
    answer_of = attrgetter("sentence.spans" if run_id else "known_answer")
    learnable = _examples(task, material(task, source, run_id), answer_of, run_id)
    _check_enough(len(learnable), source)
    evaluation = Item.objects.live().filter(task=task, gold__isnull=False, role="evaluation")
    held_out = _examples(task, evaluation, attrgetter("sentence.gold"))
    has_gold = len(held_out) >= FEWEST_SENTENCES

    # Order by a hash of the text, so that a sentence and its copies fall in the same part every time.
    order = sorted(learnable, key=lambda pk: zlib.crc32(" ".join(learnable[pk].tokens).encode()))
    share = len(order) // _PARTS
    if not has_gold:
        held_out, order = {pk: learnable[pk] for pk in order[:share]}, order[share:]
    sentences = [learnable[pk] for pk in order]
    return Split(sentences[share:], sentences[:share], held_out, has_gold or source == Detector.Source.GOLD)


def _compare(task: Task, new: detectors.Detector, split: Split) -> dict[str, Any]:
    """The F1 of the new and the best detector, on held-out sentences that neither was trained on."""
    present: dict[int, list[Span]] = {}
    votes = Detection.objects.filter(detector=task.best_detector, votes=True)
    for chunk in batched(split.held_out):
        for item_id, rows in votes.filter(item__in=chunk).values_list("item", "spans"):
            present[item_id] = as_played(task, [row for row in rows if row[3] >= 0.5])
    # The learner has seen only the sentences that were judged or about to be dealt.
    if learner := task.detectors.filter(name=task.best_detector, source=Detector.LEARNER).first():
        model = detection.load(learner)
        unseen = {
            pk: s for pk, s in split.held_out.items() if pk not in present and s not in model.trained_on
        }
        present |= {
            pk: as_played(task, spans)
            for pk, spans in zip(unseen, model.detect(unseen.values()), strict=True)
        }
    has_rival = Item.objects.live().filter(task=task, detections__detector=task.best_detector).exists()
    fair = {
        pk: sentence
        for pk, sentence in split.held_out.items()
        if sentence not in new.trained_on and (pk in present or not has_rival)
    }
    gold = [sentence.gold or [] for sentence in fair.values()]
    return {
        "rival": task.best_detector if has_rival else "",
        "sentences": len(fair),
        "against": "gold" if split.held_out_is_gold else "silver",
        "present": scoring.score(zip((present.get(pk, []) for pk in fair), gold, strict=True)).f1,
        "new": scoring.score(zip(new.detect(fair.values()), gold, strict=True)).f1,
    }


def _check_enough(sentences: int, source: str) -> None:
    if sentences < FEWEST_SENTENCES:
        what, remedy = (
            ("training gold", 'make more under Adjudicate, or import gold with the role "training"')
            if source == Detector.Source.GOLD
            else ("confident silver", "more people need to play")
        )
        raise InputError(
            f"training takes {FEWEST_SENTENCES} sentences with {what}, and there are {sentences}; {remedy}"
        )


TRAIN = jobs.JobType("train", "Training", _train, queue="training", clean_up=_delete_untrained)
