"""Simulated players of the linking game. They read in order, and answer only what is asked."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from linking import linker, rules
from linking.answers import NEW, NOT_ASKED, Answer, Mention, Reply, first_mentions
from linking.entities import Entities
from linking.text import Text

_NEARBY = 10  # A wrong link goes to one of so many mentions before.


class Document:
    """A document with gold chains, cut into passages as a site would cut it."""

    def __init__(self, text: Text, gold: Answer, language: str = "en") -> None:
        self.text, self.gold, self.entity = text, gold, first_mentions(gold)
        self.guesses = linker.link(text, list(gold), language)
        self.passages = [part.within(gold) for part in text.passages()]
        self.asked = [linker.questions(self.guesses, mentions) for mentions in self.passages]
        self.pipeline = {mention: each.reply for mention, each in self.guesses.items() if each.is_played}


@dataclass(frozen=True)
class Player:
    misses: float = 0  # The share of links for which they say "new".
    slips: float = 0  # The share of replies that go to a mention nearby, at random.
    searches: float = 1  # How often they use Find, when the right entity is not among those offered.

    def play(self, document: Document, chance: random.Random) -> list[Answer]:
        answers: list[Answer] = []
        for mentions, asked in zip(document.passages, document.asked, strict=True):
            own = {mention: reply for answer in answers for mention, reply in answer.items()}
            entities = Entities(own, {mention: document.text.words(mention) for mention in own})
            answer: Answer = dict.fromkeys(mentions, NOT_ASKED)
            for mention in asked:
                before = mentions[: mentions.index(mention)]
                likely = (each for each in document.guesses[mention].likely if each in own)
                offered = entities.offered(likely)
                findable = list(own) if chance.random() < self.searches else []
                shown = (each for each in [*reversed(before), *offered, *reversed(findable)])
                right = next(
                    (each for each in shown if document.entity[each] == document.entity[mention]), None
                )
                answer[mention] = NEW if right is None or chance.random() < self.misses else right
                if before and chance.random() < self.slips:
                    answer[mention] = chance.choice(before[-_NEARBY:])
            answers.append(answer)
        return answers


PERFECT = Player()
NOISY = Player(misses=0.15, slips=0.05, searches=0.5)


def strategies(read: Sequence[tuple[Text, Answer]], chance: random.Random) -> dict[str, dict[str, float]]:
    """Each strategy's mean points in a round, against each opponent."""
    points = defaultdict[str, defaultdict[str, list[int]]](lambda: defaultdict(list))
    for text, gold in read:
        document, by_strings = Document(text, gold), Document(text, gold, "xx")
        plays = {name: list(strategy(document, chance)) for name, strategy in _STRATEGIES.items()}
        another = NOISY.play(document, chance)
        for index, asked in enumerate(document.asked):
            own = set(document.passages[index])
            opponents = {
                "A careful player": another[index],
                "The English linker": {m: reply for m, reply in document.pipeline.items() if m in own},
                "String matches": {m: reply for m, reply in by_strings.pipeline.items() if m in own},
            }
            for name, answers in plays.items() if asked else ():
                for opponent, opposing in opponents.items():
                    scored = rules.verdicts(answers[index], opposing, document.entity, asked)
                    points[name][opponent].append(rules.points(answers[index], scored))
    return {name: {opponent: fmean(each) for opponent, each in row.items()} for name, row in points.items()}


def _habit(choose: Callable[[list[Mention], random.Random], Reply]) -> "Strategy":
    """A strategy that does not read. It chooses among the mentions before the one in question."""

    def play(document: Document, chance: random.Random) -> Iterator[Answer]:
        for mentions in document.passages:
            yield {
                mention: choose(mentions[:at], chance) if at else NEW for at, mention in enumerate(mentions)
            }

    return play


Strategy = Callable[[Document, random.Random], Iterator[Answer] | list[Answer]]
_STRATEGIES: dict[str, Strategy] = {
    "careful": NOISY.play,
    "new_to_everything": _habit(lambda before, chance: NEW),
    "all_in_one_chain": _habit(lambda before, chance: before[-1]),
    "random": _habit(lambda before, chance: NEW if chance.random() < 0.5 else chance.choice(before)),
}
