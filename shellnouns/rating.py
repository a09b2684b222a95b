"""Experts rate a sample of the crowd's answers (section 7 of the paper)."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from corpora.models import Task
from corpora.models.tasks import new_key
from shellnouns import answers, questions, results
from shellnouns.models import Judge, Rating, Sampled
from spans import InputError

GRADES = Rating.Grade.values
ACCEPTABLE = (Rating.Grade.PERFECTLY, Rating.Grade.REASONABLY)
# The paper's borderline, medium and high. Its last two bands are one stratum.
_HIGHEST_STRATUM = 3


def draw(task: Task, run_id: int | None, each_noun: int, rng: random.Random) -> int:
    """Sample answers until each noun has so many, evenly by confidence. Returns how many are new."""
    with transaction.atomic():
        questions.lock(task)
        before = Sampled.objects.of(task).values_list("anaphor__noun", "confidence")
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
                    _, _, stratum = min((taken[noun, each], rng.random(), each) for each in left)
                    new.append(strata[stratum].pop(rng.randrange(len(strata[stratum]))))
                    taken[noun, stratum] += 1
        return len(Sampled.objects.bulk_create(new))


def add_judge(task: Task, name: str) -> None:
    if task.judges.get_or_create(name=name)[0].is_removed:
        raise InputError(f"A removed judge is called {name}. Restore them, or choose another name.")


@transaction.atomic
def rename_judge(task: Task, judge: Judge, name: str) -> None:
    questions.lock(task)
    if task.judges.filter(name=name).exclude(pk=judge.pk).exists():
        raise InputError(f"Another judge is called {name}.")
    task.judges.filter(pk=judge.pk).update(name=name)


def replace_link(judge: Judge) -> None:
    Judge.objects.filter(pk=judge.pk).update(token=new_key())


def set_removed(judge: Judge, is_removed: bool) -> None:
    """A removed judge's link does not work. A restored judge gets a new one."""
    changing = Judge.objects.filter(pk=judge.pk).exclude(is_removed=is_removed)
    changing.update(is_removed=is_removed, token=new_key())


def ratings_by(judge: Judge) -> QuerySet[Rating]:
    return judge.ratings.filter(sampled__in=Sampled.objects.of(judge.task_id)).order_by("pk")


def rate(judge: Judge, sampled: Sampled, grade: str, own: list[int] | None) -> None:
    """`own` is the place that the judge would have chosen. A second click changes nothing."""
    Rating.objects.get_or_create(sampled=sampled, judge=judge, defaults={"grade": grade, "antecedent": own})


def undo(judge: Judge, rating_id: str) -> None:
    """Delete the judge's latest rating, if it has this id."""
    if (last := ratings_by(judge).last()) and str(last.pk) == rating_id:
        last.delete()


def next_for(judge: Judge) -> Sampled | None:
    """The judge's next answer to rate. Each has their own random order, which hides noun and confidence."""
    left = Sampled.objects.of(judge.task_id).exclude(ratings__judge=judge)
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
    """Compare each pair of judges, on the answers that both have rated."""
    grades = {
        judge.name: dict(ratings_by(judge).values_list("sampled", "grade"))
        for judge in task.judges.filter(is_removed=False).order_by("pk")
    }
    return [
        {"judges": [a, b]} | comparison((grades[a][pk], grades[b][pk]) for pk in shared)
        for a, b in combinations(grades, 2)
        if (shared := grades[a].keys() & grades[b].keys())
    ]


def _stratum(confidence: float) -> int:
    return min(answers.band_of(confidence), _HIGHEST_STRATUM)
