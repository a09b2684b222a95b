"""Turn rounds' provisional points into the leaderboard's, against gold or a consensus of the others.

A round is settled again each time its sentence is played, so its points follow what is known.
"""

from collections import defaultdict
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from aggregation import AnnotatorRates
from corpora import sql
from corpora.bulk import pages
from corpora.loading import as_played
from corpora.models import Detection, Item, Judgement, Run, Task
from game import leaderboard, rules
from game.consensus import Voter, consensus
from game.models import Seat, Unsettled
from game.table import rules_of
from spans.scoring import score
from spans.span import Span, scored_from_rows, spans_from_rows

_SETTLE = """
UPDATE game_seat SET settled_votes = %s, settled_points = %s, accuracy = %s, confirmed = %s,
    has_news = %s OR (has_news AND %s)
WHERE id = %s AND settled_votes = %s AND settled_points = %s
"""


def settle_due() -> None:
    """Safe to repeat, and to run in two workers at once."""
    rates_of = cache(_published_rates)
    for page in pages(Unsettled.objects.all()):
        # Items first: a judgement that comes later leaves a note of its own.
        due = Item.objects.filter(pk__in={row.item_id for row in page}).select_related("task", "decision")
        items = {item.pk: item for item in due}
        judgements = _grouped(
            Judgement.objects.filter(item__in=items, left_out=False),
            "item",
            "player",
            "player__pseudonym",
            "spans",
        )
        detections = _grouped(
            Detection.objects.filter(item__in=items, votes=True), "item", "detector", "spans"
        )
        # A seat that votes nothing changes nothing for the others, however many play the sentence for fun.
        stale = Seat.objects.filter(
            item__in=items, finished_at__isnull=False, settled_votes__lt=F("item__judged")
        )
        seats = list(stale.exclude(outcome=rules.Outcome.SKIPPED).select_related("round"))
        seated = _grouped(Seat.objects.filter(round__in={seat.round_id for seat in seats}), "round", "player")
        for seat in seats:
            item = items[seat.item_id]
            rates, own = rates_of(item.task_id), {seat.player_id, seat.round.replayed_player_id}
            own.update(pk for (pk,) in seated[seat.round_id])
            others = [
                Voter(set(spans_from_rows(rows)), rates.get(name))
                for pk, name, rows in judgements[item.pk]
                if pk not in own
            ]
            if (answer := _answer(item, others, dict(detections[item.pk]))) is not None:
                _settle(item.task, seat, answer, item.judged)
        Unsettled.objects.filter(pk__in=[row.pk for row in page]).delete()


def settle_again(item: Item) -> None:
    """After an expert has changed the item's answer."""
    if Seat.objects.filter(item=item, finished_at__isnull=False).update(settled_votes=-1):
        Unsettled.objects.create(item=item)


def _grouped(rows: QuerySet[Any], key: str, *columns: str) -> dict[int, list[Any]]:
    groups = defaultdict(list)
    for row in rows.order_by("pk").values_list(key, *columns):
        groups[row[0]].append(row[1:])
    return groups


def _published_rates(task_id: int) -> dict[str, AnnotatorRates]:
    stored = Run.objects.filter(published_by=task_id).values_list("annotators", flat=True).first() or {}
    return {pseudonym: AnnotatorRates(**rates) for pseudonym, rates in stored.items()}


def _answer(item: Item, others: list[Voter], detections: dict[str, Any]) -> list[Span] | None:
    """Detectors err alike, so the best one that may vote speaks for them all."""
    task, gold = item.task, item.decision.spans if item.decision else item.gold
    if gold is not None:
        return rules_of(task).playable(as_played(task, gold))
    best = None
    if detections:
        scored = scored_from_rows(detections.get(task.best_detector, next(iter(detections.values()))))
        best = scored if task.labels else {span.unlabelled(): value for span, value in scored.items()}
    return consensus(rules_of(task), others, best)


def _settle(task: Task, seat: Seat, answer: list[Span], votes: int) -> None:
    marks, opposing = spans_from_rows(seat.marks), spans_from_rows(seat.opposing)
    points = rules.points_against(answer, marks, seat.withdrawn)
    accuracy = score([(marks, answer)]).f1 if marks or answer else 100
    confirmed = [span for span in marks if span in answer and span not in opposing]
    is_news = not set(confirmed) <= set(spans_from_rows(seat.confirmed))
    as_read = seat.pk, seat.settled_votes, seat.settled_points
    with transaction.atomic():
        if sql.change(_SETTLE, votes, points, accuracy, confirmed, is_news, bool(confirmed), *as_read):
            leaderboard.adjust(task, seat, points - seat.settled_points)
