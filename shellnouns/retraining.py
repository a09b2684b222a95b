"""The job that trains a task's own ranker, on its texts and its settled answers. Gold only tests it."""

import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from corpora import jobs
from corpora.items.loading import stored_sentences, texts_of
from corpora.models import Job
from corpora.results import runs
from shellnouns import ranker, results, searching
from shellnouns.answers import WINDOW
from shellnouns.models import Scheme
from shellnouns.passages import Passage
from shellnouns.ranker import reading
from spans import Sentence

MOST_SENTENCES = 50_000


def _retrain(job: Job, progress: jobs.Progress) -> None:
    """The new ranker takes over, unless it offers the gold less often than the shipped one."""
    task = job.its_task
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
    uses_reader = Scheme.of(task).uses_reader
    reading.PRETRAINED.try_again()
    shipped = ranker.load(reader=reading.always if uses_reader else reading.never)
    trained = ranker.train(texts(), settled, start=shipped)
    record: dict[str, Any] = {**trained.learned_from, "gold": len(gold)}
    record |= {"shipped": _hits(shipped, gold), "new": _hits(trained, gold)}
    folder = uuid.uuid4().hex if record["new"]["offered"] >= record["shipped"]["offered"] else ""
    if folder:
        trained.save(Path(settings.DETECTOR_FOLDER, folder))
    searching.change_scheme(task, ranker_folder=folder, training=record)


def _hits(model: ranker.Ranker, cases: list[ranker.Case]) -> dict[str, int]:
    offered = first = 0
    for case, ranked in zip(cases, model.rank(cases), strict=True):
        assert case.antecedent is not None
        offered += any(map(case.is_answered_by, ranker.shown(ranked, case.antecedent.sentence)))
        first += case.is_answered_by(ranked[0])
    return {"offered": offered, "first": first}


TRAIN_RANKER = jobs.JobType("ranker", "Training the ranker", _retrain, queue="training")
