"""Each anaphor's result in a run, with the votes behind it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from corpora.db.bulk import pages
from corpora.items.loading import LoadedItem
from corpora.kinds import Aggregated, Prediction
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
    """The result of one question. Without an `answer` it is a tie, or there is no vote yet."""

    question: Question
    answer: Span | None = None
    confidence: float | None = None
    is_complete: bool = False
    votes: list[Vote] = field(default_factory=list)
    left_out: list[Vote] = field(default_factory=list)

    @property
    def is_closed(self) -> bool:
        """Whether the question is no longer asked, as when stage one is no longer settled on its sentence."""
        return self.question.item.retired


@dataclass
class Result:
    anaphor: Anaphor
    outcomes: list[Outcome]  # Of its open questions, and of closed ones that have votes.

    @cached_property
    def stages(self) -> dict[int, Outcome]:
        """The open question of each stage."""
        return {each.question.stage: each for each in self.outcomes if not each.is_closed}

    def antecedent(self, least: float = answers.SETTLED_AT) -> list[int] | None:
        """The place that the crowd chose, once stage two is complete with at least this confidence."""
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


def aggregate(task: Task, loaded: Sequence[LoadedItem], unknown: float) -> Aggregated:
    """Each vote weighs as much as its player's trust, or `unknown` for a player who has had no check."""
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
        {name: {"trust": weight} for name, weight in trust.items()},
        [Prediction({answer: sure} if answer else {}, 1 - sure) for answer, sure in verdicts],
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
        asked = Question.objects.filter(Q(item__retired=False) | Q(item__judged__gt=0), anaphor__in=page)
        asked = asked.select_related("item__sentence").order_by("pk")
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
        by_anaphor: dict[int, list[Outcome]] = defaultdict(list)
        for outcome in outcomes.values():
            by_anaphor[outcome.question.anaphor_id].append(outcome)
        yield from (Result(anaphor, by_anaphor[anaphor.pk]) for anaphor in page)
