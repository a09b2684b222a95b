"""Settling: turn a round's provisional points into the leaderboard's, against the best answer available.

That is the item's known answer, or else a consensus of the other voters. A seat is settled when it finishes,
and again whenever either can have changed. Only one process settles at a time.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import QuerySet

from corpora import jobs
from corpora.db import sql
from corpora.db.bulk import pages
from corpora.db.locks import exclusive
from corpora.events import AnswerChanged, Event, JudgementStored, RunPublished, SettingsChanged, VotesChanged
from corpora.items.loading import as_played, relabelled, relabelled_scores
from corpora.models import Detection, Item, Job, Judgement, Run, Task
from corpora.models.items import KNOWN_ANSWER
from game import rules
from game.models import Seat, Unsettled
from game.rounds.table import rules_of
from game.scores import leaderboard
from game.scores.consensus import Voter, consensus
from spans.batches import batched
from spans.scoring import score
from spans.span import Span, scored_from_rows, spans_from_rows

if TYPE_CHECKING:
    from aggregation import AnnotatorRates

_SETTINGS_READ = frozenset({"overlap", "detectors", "best_detector", "labels", "former_labels", "language"})
_STORE = """
UPDATE game_seat SET settled_points = %s, accuracy = %s, confirmed = %s, has_news = %s OR (has_news AND %s)
WHERE id = %s AND settled_points = %s
"""


def react(event: Event) -> None:
    """Record which rounds a worker must settle again. A new run changes every voter's weight."""
    match event:
        case JudgementStored(judgement=judgement) if not judgement.left_out:
            sql.create(Unsettled(item_id=judgement.item_id))
        case VotesChanged(items=items) | AnswerChanged(items=items):
            played = Seat.objects.filter(item__in=items).values_list("item", flat=True).distinct()
            Unsettled.objects.bulk_create(Unsettled(item_id=pk) for pk in played)
        case SettingsChanged(names=names) if names.isdisjoint(_SETTINGS_READ):
            pass
        case RunPublished(task) | SettingsChanged(task) if task.seats.exists():
            SETTLE_ALL.enqueue(task)


def settle_due(*, wait: bool = True) -> None:
    """Settle the seats that have just finished, and those of the items that have a note."""
    with exclusive("settle", wait=wait) as is_only_settler:
        if is_only_settler:
            for notes in pages(Unsettled.objects.all()):
                _settle(Seat.objects.filter(item__in={note.item_id for note in notes}))
                Unsettled.objects.filter(pk__in=[note.pk for note in notes]).delete()
            for seats in pages(Seat.objects.filter(needs_settling=True).only("pk")):
                _settle(Seat.objects.filter(pk__in=[seat.pk for seat in seats]))


def _settle_all(job: Job, progress: jobs.Progress) -> None:
    SETTLE_ALL.replace_others(job)
    played = job.its_task.seats.values_list("item", flat=True).distinct()
    for item_ids in batched(list(played.order_by("item"))):
        settle_due()  # New rounds must not wait for a large task's old ones.
        with exclusive("settle"):
            _settle(Seat.objects.filter(item__in=item_ids))


def _settle(chosen: QuerySet[Seat]) -> None:
    """The caller holds the lock "settle"."""
    for seats in pages(chosen.filter(finished_at__isnull=False).select_related("round")):
        evidence = _Evidence(seats)
        for seat in seats:
            if seat.outcome != rules.Outcome.SKIPPED and evidence.covers(seat):
                _store(evidence.tasks[seat.task_id], seat, evidence.answer_for(seat))
        Seat.objects.filter(pk__in=[seat.pk for seat in seats if seat.needs_settling]).update(
            needs_settling=False
        )


class _Evidence:
    """All that settles a page of seats, read with a few queries."""

    def __init__(self, seats: Collection[Seat]) -> None:
        item_ids = {seat.item_id for seat in seats}
        self.tasks = Task.objects.defer("guidelines", "label_guide").in_bulk({seat.task_id for seat in seats})
        self._known = dict(Item.objects.filter(pk__in=item_ids).values_list("pk", KNOWN_ANSWER))
        unknown = [pk for pk, answer in self._known.items() if answer is None]
        counted = Judgement.objects.filter(item__in=unknown, left_out=False)
        self._judgements = _grouped(counted, "item", "player", "player__pseudonym", "spans", "suggestion")
        self._detections = _grouped(
            Detection.objects.voting().filter(item__in=unknown), "item", "detector", "spans"
        )
        self._seated = _grouped(
            Seat.objects.filter(round__in={seat.round_id for seat in seats}), "round", "player"
        )
        published = Run.objects.filter(published_by__in=self.tasks).values_list("task", "pk", "created_at")
        self._rates = {task_id: _rates_in(run_id, made) for task_id, run_id, made in published}

    def covers(self, seat: Seat) -> bool:
        """Not if its sentence has been deleted since the seat was read."""
        return seat.item_id in self._known

    def answer_for(self, seat: Seat) -> list[Span] | None:
        task = self.tasks[seat.task_id]
        if (known := self._known[seat.item_id]) is not None:
            return rules_of(task).playable(as_played(task, known))
        in_round = {seat.round.replayed_player_id, *(pk for (pk,) in self._seated[seat.round_id])}
        rates = self._rates.get(task.pk, {})
        given = [row for row in self._judgements[seat.item_id] if row[0] not in in_round]
        others = [
            Voter(set(relabelled(task, spans_from_rows(rows))), rates.get(name)) for _, name, rows, _ in given
        ]
        best, is_assisted = None, any(suggestion for *_, suggestion in given)
        # An assisted judgement has given the detectors their say.
        if not is_assisted and (detections := dict(self._detections[seat.item_id])):
            # Detectors make similar errors, so the best one that may vote stands for them all.
            scored = scored_from_rows(detections.get(task.best_detector, next(iter(detections.values()))))
            best = relabelled_scores(scored, task.played_label)
        return consensus(rules_of(task), others, best)


@lru_cache(maxsize=16)
def _rates_in(run_id: int, made: datetime) -> dict[str, "AnnotatorRates"]:
    """Cached, as a large task has thousands of annotators. `made` tells apart runs that had the same id."""
    from aggregation import AnnotatorRates  # SciPy would add half a second to every command.

    stored = Run.objects.filter(pk=run_id).values_list("annotators", flat=True).first() or {}
    return {name: AnnotatorRates(**each) for name, each in stored.items()}


def _grouped(rows: QuerySet[Any], key: str, *columns: str) -> dict[int, list[Any]]:
    groups = defaultdict(list)
    for row in rows.order_by("pk").values_list(key, *columns):
        groups[row[0]].append(row[1:])
    return groups


def _store(task: Task, seat: Seat, answer: list[Span] | None) -> None:
    """Without an answer, the round's own points apply."""
    points, accuracy, confirmed = seat.points, None, []
    if answer is not None:
        marks, opposing = (relabelled(task, spans_from_rows(rows)) for rows in (seat.marks, seat.opposing))
        points = rules.points_against(answer, marks, seat.withdrawn)
        accuracy = score([(marks, answer)]).f1 if marks or answer else 100
        confirmed = [span for span in marks if span in answer and span not in opposing]
    before = spans_from_rows(seat.confirmed)
    if (points, accuracy, confirmed) != (seat.settled_points, seat.accuracy, before):
        is_news = not {span[:2] for span in confirmed} <= {span[:2] for span in before}
        with transaction.atomic():
            if sql.change(
                _STORE, points, accuracy, confirmed, is_news, bool(confirmed), seat.pk, seat.settled_points
            ):
                leaderboard.adjust(seat, points - seat.settled_points)


SETTLE_ALL = jobs.JobType("settle", "Settling the scores", _settle_all, read_only=True)
