"""The rules of a round. No database, clock or randomness. Times are seconds since the round began."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from spans.overlap import Overlap
from spans.span import Span, in_order

MATCH_POINTS = 2
MISS_POINTS = -1
MOST_FORGIVEN = 2
MAX_MOVES = 500  # Or one for each token, if the sentence is longer than that.
# The least time that a person needs: to react, to skim a token (1,200 a minute), and to make a mark.
REACTION_SECONDS, TOKEN_SECONDS, MARK_SECONDS = 0.3, 0.05, 0.2


class Action(StrEnum):
    MARK = "mark"
    WITHDRAW = "withdraw"
    DONE = "done"
    SKIP = "skip"


class Outcome(StrEnum):
    WON = "won"
    LOST = "lost"
    DRAW = "draw"
    SKIPPED = "skipped"


class Refusal(Exception):
    """A request that changes nothing. `code` is for programs and the message is for the player."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Board(NamedTuple):
    length: int
    labels: Collection[str] = ()
    overlap: Overlap = Overlap.NESTED
    former_labels: Mapping[str, str] = {}  # The present name of each renamed or merged label.

    def relabelled(self, span: Span) -> Span:
        present = self.former_labels.get(span.label)
        return span if present is None else span._replace(label=present)

    def playable(self, spans: Iterable[Span]) -> list[Span]:
        """As much of an answer as one player could mark, outer spans first."""
        return self.overlap.keep_compatible(in_order(spans))


class Move(NamedTuple):
    action: Action
    span: Span | None
    at: float


@dataclass
class Hand:
    """The result of one side's moves. `marks` holds the marks that stand, and when each was made."""

    marks: dict[Span, float] = field(default_factory=dict)
    withdrawn: set[Span] = field(default_factory=set)
    done_at: float | None = None
    skipped: bool = False
    moves: int = 0
    last_move_at: float = 0.0

    @property
    def done(self) -> bool:
        return self.done_at is not None

    def play(self, move: Move) -> None:
        """Apply a move that has passed `check`."""
        if move.span is None:
            self.done_at, self.skipped = move.at, move.action == Action.SKIP
        elif move.action == Action.MARK:
            self.marks[move.span] = move.at
            self.withdrawn.discard(move.span)
        else:
            del self.marks[move.span]
            self.withdrawn.add(move.span)
        self.moves += 1
        self.last_move_at = move.at


def check(board: Board, hand: Hand, move: Move) -> None:
    """Raise `Refusal` unless the move is legal. It may name a label by a former name."""
    span = move.span and board.relabelled(move.span)
    if hand.done:
        raise Refusal("late", "You have finished this round.")
    if span is None:
        return
    if hand.moves >= (most := max(MAX_MOVES, board.length)):
        raise Refusal("too-many", f"This round takes at most {most} moves.")
    if not 0 <= span.start < span.end <= board.length:
        raise Refusal("out-of-range", "That span is not in this sentence.")
    if move.action == Action.WITHDRAW:
        if span not in hand.marks:
            raise Refusal("not-marked", "You have not marked that.")
    elif span.label not in (board.labels or ("",)):
        raise Refusal(
            "label", "Choose one of this task's labels." if board.labels else "This task has no labels."
        )
    elif any(mark.unlabelled() == span.unlabelled() for mark in hand.marks):
        raise Refusal("repeated", "You have marked that already.")
    elif any(board.overlap.forbids(span, mark) for mark in hand.marks):
        if board.overlap is Overlap.FLAT:
            raise Refusal("overlapping", "In this task marks do not overlap.")
        raise Refusal("crossing", "A mark may sit inside another, but not half in and half out.")


def is_hasty(board: Board, hand: Hand) -> bool:
    """Whether a finished hand came faster than a person can read the sentence and make its marks."""
    least = REACTION_SECONDS + TOKEN_SECONDS * board.length + MARK_SECONDS * len(hand.marks)
    return hand.last_move_at < least


def bot_hand(script: Mapping[Span, float], now: float, player: Hand) -> Hand:
    """The marks that a bot has made by `now`. It makes all the rest as soon as the player finishes."""
    if player.done_at is None:
        return Hand({span: at for span, at in script.items() if at <= now})
    return Hand({span: min(at, player.done_at) for span, at in script.items()}, done_at=player.done_at)


def running_points(hand: Hand, opposing: Collection[Span]) -> int:
    """The points that are already certain. An unmatched mark may yet be matched, so it waits."""
    matches = sum(span in opposing for span in hand.marks)
    return MATCH_POINTS * matches + MISS_POINTS * len(hand.withdrawn)


def forgiven(hand: Hand, opposing: Collection[Span], plausible: Collection[Span]) -> list[Span]:
    """The unmatched marks that cost nothing in the round: the first few that the opponent finds plausible."""
    return [span for span in hand.marks if span in plausible and span not in opposing][:MOST_FORGIVEN]


def points(hand: Hand, opposing: Collection[Span], plausible: Collection[Span] = ()) -> int:
    """A round's provisional points. With nothing to match, there are none."""
    if hand.skipped:
        # A skip costs points, or a round that went badly could be dropped for free.
        return MISS_POINTS * (len(hand.marks) + len(hand.withdrawn))
    counted = hand.marks.keys() - forgiven(hand, opposing, plausible)
    return points_against(opposing, counted, len(hand.withdrawn)) if opposing else 0


def points_against(answer: Collection[Span], marks: Collection[Span], withdrawn: int) -> int:
    """+2 for each match and -1 for each other mark, withdrawn or not."""
    matches = sum(span in answer for span in marks)
    return MATCH_POINTS * matches + MISS_POINTS * (len(marks) - matches + withdrawn)


def points_to_win(opposing: Collection[Span]) -> int:
    """Half of what the opposing marks offered.

    Winning is not outscoring the opponent: matches are shared, so marking nothing would then win.
    """
    return MATCH_POINTS * len(opposing) // 2


def outcome(hand: Hand, opposing: Collection[Span], plausible: Collection[Span] = ()) -> Outcome:
    if hand.skipped:
        return Outcome.SKIPPED
    if not opposing:
        return Outcome.DRAW
    return Outcome.WON if points(hand, opposing, plausible) >= points_to_win(opposing) else Outcome.LOST
