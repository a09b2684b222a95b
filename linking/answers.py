"""An answer says what each mention of a passage refers to. Positions count a document's tokens, from 0.

It is stored as spans. Each span is a mention, and its label is the reply: a word, or "START-END".
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from spans import InputError, Span

NEW, NOTHING, NOT_A_PHRASE = CHOICES = ("new", "nothing", "not-a-phrase")
NOT_ASKED = "not-asked"  # It was shown, but taken as new without a question.
NOT_REFERRING = (NOTHING, NOT_A_PHRASE)


class Mention(NamedTuple):
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.start}-{self.end}"

    @classmethod
    def parse(cls, text: str) -> "Mention":
        if not (found := re.fullmatch("([0-9]{1,9})-([0-9]{1,9})", text)):
            raise InputError(f"a reply is {', '.join(CHOICES)}, or an earlier mention as START-END")
        return cls(int(found[1]), int(found[2]))

    def place(self) -> tuple[int, int]:
        """For sorting into reading order, outer before inner."""
        return self.start, -self.end


Reply: TypeAlias = Mention | str
Answer: TypeAlias = dict[Mention, Reply]


@lru_cache(maxsize=2**16)
def reply_from(label: str) -> Reply:
    return label if label in (*CHOICES, NOT_ASKED) else Mention.parse(label)


def from_rows(rows: Iterable[Sequence[Any]] | None) -> Answer:
    return {Mention(row[0], row[1]): reply_from(row[2]) for row in rows or ()}


def to_spans(answer: Answer) -> list[Span]:
    return [Span(*mention, str(answer[mention])) for mention in in_order(answer)]


def in_order(mentions: Iterable[Mention]) -> list[Mention]:
    return sorted(mentions, key=Mention.place)


def first_mentions(
    answer: Answer, earlier: Mapping[Mention, Mention] | None = None
) -> dict[Mention, Mention]:
    """The first mention of each mention's chain. `earlier` has the same for mentions before the answer's."""
    first: dict[Mention, Mention] = {}
    for mention in in_order(answer):
        if isinstance(reply := answer[mention], Mention):
            first[mention] = first.setdefault(reply, (earlier or {}).get(reply, reply))
        else:
            first[mention] = mention
    return first


def chains_of(answer: Answer, among: Iterable[Mention]) -> list[list[Mention]]:
    """The chains of these mentions, even where a link runs through another. Chains of one are included."""
    first, chains = first_mentions(answer), dict[Mention, list[Mention]]()
    for mention in in_order(among):
        if answer.get(mention) not in NOT_REFERRING:
            chains.setdefault(first.get(mention, mention), []).append(mention)
    return list(chains.values())


def from_chains(chains: Iterable[Sequence[Mention]]) -> Answer:
    """Each mention refers to the one before it in its chain."""
    answer: Answer = {}
    for chain in map(in_order, chains):
        answer |= dict(zip(chain, [NEW, *chain], strict=False))
    return answer


def only_among(answer: Answer, mentions: Collection[Mention]) -> Answer:
    """A document's answer without the mentions that have gone. A link to one of those moves up its chain."""
    linked = from_chains(chains_of(answer, mentions))
    return {
        mention: linked[mention] if isinstance(reply, Mention) and reply not in mentions else reply
        for mention, reply in answer.items()
        if mention in mentions
    }
