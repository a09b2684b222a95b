"""Compare the learner with a task's other detectors, to decide which of them is the best."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from corpora.db.bulk import id_list
from corpora.items.loading import as_played
from corpora.models import Detection, Detector, Task
from spans import Sentence, Span, scoring
from spans.span import ScoredSpans

FEWEST_COMPARED = 20
# It takes over only with a lead of so many points of F1, and then stays until it is behind.
LEAD = 1.0


def compare(
    task: Task, sentences: dict[int, Sentence], votes: dict[int, ScoredSpans], experts: Collection[str]
) -> dict[str, Any]:
    """Its F1 beside that of its strongest rival, as a `Detector.comparison`. Empty if it has no rival.

    Each is scored on sentences that it did not learn from, against what people alone made of them.
    """
    # Where a detector's spans were filled in, people's answers lean towards that detector.
    fair = [pk for pk in votes if sentences[pk].gold is not None or not sentences[pk].assisted]
    others = task.detectors.exclude(mode=Detector.Mode.OFF).exclude(source=Detector.LEARNER)
    theirs = Detection.objects.filter(item__in=id_list(fair), detector__in=others.values("name"), votes=True)
    found: dict[str, dict[int, list[Span]]] = defaultdict(dict)
    for item_id, name, rows in theirs.order_by("pk").values_list("item", "detector", "spans"):
        found[name][item_id] = as_played(task, [row for row in rows if row[3] >= 0.5])
    rivals = {name: spans for name, spans in found.items() if len(spans) >= FEWEST_COMPARED}
    answers = _by_people_alone(task, sentences, experts) if rivals else {}

    def f1(predicted: Iterable[Iterable[Span]], item_ids: Iterable[int]) -> float:
        return scoring.score(zip(predicted, (answers[pk] for pk in item_ids), strict=True)).f1

    comparisons: list[dict[str, Any]] = [
        {
            "rival": name,
            "sentences": len(spans),
            "against": "people",
            "present": f1(spans.values(), spans),
            "new": f1(([span for span, score in votes[pk].items() if score >= 0.5] for pk in spans), spans),
        }
        for name, spans in rivals.items()
    ]
    return min(comparisons, key=lambda each: each["new"] - each["present"], default={})


def is_best(task: Task, learner: Detector) -> bool:
    is_in_place = task.best_detector == learner.name
    if comparison := learner.comparison:
        return bool(comparison["new"] - comparison["present"] >= (0 if is_in_place else LEAD))
    # A best detector that could not be compared stays. The learner plays the sentences that it lacks.
    playing = task.detectors.exclude(mode=Detector.Mode.OFF)
    return is_in_place or not playing.filter(name=task.best_detector).exists()


def _by_people_alone(
    task: Task, sentences: dict[int, Sentence], experts: Collection[str]
) -> dict[int, list[Span]]:
    from aggregation import aggregate

    alone = [replace(each, detectors={}) for each in sentences.values()]
    silver = aggregate(alone, overlap=task.overlap, experts=experts).spans
    return {
        pk: list(spans) if each.gold is None else each.gold
        for (pk, each), spans in zip(sentences.items(), silver, strict=True)
    }
