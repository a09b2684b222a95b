"""What a seat may see at a given time. Every message about a round is built here, so nothing leaks."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from corpora.items.loading import relabelled, relabelled_scores
from corpora.models import Batch
from game import rules
from game.models import Round
from game.rounds import finishing
from game.rounds.table import Table
from spans.sentence import spaces_after
from spans.span import Span, in_order, scored_from_rows, spans_from_rows

_BATCH_FIELDS = ("qualifying", "qualified", "size", "done", "skips_left")


def seat_view(table: Table, now: datetime, batch: Batch | None = None) -> dict[str, Any]:
    seat, mine, theirs = table.me.seat, table.me.hand, table.opposing_hand(now)
    sentence, partner = seat.item.sentence, table.partner
    if seat.finished_at:
        opposing = relabelled_scores(scored_from_rows(seat.opposing), table.task.present_label)
        my_points, their_points = seat.points, seat.opposing_points
    else:
        # Before Done, the opponent's marks exist for this seat only where they match its own.
        shown = theirs.marks if mine.done else mine.marks if seat.round.glints else ()
        opposing = {span: at for span, at in theirs.marks.items() if span in shown}
        my_points = rules.running_points(mine, opposing)
        their_points = rules.running_points(rules.Hand(opposing), mine.marks)
    return {
        "type": "round",
        "id": seat.round_id,
        "phase": "finished" if seat.finished_at else "waiting" if mine.done else "playing",
        "votes": seat.votes,
        "glints": seat.round.glints,
        "friendly": seat.round.friendly,
        "preview": seat.round.preview,
        "story": seat.round.story,
        "set": seat.set_outcomes,
        "batch": batch and {name: getattr(batch, name) for name in _BATCH_FIELDS},
        "tokens": sentence.tokens,
        "spaces": spaces_after(sentence.text, sentence.offsets),
        "labels": table.task.labels,
        "former_labels": table.task.former_labels,
        "marks": _marks(mine.marks, opposing),
        "you": {
            "name": seat.player.nickname,
            "points": my_points,
            "withdrawn": len(mine.withdrawn),
            "forgiven": [list(span) for span in relabelled(table.task, spans_from_rows(seat.forgiven))],
            "streak": seat.streak,
        },
        "opponent": {
            "kind": seat.round.opponent,
            "name": partner.seat.player.nickname if partner else Round.Opponent(seat.round.opponent).label,
            "points": their_points,
            "done": theirs.done,
            "skipped": theirs.skipped,
            "gone": bool(partner and not theirs.done and partner.gone_since),
        },
        "result": seat.finished_at
        and {
            "outcome": seat.outcome,
            "needed": rules.points_to_win(opposing),
            "detector_stood_in": seat.detector_stood_in,
        },
    }


def next_change(table: Table, now: datetime) -> datetime | None:
    """When the view will change with no further move: a bot matches a mark, or a wait runs out."""
    hand = table.me.hand
    if hand.done:
        return finishing.finishes_at(table)
    if not table.me.seat.round.glints:
        return None
    coming = [at for span, at in table.script.items() if span in hand.marks and at > table.seconds(now)]
    return table.me.seat.round.started_at + timedelta(seconds=min(coming)) if coming else None


def concerns_partner(table: Table, span: Span | None) -> bool:
    """Whether a move on this span can have changed the partner's view or their wait."""
    theirs = table.partner.hand if table.partner else rules.Hand()
    return span is None or theirs.done or span in theirs.marks


def _marks(mine: Mapping[Span, float], theirs: Mapping[Span, float]) -> list[dict[str, Any]]:
    """`by` is who made the mark first."""
    return [
        {
            "span": list(span),
            "by": "you" if span in mine and mine[span] <= theirs.get(span, mine[span]) else "opponent",
            "matched": span in mine and span in theirs,
        }
        for span in in_order([*mine, *theirs])
    ]
