"""The job that trains a task's own ranker, on its texts and its settled answers. Gold only tests it."""

import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from corpora import jobs, runs
from corpora.loading import stored_sentences, texts_of
from corpora.models import Job, Task
from shellnouns import questions, ranker, results
from shellnouns.answers import WINDOW
from shellnouns.models import Scheme
from shellnouns.passages import Passage
from shellnouns.ranker import reading
from spans import Sentence

MOST_SENTENCES = 50_000


def retrain(task: Task, job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """It takes over unless it offers the gold less often than the shipped one."""
    total = stored_sentences(task)[:MOST_SENTENCES].count()

    def texts() -> Iterator[Sentence]:
        for done, (_, sentence) in enumerate(islice(texts_of(stored_sentences(task)), total)):
            progress(done, total)
            yield sentence

    settled, gold = list[ranker.Case](), list[ranker.Case]()
    for result in results.load(task, runs.pin_published(task, timezone.now())):
        known = result.anaphor.gold
        if (place := known or result.antecedent()) and place[0] in WINDOW:
            case = Passage.around(result.anaphor, -WINDOW.start).as_case(place)
            (gold if known else settled).append(case)
    uses_reader = Scheme.objects.get_or_create(task=task)[0].uses_reader
    shipped = ranker.load(reader=reading.always if uses_reader else reading.never)
    trained = ranker.train(texts(), settled, start=shipped)
    record: dict[str, Any] = {**trained.learned_from, "gold": len(gold)}
    record |= {"shipped": _hits(shipped, gold), "new": _hits(trained, gold)}
    folder = uuid.uuid4().hex if record["new"]["offered"] >= record["shipped"]["offered"] else ""
    if folder:
        trained.save(Path(settings.DETECTOR_FOLDER, folder))
    use(task, folder, record)
    return {}


def use(task: Task, folder: str, record: dict[str, Any]) -> None:
    """An empty folder is the shipped ranker. Questions that nobody has answered get its candidates."""
    with transaction.atomic():
        questions.lock(task)
        Scheme.objects.filter(task=task).update(ranker_folder=folder, training=record)
        jobs.enqueue(Job.Kind.FIND, task)


def _hits(model: ranker.Ranker, cases: list[ranker.Case]) -> dict[str, int]:
    offered = first = 0
    for case, ranked in zip(cases, model.rank(cases), strict=True):
        assert case.antecedent is not None
        offered += any(map(case.is_answered_by, ranker.shown(ranked, case.antecedent.sentence)))
        first += case.is_answered_by(ranked[0])
    return {"offered": offered, "first": first}
