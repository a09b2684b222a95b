"""What a player's profile shows of their past: their ranks, their rounds, and what their marks changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from corpora.items.loading import as_played, relabelled, sentence_of
from corpora.models import Detection, Item, Judgement, Player, Silver, Task
from game.models import Seat, Standing
from game.rules import Outcome
from game.scores import leaderboard
from spans.span import Span, spans_from_rows

JUDGEMENTS_READ = 200
_RANKS_SHOWN = 10
_EXAMPLES_SHOWN = 3


class Rank(NamedTuple):
    task: Task
    rank: int
    players: int
    points: int


class PastRound(NamedTuple):
    seat: Seat
    sentence: str
    marks: list[tuple[str, str, bool]]  # The words, the label, and whether it was matched or confirmed.

    @property
    def is_waiting(self) -> bool:
        """Whether it had no opponent, and has no consensus yet."""
        return self.seat.outcome == Outcome.DRAW and self.seat.accuracy is None


class Example(NamedTuple):
    was_added: bool
    phrase: str
    sentence: str


@dataclass
class Changes:
    """Where the corpus now sides with a player, over their latest judgements."""

    sentences: int = 0
    kept: int = 0  # Their marks that are in the corpus.
    added: int = 0  # Those of them that the detector did not find.
    dropped: int = 0  # The detector's spans that they left out, and so does the corpus.
    examples: list[Example] = field(default_factory=list)
    has_detector: bool = False  # Whether a detector has read any of those sentences.
    waiting: int = 0  # Further sentences, on which nobody else has had a say yet.


def ranks(player: Player) -> list[Rank]:
    """On the all-time boards where the player has most points."""
    own = Standing.objects.filter(player=player, period=leaderboard.ALL_TIME, task__deleted_at=None)
    return [
        Rank(each.task, line.rank, leaderboard.size(each.task), each.points)
        for each in own.select_related("task").order_by("-points", "pk")[:_RANKS_SHOWN]
        if (line := leaderboard.line_of(each.task, player))
    ]


def past_seats(player: Player) -> QuerySet[Seat]:
    """The latest first. A skip is listed only if it cost points."""
    seats = Seat.objects.filter(player=player, finished_at__isnull=False)
    shown = seats.exclude(outcome=Outcome.SKIPPED, points=0).exclude(item__status=Item.Status.REMOVED)
    return shown.select_related("task", "round", "item__sentence__document").order_by("-finished_at", "-pk")


def past_rounds(seats: Iterable[Seat]) -> list[PastRound]:
    def past(seat: Seat) -> PastRound:
        sentence = sentence_of(seat.item)
        marks, right = (
            relabelled(seat.task, spans_from_rows(rows))
            for rows in (seat.marks, [*seat.opposing, *seat.confirmed])
        )
        return PastRound(seat, sentence.text, [(sentence.text_of(m), m.label, m in right) for m in marks])

    return list(map(past, seats))


def changes(player: Player, kind: str) -> Changes:
    """Compare the player's judgements with the corpus (a decision, or else silver) and the best detector.

    Silver from one judgement only repeats it, so that sentence waits, unless the task wants no second one.
    """
    counted = Judgement.objects.filter(Judgement.COUNTED, player=player, item__task__kind=kind)
    current = counted.exclude(item__status__in=Item.GONE).select_related("item__decision")
    judgements = list(current.order_by("-created_at", "-pk")[:JUDGEMENTS_READ])
    item_ids = [each.item_id for each in judgements]
    tasks = Task.objects.in_bulk({each.item.task_id for each in judgements})
    published = Silver.objects.filter(item__in=item_ids, run=F("item__task__published_run"))
    agreed = published.filter(Q(judged__gte=2) | Q(item__task__judgements_wanted=1))
    silver = dict(agreed.values_list("item", "spans"))
    detections: dict[int, dict[str, list[Span]]] = {pk: {} for pk in item_ids}
    for found in Detection.objects.filter(item__in=item_ids).order_by("pk"):
        detections[found.item_id][found.detector] = [row for row in found.spans if row[3] >= 0.5]

    totals = Changes()
    for judgement in judgements:
        item, task = judgement.item, tasks[judgement.item.task_id]
        if (rows := item.decision.spans if item.decision else silver.get(item.pk)) is None:
            totals.waiting += 1
            continue
        by_name = detections[item.pk]
        best = by_name.get(task.best_detector, next(iter(by_name.values()), []))
        mine, corpus, detected = (set(as_played(task, each)) for each in (judgement.spans, rows, best))
        added, dropped = (mine & corpus) - detected, detected - mine - corpus
        totals.sentences += 1
        totals.has_detector |= bool(by_name)
        totals.kept += len(mine & corpus)
        totals.added += len(added)
        totals.dropped += len(dropped)
        if (added or dropped) and len(totals.examples) < _EXAMPLES_SHOWN:
            sentence = sentence_of(item)
            phrase = sentence.text_of(min(added or dropped))
            totals.examples.append(Example(bool(added), phrase, sentence.text))
    return totals
