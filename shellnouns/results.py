"""What a run made of each anaphor, with the votes behind it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from corpora.bulk import pages
from corpora.kinds import Aggregated
from corpora.loading import LoadedItem
from corpora.models import Judgement, Run, Silver, Task
from shellnouns import answers
from shellnouns.models import Anaphor, Question
from spans import Span

METHOD = "trust-weighted"


class Vote(NamedTuple):
    """`trust` is the weight that the run gave it, or `None` if the run did not know the player."""

    player_id: int
    annotator: str
    answer: Span
    trust: float | None


@dataclass
class Outcome:
    """One stage. Without an `answer` it is a tie, or there is no vote yet."""

    question: Question
    answer: Span | None = None
    confidence: float | None = None
    is_complete: bool = False
    votes: list[Vote] = field(default_factory=list)
    left_out: list[Vote] = field(default_factory=list)


@dataclass
class Result:
    anaphor: Anaphor
    stages: dict[int, Outcome]

    def antecedent(self, least: float = answers.SETTLED_AT) -> list[int] | None:
        """The crowd's place, once stage two has all its judgements and is this confident."""
        words = self.stages.get(Question.Stage.WORDS)
        if (
            words
            and words.is_complete
            and words.answer
            and not words.answer.label
            and self.confidence >= least
        ):
            return [words.question.offset, words.answer.start, words.answer.end]
        return None

    @property
    def confidence(self) -> float:
        words = self.stages.get(Question.Stage.WORDS)
        return (words and words.confidence) or 0


def aggregate(task: Task, loaded: Sequence[LoadedItem]) -> Aggregated:
    """Trust is accuracy on the checks. Someone who has had none yet counts as just trusted."""
    unknown = task.trust_bar or 0.5
    scores = {t.player.pseudonym: t.score for t in task.trusts.select_related("player").exclude(possible=0)}
    voters = sorted({name for each in loaded for name in each.sentence.annotations})
    trust = {name: round(score, 4) if (score := scores.get(name)) is not None else unknown for name in voters}
    verdicts = [
        answers.decide(
            sentence.tokens, ((marks[0], trust[name]) for name, marks in sentence.annotations.items())
        )
        for sentence in (each.sentence for each in loaded)
    ]
    return Aggregated(
        METHOD,
        {"settled_at": answers.SETTLED_AT, "trust_without_checks": unknown},
        {name: {"trust": weight} for name, weight in trust.items()},
        [{answer: confidence} if answer else {} for answer, confidence in verdicts],
        [1 - confidence for _, confidence in verdicts],
    )


def weights_of(run_id: int | None) -> dict[str, float]:
    stored = Run.objects.filter(pk=run_id or 0).values_list("annotators", flat=True).first() or {}
    return {name: record["trust"] for name, record in stored.items()}


def load(
    task: Task,
    run_id: int | None,
    among: QuerySet[Anaphor] | None = None,
    only: Container[int] | None = None,
    weights: dict[str, float] | None = None,
) -> Iterator[Result]:
    """The kept anaphors, in the order in which they were found. `only` holds the judgements to read."""
    weights = weights_of(run_id) if weights is None else weights
    for page in pages(
        (task.anaphors.filter(dropped="") if among is None else among).select_related("sentence")
    ):
        asked = Question.objects.filter(anaphor__in=page, item__retired=False).select_related(
            "item__sentence"
        )
        outcomes = {question.pk: Outcome(question) for question in asked}
        for silver in Silver.objects.filter(run=run_id or 0, item__in=outcomes):
            outcome = outcomes[silver.item_id]
            outcome.answer = Span(*silver.spans[0][:3]) if silver.spans else None
            outcome.confidence = round(1 - silver.doubt, 4)
            outcome.is_complete = silver.judged >= task.judgements_wanted
        judgements = Judgement.objects.filter(item__in=outcomes).order_by("pk")
        for pk, item, player, name, spans, left_out in judgements.values_list(
            "pk", "item", "player", "player__pseudonym", "spans", "left_out"
        ):
            vote = Vote(player, name, Span(*spans[0]), None if left_out else weights.get(name))
            if left_out or only is None or pk in only:
                (outcomes[item].left_out if left_out else outcomes[item].votes).append(vote)
        stages: dict[int, dict[int, Outcome]] = defaultdict(dict)
        for outcome in outcomes.values():
            stages[outcome.question.anaphor_id][outcome.question.stage] = outcome
        yield from (Result(anaphor, stages[anaphor.pk]) for anaphor in page)
