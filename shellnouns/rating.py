"""Experts rate a sample of the crowd's answers (section 7 of the paper)."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from django.db import transaction

from corpora.models import Task
from shellnouns import answers, questions, results
from shellnouns.models import Judge, Rating, Sampled

GRADES = Rating.Grade.values
ACCEPTABLE = (Rating.Grade.PERFECTLY, Rating.Grade.REASONABLY)
# The paper's borderline, medium and high. Its last two bands are one stratum.
_HIGHEST_STRATUM = 3


def draw(task: Task, run_id: int | None, each_noun: int, chance: random.Random) -> int:
    """Add until each noun has so many, spread evenly over the strata. Returns how many are new."""
    with transaction.atomic():
        questions.lock(task)
        before = Sampled.objects.filter(anaphor__task=task).values_list("anaphor__noun", "confidence")
        taken = Counter((noun, _stratum(confidence)) for noun, confidence in before)
        pools: dict[str, dict[int, list[Sampled]]] = defaultdict(lambda: defaultdict(list))
        for result in results.load(task, run_id, task.anaphors.filter(dropped="", sampled=None)):
            if (place := result.antecedent()) and not result.anaphor.tests_players:
                row = Sampled(anaphor=result.anaphor, antecedent=place, confidence=result.confidence)
                pools[result.anaphor.noun][_stratum(result.confidence)].append(row)
        new = []
        for noun, strata in pools.items():
            for _ in range(each_noun - sum(count for (name, _), count in taken.items() if name == noun)):
                if left := [stratum for stratum in sorted(strata) if strata[stratum]]:
                    _, _, stratum = min((taken[noun, each], chance.random(), each) for each in left)
                    new.append(strata[stratum].pop(chance.randrange(len(strata[stratum]))))
                    taken[noun, stratum] += 1
        return len(Sampled.objects.bulk_create(new))


def next_for(judge: Judge) -> Sampled | None:
    """Each judge has an order of their own, which tells nothing of noun or confidence."""
    left = Sampled.objects.filter(anaphor__task=judge.task_id).exclude(ratings__judge=judge)
    ids = left.values_list("pk", flat=True)
    first = min(ids, key=lambda pk: random.Random(f"{judge.token} {pk}").random(), default=0)
    return left.filter(pk=first).select_related("anaphor__sentence").first()


def comparison(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """The paper's Table 5, from the two grades of each answer. The first judge's are the rows."""
    counts = Counter(pairs)
    matrix = [[counts[row, column] for column in GRADES] for row in GRADES]
    return {
        "rows": [
            {"grade": grade, "counts": row, "total": sum(row)}
            for grade, row in zip(GRADES, matrix, strict=True)
        ],
        "column_totals": list(map(sum, zip(*matrix, strict=True))),
        "total": counts.total(),
        "acceptable": sum(counts[row, column] for row in ACCEPTABLE for column in ACCEPTABLE),
    }


def comparisons(task: Task) -> list[dict[str, Any]]:
    """For each two judges, on the answers that both have rated."""
    grades = {
        judge.name: dict(judge.ratings.values_list("sampled", "grade"))
        for judge in task.judges.order_by("pk")
    }
    return [
        {"judges": [a, b]} | comparison((grades[a][pk], grades[b][pk]) for pk in shared)
        for a, b in combinations(grades, 2)
        if (shared := grades[a].keys() & grades[b].keys())
    ]


def _stratum(confidence: float) -> int:
    return min(answers.band_of(confidence), _HIGHEST_STRATUM)
