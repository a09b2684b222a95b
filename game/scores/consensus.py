"""The other voters' consensus on one sentence. It uses no database, and is cheap enough for each seat.

Silver cannot settle a round, because it has read that round's own judgements. This is one step of
Dawid-Skene on the judgements that are left, with each voter's rates taken from the published run.
"""

from collections.abc import Collection, Mapping, Sequence
from math import log
from typing import TYPE_CHECKING, NamedTuple

from game.rules import Board
from spans.span import Span, in_order

if TYPE_CHECKING:
    from aggregation import AnnotatorRates

# Without a detector it takes two people to overrule a round.
FEWEST_PEOPLE = 2
_SUREST_DETECTOR = 0.88
_PRIOR_LOG_ODDS = -0.8
# The rates assumed for a new player, and their weight in judgements.
_USUAL_HIT, _USUAL_FALSE_ALARM, _PRIOR_JUDGEMENTS = 0.65, 0.1, 5


class Voter(NamedTuple):
    marks: Collection[Span]
    rates: "AnnotatorRates | None" = None

    def log_odds(self, span: Span) -> float:
        """The evidence for the span from this person's marking it, or not marking it."""
        hit, false_alarm = _USUAL_HIT, _USUAL_FALSE_ALARM
        if rates := self.rates:
            known = rates.judgements / (rates.judgements + _PRIOR_JUDGEMENTS)
            # Divided by three, as a given wrong span is only one of several possible errors.
            wrong = (rates.spurious + rates.too_short + rates.too_long) / 3
            hit += known * (rates.exact - hit)
            false_alarm = min(false_alarm + known * (wrong - false_alarm), hit)
        return log(hit / false_alarm) if span in self.marks else log((1 - hit) / (1 - false_alarm))


def consensus(
    board: Board, voters: Sequence[Voter], detector: Mapping[Span, float] | None
) -> list[Span] | None:
    """The spans that are more likely than not, or `None` while there are too few voters."""
    if detector is None and len(voters) < FEWEST_PEOPLE:
        return None

    def log_odds(span: Span) -> float:
        prior = _PRIOR_LOG_ODDS
        if detector is not None:
            score = min(max(detector.get(span, 0), 1 - _SUREST_DETECTOR), _SUREST_DETECTOR)
            prior = log(score / (1 - score))
        return prior + sum(voter.log_odds(span) for voter in voters)

    candidates = in_order([*(detector or ()), *(span for voter in voters for span in voter.marks)])
    likely = sorted((span for span in candidates if log_odds(span) >= 0), key=log_odds, reverse=True)
    return in_order(board.overlap.keep_compatible(likely))
