"""The Pipeline linker: a small model for English, and string matches for other languages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linking.answers import NEW, Mention, Reply
from linking.linker import english, strings
from linking.text import Text
from spans import Sentence

if TYPE_CHECKING:
    from aggregation.chains import Passage

# A mention that is this likely to be new is not asked about. It was chosen on GUM's dev documents.
PLAINLY_NEW = 0.95
_SURE = 0.6  # The Pipeline AI gives no reply that is less likely, so that its doubts cost a player nothing.
_LIKELY_KEPT = 8


class Guess(NamedTuple):
    reply: Reply
    probability: float  # That the reply names the right entity, or is rightly "new".
    likely: list[Mention]  # The latest mention of each of the likeliest entities.

    @property
    def is_plainly_new(self) -> bool:
        return self.reply == NEW and self.probability >= PLAINLY_NEW

    @property
    def is_played(self) -> bool:
        return self.probability >= _SURE


def link(text: Text, mentions: Sequence[Mention], language: str) -> dict[Mention, Guess]:
    """Guess for each of a document's mentions, which are in reading order."""
    ranked = english.shipped().rank(text, mentions) if language == "en" else strings.rank(text, mentions)
    return decide(mentions, ranked)


def questions(guesses: Mapping[Mention, Guess], mentions: Sequence[Mention]) -> list[Mention]:
    """Which of a passage's mentions to ask about. People see every passage that could hold a link."""
    asked = [mention for mention in mentions if not guesses[mention].is_plainly_new]
    return asked or [mention for mention in mentions[-1:] if guesses[mention].likely]


def decide(mentions: Sequence[Mention], ranked: Sequence[dict[int, float]]) -> dict[Mention, Guess]:
    """`ranked` has each mention's probabilities by the antecedent's index. Its own index stands for "new"."""
    entity_of: list[int] = []
    latest: dict[int, Mention] = {}
    guesses = {}
    for index, (mention, antecedents) in enumerate(zip(mentions, ranked, strict=True)):
        entities = defaultdict[int, float](float)
        for other, probability in antecedents.items():
            entities[index if other == index else entity_of[other]] += probability
        best, *_ = order = sorted(entities, key=lambda entity: -entities[entity])
        likely = [latest[entity] for entity in order if entity != index][:_LIKELY_KEPT]
        guesses[mention] = Guess(latest.get(best, NEW), round(entities[best], 4), likely)
        entity_of.append(best)
        latest[best] = mention
    return guesses


def pair_probabilities(passage: "Passage") -> NDArray[np.float64]:
    """The English linker as a voter in `aggregate_chains`."""
    text = Text([Sentence(tokens) for tokens in passage.sentences])
    mentions = [text.mention(sentence, span) for sentence, *span in passage.mentions]
    order = sorted(range(len(mentions)), key=lambda index: mentions[index].place())
    same = np.eye(len(mentions))
    for later, antecedents in enumerate(english.shipped().rank(text, [mentions[index] for index in order])):
        del antecedents[later]
        same[later, :later] = same[:later, later] = (
            list(antecedents.values()) @ same[list(antecedents), :later]
        )
    places = np.argsort(order)
    return same[np.ix_(places, places)]
