"""Compare the workbench's assisted judgements with its unassisted ones, for the dashboard."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from corpora.items.loading import LoadedItem, as_played
from corpora.models import Judgement, Task
from spans import Span, scoring

_Pairs = list[tuple[list[Span], list[Span]]]


@dataclass
class _Work:
    seconds: list[float] = field(default_factory=list)
    marks: int = 0
    unchanged: int = 0
    with_answer: _Pairs = field(default_factory=list)
    with_others: _Pairs = field(default_factory=list)

    def summary(self) -> dict[str, Any] | None:
        if not (count := len(self.seconds)):
            return None
        scored = {"known": self.with_answer, "others": self.with_others}
        return {
            "judgements": count,
            "seconds": median(self.seconds),
            "marks": self.marks / count,
            "unchanged": self.unchanged / count,
        } | {
            name: {"f1": scoring.score(pairs).f1, "count": len(pairs)}
            for name, pairs in scored.items()
            if pairs
        }


class Comparison:
    """Both are scored against known answers, and against other people's unassisted judgements."""

    def __init__(self, task: Task) -> None:
        timed = Judgement.objects.current(task).filter(seconds__isnull=False)
        self._task, self._seconds = task, dict(timed.values_list("pk", "seconds"))
        self._work = {"assisted": _Work(), "unassisted": _Work()}

    def add(self, item: LoadedItem) -> None:
        given, assisted = item.sentence.annotations, item.sentence.assisted
        for name, pk in item.judgement_ids.items():
            if (seconds := self._seconds.get(pk)) is None:
                continue
            work, marks = self._work["assisted" if name in assisted else "unassisted"], given[name]
            work.seconds.append(seconds)
            work.marks += len(marks)
            work.unchanged += name in assisted and assisted[name].spans == marks
            if item.known_answer is not None:
                work.with_answer.append((marks, as_played(self._task, item.known_answer)))
            work.with_others += [(marks, given[other]) for other in given if other not in (name, *assisted)]

    def summary(self) -> list[dict[str, Any] | None]:
        """The assisted work and then the unassisted, or nothing if the workbench has not been used."""
        return [work.summary() for work in self._work.values()] if self._seconds else []
