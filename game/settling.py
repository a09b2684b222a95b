"""Turn rounds' provisional points into the leaderboard's, against gold or a consensus of the others.

A round is settled again each time its sentence is played, so its points follow what is known.
"""

from collections.abc import Mapping

from django.db import transaction

from aggregation import AnnotatorRates
from corpora.bulk import pages
from corpora.loading import as_played
from corpora.models import Detection, Item, Judgement, Run, Task
from game import leaderboard, rules
from game.consensus import Voter, consensus
from game.models import Seat, Unsettled
from game.table import board_of
from spans.scoring import score
from spans.span import ScoredSpans, Span, scored_from_rows, spans_from_rows


def settle_due() -> None:
    """Safe to repeat, and to run in two workers at once."""
    rates: dict[int, Mapping[str, AnnotatorRates]] = {}
    for page in pages(Unsettled.objects.all()):
        due = Item.objects.filter(pk__in={row.item_id for row in page}).select_related("task", "sentence")
        for item in due:
            if item.task_id not in rates:
                rates[item.task_id] = _published_rates(item.task)
            _settle_item(item, rates[item.task_id])
        Unsettled.objects.filter(pk__in=[row.pk for row in page]).delete()


def settle_again(item: Item) -> None:
    """After an expert has changed the item's answer."""
    if Seat.objects.filter(item=item, finished_at__isnull=False).update(settled_votes=-1):
        Unsettled.objects.create(item=item)


def _published_rates(task: Task) -> dict[str, AnnotatorRates]:
    stored = Run.objects.filter(published_by=task).values_list("annotators", flat=True).first() or {}
    return {pseudonym: AnnotatorRates(**rates) for pseudonym, rates in stored.items()}


def _settle_item(item: Item, rates: Mapping[str, AnnotatorRates]) -> None:
    task, board = item.task, board_of(item.task, item)
    counted = Judgement.objects.filter(item=item, left_out=False)
    judgements = counted.values_list("player", "player__pseudonym", "spans")
    voters = {pk: Voter(set(spans_from_rows(rows)), rates.get(name)) for pk, name, rows in judgements}
    detector, gold = _detector(task, item), item.decision.spans if item.decision else item.gold
    # A seat that votes nothing changes nothing for the others, however many play the sentence for fun.
    stale = Seat.objects.filter(item=item, finished_at__isnull=False, settled_votes__lt=item.judged)
    for seat in stale.exclude(outcome=rules.Outcome.SKIPPED).select_related("round"):
        answer: list[Span] | None
        if gold is not None:
            answer = board.playable(as_played(task, gold))
        else:
            seated = {*seat.round.seats.values_list("player", flat=True), seat.round.replayed_player_id}
            answer = consensus(board, [voter for pk, voter in voters.items() if pk not in seated], detector)
        if answer is not None:
            _settle(task, seat, answer, item.judged)


def _detector(task: Task, item: Item) -> ScoredSpans | None:
    """Detectors err alike, so the best one that may vote speaks for them all."""
    voting = Detection.objects.filter(item=item, votes=True).order_by("pk")
    found = dict(voting.values_list("detector", "spans"))
    if not found:
        return None
    scored = scored_from_rows(found.get(task.best_detector, next(iter(found.values()))))
    return scored if task.labels else {span.unlabelled(): value for span, value in scored.items()}


def _settle(task: Task, seat: Seat, answer: list[Span], votes: int) -> None:
    marks, opposing = spans_from_rows(seat.marks), spans_from_rows(seat.opposing)
    points = rules.points_against(answer, marks, seat.withdrawn)
    confirmed = [span for span in marks if span in answer and span not in opposing]
    is_news = not set(confirmed) <= set(spans_from_rows(seat.confirmed))
    with transaction.atomic():
        if Seat.objects.filter(
            pk=seat.pk, settled_votes=seat.settled_votes, settled_points=seat.settled_points
        ).update(
            settled_votes=votes,
            settled_points=points,
            accuracy=score([(marks, answer)]).f1 if marks or answer else 100,
            confirmed=confirmed,
            **({"has_news": is_news} if is_news or not confirmed else {}),
        ):
            leaderboard.adjust(task, seat, points - seat.settled_points)
