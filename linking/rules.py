"""The rules of a round: which replies match, and what they earn. No database, clock or randomness."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from linking.answers import NOT_ASKED, Answer, Mention, first_mentions

LINK_POINTS, OTHER_POINTS, MISS_POINTS = 2, 1, -1


class Outcome(StrEnum):
    WON = "won"
    LOST = "lost"
    DRAW = "draw"  # There was nothing to match.
    SKIPPED = "skipped"


def matches(answer: Answer, opposing: Answer, earlier: Mapping[Mention, Mention]) -> dict[Mention, bool]:
    """For each mention that both sides have answered, whether they name the same entity.

    A link matches if it leads into the opponent's chain. Only the opponent's chains say what is one entity,
    or linking everything to everything would always match. `earlier` is as for `first_mentions`.
    """
    first, found = first_mentions(opposing, earlier), {}
    for mention, reply in answer.items():
        if NOT_ASKED in (reply, theirs := opposing.get(mention, NOT_ASKED)):
            continue
        if isinstance(reply, Mention) and isinstance(theirs, Mention):
            found[mention] = first[mention] == first.get(reply, earlier.get(reply, reply))
        else:
            found[mention] = reply == theirs
    return found


def verdicts(
    answer: Answer,
    opposing: Answer,
    earlier: Mapping[Mention, Mention],
    asked: Collection[Mention],
    changed: Collection[Mention] = (),
) -> dict[Mention, bool]:
    """The matches that score. A changed reply is a miss, or trying replies until one glints would pay."""
    found = matches(answer, opposing, earlier)
    return {mention: found[mention] and mention not in changed for mention in asked if mention in found}


def points(answer: Answer, scored: Mapping[Mention, bool]) -> int:
    """Other matches pay only up to the number of matched links, so "new" to everything can never pay."""
    links = sum(is_match and isinstance(answer[mention], Mention) for mention, is_match in scored.items())
    others, misses = sum(scored.values()) - links, len(scored) - sum(scored.values())
    return LINK_POINTS * links + OTHER_POINTS * min(others, links) + MISS_POINTS * misses


def points_to_win(opposing: Answer, asked: Collection[Mention]) -> int:
    """Half of what the opposing replies offered."""
    return -(-points(opposing, verdicts(opposing, opposing, {}, asked)) // 2)


def outcome(earned: int, to_win: int) -> Outcome:
    return Outcome.DRAW if not to_win else Outcome.WON if earned >= to_win else Outcome.LOST
