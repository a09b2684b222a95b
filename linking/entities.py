"""The entities that a document has met so far, and which of them to offer for a mention."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from linking.answers import Answer, Mention, chains_of

OFFERED = 6
_SHORTEST_NAME = 5  # Characters. Most pronouns are shorter.


class Entity(NamedTuple):
    name: Mention  # The mention that stands for it. Choosing the entity links to this one.
    mentions: list[Mention]


def name_of(chain: list[Mention], words: Mapping[Mention, str]) -> Mention:
    return next((each for each in chain if len(words[each]) >= _SHORTEST_NAME), chain[0])


class Entities:
    def __init__(self, answer: Answer, words: Mapping[Mention, str]) -> None:
        """`words` has the mentions so far, and `answer` what is known of their links."""
        self.words = words
        found = (Entity(name_of(chain, words), chain) for chain in chains_of(answer, words))
        # The most often mentioned first, and among equals the latest.
        self.ranked = sorted(found, key=lambda each: (-len(each.mentions), -each.mentions[-1].start))
        self.of = {mention: entity for entity in self.ranked for mention in entity.mentions}

    def offered(self, likely: Iterable[Mention]) -> list[Mention]:
        """The names of the entities that the linker finds likely, and then of the main ones."""
        guessed = [self.of[each].name for each in likely if each in self.of][: OFFERED - 2]
        return list(dict.fromkeys([*guessed, *(each.name for each in self.ranked[:OFFERED])]))[:OFFERED]

    def search(self, query: str) -> list[Mention]:
        """Without a query, each entity's name. With one, each entity's every wording that holds it."""
        if not (wanted := " ".join(query.casefold().split())):
            return [each.name for each in self.ranked]
        wordings = ({self.words[m].casefold(): m for m in reversed(each.mentions)} for each in self.ranked)
        found = [(words, mention) for each in wordings for words, mention in each.items() if wanted in words]
        return [mention for words, mention in sorted(found, key=lambda pair: pair[0] != wanted)]
