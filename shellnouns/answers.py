"""What an answer is, and when two are the same. No database.

Every answer is one span. At stage one it is the anaphor, labelled with the chosen sentence's offset, "none"
or "combination". At stage two it is the chosen words, or the whole sentence labelled "none".
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence

from shellnouns.ranker.equivalence import core
from spans import Span

WINDOW = range(-4, 3)
NONE, COMBINATION, PREVIOUS = "none", "combination", "-1"
SETTLED_AT = 0.5
# Against gold, words that overlap this much (Dice) are right, as good answers differ by a word or two.
CLOSE_ENOUGH = 0.8
BANDS = ("c < .5", ".5 ≤ c < .6", ".6 ≤ c < .8", ".8 ≤ c < 1", "c = 1")
_BAND_STARTS = (0.5, 0.6, 0.8, 1)


def offset_of(answer: Span | None) -> int | None:
    """The offset of the sentence that a stage-one answer names, if it names exactly one."""
    return None if answer is None or answer.label in (NONE, COMBINATION) else int(answer.label)


def label_for(offset: int) -> str:
    return str(offset) if offset in WINDOW else NONE


def identity(tokens: Sequence[str], answer: Span) -> Hashable:
    """Equal for answers that are the same, as "that X" and "X" are."""
    return answer.label or core(tokens, answer.start, answer.end)


def is_right(tokens: Sequence[str], answer: Span, gold: Span) -> bool:
    if answer.label or gold.label:
        return answer.label == gold.label
    ours, theirs = (set(range(*core(tokens, span.start, span.end))) for span in (answer, gold))
    return 2 * len(ours & theirs) >= CLOSE_ENOUGH * (len(ours) + len(theirs))


def decide(tokens: Sequence[str], votes: Iterable[tuple[Span, float]]) -> tuple[Span | None, float]:
    """The trust-weighted vote's winner, in its commonest and then longest form, and its confidence."""
    from aggregation import weighted_vote  # SciPy would add half a second to every command.

    votes = list(votes)
    winner, confidence = weighted_vote((identity(tokens, answer), trust) for answer, trust in votes)
    forms = Counter(answer for answer, _ in votes if identity(tokens, answer) == winner)
    # Rounded, so that four equal votes of eight are exactly a half.
    return max(forms, key=lambda span: (forms[span], span.width, span), default=None), round(confidence, 4)


def band_of(confidence: float) -> int:
    return sum(confidence >= start for start in _BAND_STARTS)


def distance_class(label: str) -> str:
    return {PREVIOUS: "previous", "0": "same"}.get(label, "other")


def next_in_balance(offered: Sequence[str], asked: Collection[str]) -> int | None:
    """Which of these stage-one gold labels to ask next, after those that were asked.

    The least asked distance goes first. The previous sentence is right two times in three in real text, but
    is never allowed to be in more than half of a player's gold questions.
    """
    counts = Counter(map(distance_class, asked))
    may_be_previous = 2 * (counts["previous"] + 1) <= len(asked) + 1
    allowed = [index for index, label in enumerate(offered) if label != PREVIOUS or may_be_previous]
    return min(allowed, key=lambda index: counts[distance_class(offered[index])], default=None)
