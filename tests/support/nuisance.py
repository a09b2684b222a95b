"""Simulated players of a toy task, honest or not, who play at a chosen pace."""

import random

from corpora.models import Task
from spans import Span
from tests.support.corpus import store, toy_sentences
from tests.support.table import Clock, Guest

CAREFUL, INSTANT = 12, 0.1  # Seconds for a round.


def toy_lines(count, *, detector=False):
    """Each has a text of its own, and evaluation gold. The detector is always right."""
    return [
        {"tokens": [*each.tokens, f"n{each.number}"], "gold": each.gold}
        | ({"detectors": {"d": each.gold}} if detector else {})
        for each in toy_sentences(count)
    ]


def honest(gold, length, rng):
    return gold


def fallible(gold, length, rng):
    seen = [span for span in gold if rng.random() < 0.85]
    return [s._replace(start=s.start + 1) if s.width < 4 and rng.random() < 0.1 else s for s in seen]


def first_three(gold, length, rng):
    return [Span(0, 3)]


def last_token(gold, length, rng):
    return [Span(length - 1, length)]


def whole_sentence(gold, length, rng):
    return [Span(0, length)]


def every_token(gold, length, rng):
    return [Span(start, start + 1) for start in range(length)]


def nothing(gold, length, rng):
    return []


def at_random(gold, length, rng):
    start = rng.randrange(length - 2)
    return [Span(start, start + rng.randint(1, 2))]


class Crowd:
    def __init__(self, sentences, *, detector=False, wanted=3, **settings):
        store(lines := toy_lines(sentences, detector=detector), judgements_wanted=wanted)
        Task.objects.update(**settings)
        self.gold = {tuple(line["tokens"]): line["gold"] for line in lines}
        self.clock, self.rng = Clock(), random.Random(0)

    @property
    def task(self):
        return Task.objects.get()

    def play(self, strategy, rounds, seconds, guest=None):
        """Some rounds by one guest, who is new unless given. Returns the guest, who has then left."""
        guest = Guest(self.task, self.clock, player=guest and guest.player)
        for _ in range(rounds):
            if guest.play()["type"] == "searching":
                self.clock.advance(5)
                guest.look()
            tokens = guest.view["tokens"]
            for span in strategy(self.gold[tuple(tokens)], len(tokens), self.rng):
                guest.move("mark", span)
            self.clock.advance(seconds)
            guest.move("done")
        guest.leave()
        return guest
