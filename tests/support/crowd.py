"""Simulated players."""

import random
from dataclasses import replace

from spans import Span
from spans.span import in_order


def judged(sentences, players, *, seed=0, pool=12):
    """Each player has a skill of their own; "p0" clicks at random."""
    chance = random.Random(seed)
    skills = {f"p{number}": chance.uniform(0.55, 0.9) for number in range(pool)}

    def answer(name, sentence):
        length, labels = len(sentence.tokens), [span.label for span in sentence.gold]
        starts = chance.sample(range(length - 1), 3 if name == "p0" else int(chance.random() < 0.15))
        spans = [Span(start, start + chance.randint(1, 2), chance.choice(labels)) for start in starts]
        for span in sentence.gold if name != "p0" else ():
            roll = chance.random()
            if roll < skills[name]:
                spans.append(span if chance.random() < 0.9 else span._replace(label=chance.choice(labels)))
            elif roll < skills[name] + 0.12:
                spans.append(span._replace(start=span.start + 1))
        return in_order(spans)

    return [
        replace(
            sentence,
            annotations={name: answer(name, sentence) for name in chance.sample(sorted(skills), players)},
        )
        for sentence in sentences
    ]
