"""Merge players' replies into chains, one mention after another through each document.

A reply is a vote for the entity that the result so far gives its antecedent. So one slip costs a player one
vote, and passages join by themselves. `aggregation.chains` is for finished chains, which have no replies.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from linking.answers import NEW, NOT_ASKED, NOT_REFERRING, Answer, Mention, Reply, first_mentions, in_order

_ROUNDS = 3
# People miss more links than they invent, so a link wins with this share of the weight against it.
# Among equals, it takes one of two players, or two of three.
_LINK_NEEDS = 0.6
_UNASKED = 0.5  # Letting a mention pass as new is so much of a vote.
_AGREED, _DISAGREED = 8, 2  # Every annotator starts with this record.
_LEAST_WEIGHT = 0.05

Scored: TypeAlias = dict[Mention, tuple[Reply, float]]


class Votes(NamedTuple):
    """One passage. An answer may lack mentions that came later, and may have some that have gone since."""

    answers: Mapping[str, Answer]
    known: Answer | None = None  # An expert's. Links into the passage follow it.


class Merged(NamedTuple):
    documents: list[list[Scored]]
    weights: dict[str, float]


def merge(documents: Sequence[Sequence[Votes]]) -> Merged:
    """Each document's passages come in order. Only people vote, as the linker has been their opponent."""
    records = defaultdict[str, Counter[bool]](Counter)
    names = {name for document in documents for votes in document for name in votes.answers}
    for _ in range(_ROUNDS):
        weights = {name: _weight(records[name]) for name in sorted(names)}
        records.clear()
        found = [list(_Reader(weights, records).read(document)) for document in documents]
    return Merged(found, weights)


def _weight(record: Counter[bool]) -> float:
    """It grows with the log odds of agreeing with the result, wherever either has a link."""
    return round(max(1 + math.log((record[True] + _AGREED) / (record[False] + _DISAGREED)), _LEAST_WEIGHT), 4)


class _Reader:
    """Goes through one document. An entity is known by its first mention."""

    def __init__(self, weights: Mapping[str, float], records: Mapping[str, Counter[bool]]) -> None:
        self._weights, self._records = weights, records
        self._entity: dict[Mention, Mention] = {}

    def read(self, document: Sequence[Votes]) -> Iterator[Scored]:
        for votes in document:
            scored: Scored = {}
            for mention in in_order({mention for answer in votes.answers.values() for mention in answer}):
                saw = {name: answer for name, answer in votes.answers.items() if mention in answer}
                scored[mention] = reply, _ = self._decide(mention, saw, scored)
                self._entity[mention] = self._entity_of(reply) if isinstance(reply, Mention) else mention
            yield scored
            if votes.known:
                settled = {mention: reply for mention, (reply, _) in scored.items()} | votes.known
                self._entity |= first_mentions(settled, self._entity)

    def _decide(self, mention: Mention, saw: Mapping[str, Answer], scored: Scored) -> tuple[Reply, float]:
        replies = {name: _referring(answer[mention], answer, scored) for name, answer in saw.items()}
        weights = {
            name: self._weights[name] * (_UNASKED if to == NOT_ASKED else 1) for name, to in replies.items()
        }
        choices = {
            name: self._entity_of(to) if isinstance(to, Mention) else to for name, to in replies.items()
        }
        tally = defaultdict[Reply, float](float)
        for name, choice in choices.items():
            tally[NEW if choice == NOT_ASKED else choice] += weights[name]
        total = sum(tally.values())
        if 2 * (against := sum(tally.get(each, 0) for each in NOT_REFERRING)) > total:
            return max(NOT_REFERRING, key=lambda each: tally.get(each, 0)), round(against / total, 4)
        result: tuple[Reply, float] = NEW, tally.get(NEW, 0) / total
        if entities := [choice for choice in tally if isinstance(choice, Mention)]:
            best = max(entities, key=tally.__getitem__)
            members = [each for each in scored if self._entity[each] == best]
            # Whoever saw no mention of the entity could not have chosen it.
            able = [name for name in saw if best not in scored or not saw[name].keys().isdisjoint(members)]
            unlinked = sum(weights[name] for name in able if not isinstance(choices[name], Mention))
            if tally[best] >= _LINK_NEEDS * unlinked:
                picked = Counter(replies[name] for name in saw if choices[name] == best).most_common(1)[0][0]
                result = members[-1] if members else picked, tally[best] / sum(weights[name] for name in able)
        if len(saw) > 1:
            chosen = self._entity_of(result[0]) if isinstance(result[0], Mention) else None
            for name, choice in choices.items():
                if chosen or isinstance(choice, Mention):
                    self._records[name][choice == chosen] += 1
        return result[0], round(result[1], 4)

    def _entity_of(self, mention: Mention) -> Mention:
        return self._entity.get(mention, mention)


def _referring(reply: Reply, answer: Answer, scored: Scored) -> Reply:
    """A link to a mention that has turned out to be no entity goes on up the annotator's own chain."""
    while isinstance(reply, Mention) and scored.get(reply, (NEW,))[0] in NOT_REFERRING:
        reply = further if isinstance(further := answer.get(reply), Mention) else NEW
    return reply
