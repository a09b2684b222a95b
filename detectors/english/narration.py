"""Compose sentences of storytelling from templates, for the shipped detectors to train on.

They balance `dialogue`: a phrase between commas is an apposition here, and a vocative there. They also show
that "a bell rang" is a clause, although a parser that learned from news often reads it like "a law passed
in May". The templates and word lists were written and labelled by a model.
"""

import random
from collections.abc import Sequence

from detectors.english.dialogue import TITLES, phrases_and_names, typeset
from spans import Sentence, from_brackets

_PEOPLE = (
    "man woman boy girl soldier servant merchant shepherd tailor maid king princess hunter lawyer beggar "
    "teacher blacksmith peasant parson student lady gentleman fisherman cook"
)
_RELATIVES = "son daughter wife husband brother sister mother father uncle aunt friend master neighbour nurse"
_THINGS = "bell door wind owl bird clock cat horse wolf crow light voice leaf carriage fire dog shadow window"
_QUALITIES = "old young tall little poor rich kind honest clever quiet stout cruel pretty good faithful dark"
_INTRANSITIVE = (
    "laughed sighed waited stopped turned smiled moved stirred howled creaked knocked appeared passed "
    "called rang sang stood sat lay fell slept crept ran wept paused trembled returned walked"
)
_TRANSITIVE = "saw found took watched followed carried opened loved heard met kept remembered called left"
_MANNERS = "softly slowly again somewhere suddenly twice quietly outside"
_PLACES = "in behind near beside under beyond at by"
_FRAMES = [
    "{thing} {went} {place} .",
    "{thing} {went} {how} {place} .",
    "{person} {went} {how} .",
    "{person} {went} and {did} {phrase} .",
    "{person} {did} {phrase} , and {thing} {went} .",
    "{person} {went} {place} ; {thing} {went} {how} .",
    "{person} {went} , holding {phrase} .",
    "{place} {went} {described} .",
    "{described} {comma}{went} {place} .",
    "{described} {comma}{did} {phrase} .",
    "{described} {comma}had {went_regularly} {how} .",
    "{pronoun} {did} {described} .",
    "{pronoun} {went} {beside} {described} .",
    "{pronoun} spoke to {described} .",
    "[It] was {described} .",
    "There was once {described} .",
    "“ [This] is {described} , ” said {person} .",
]


def compose(treebank: Sequence[Sentence], count: int, rng: random.Random) -> list[Sentence]:
    """Return `count` sentences with gold. Their names and some of their phrases are the treebank's."""
    phrases, names = phrases_and_names(treebank)
    return [_sentence(phrases, names, rng) for _ in range(count)]


def _sentence(phrases: list[str], names: list[str], rng: random.Random) -> Sentence:
    def one_of(words: str) -> str:
        return rng.choice(words.split())

    def common(nouns: str, determiners: str = "the a") -> str:
        words = f"{one_of(_QUALITIES)} {one_of(nouns)}" if rng.random() < 0.5 else one_of(nouns)
        determiner = one_of(determiners)
        return f"{'an' if determiner == 'a' and words[0] in 'aeiou' else determiner} {words}"

    def name() -> str:
        return f"{rng.choice(TITLES)} {rng.choice(names)}" if rng.random() < 0.4 else rng.choice(names)

    def role() -> str:
        return rng.choice([common(_PEOPLE), common(_RELATIVES, "[his] [her] [my] [our] [their]")])

    pronoun, did = f"[{one_of('he she I we they')}]", one_of(_TRANSITIVE)
    predicate = rng.choice([f"{one_of(_TRANSITIVE)} {rng.choice(phrases)}", f"was {one_of(_QUALITIES)}"])
    described = rng.choice(
        [
            f"[{name()} , [{role()}]]",
            f"[{name()} , [{role()}]]",
            f"[{role()} , [{common(_PEOPLE, 'a')}]]",
            f"[{role()} , [{name()}]]",
            f"[{rng.choice([name(), role()])} , who {predicate}]",
            f"[{common(_THINGS)} , which {predicate}]",
            f"[{common(_PEOPLE)} who {predicate}]",
            f"[{common(_THINGS)} {one_of('that which')} {pronoun} {one_of(_TRANSITIVE)}]",
            f"[{common(_PEOPLE, 'the')} {pronoun} {one_of(_TRANSITIVE)}]",
        ]
    )
    went = one_of(_INTRANSITIVE)
    line = rng.choice(_FRAMES).format(
        thing=f"[{common(_THINGS)}]",
        person=f"[{rng.choice([name(), role(), role()])}]",
        pronoun=pronoun,
        described=described,
        comma=", " if " , " in described else "",
        phrase=rng.choice(phrases),
        place=f"{one_of(_PLACES)} {rng.choice(phrases)}",
        beside=one_of(_PLACES),
        did=did,
        went=went,
        went_regularly=went if went.endswith("ed") else "gone",
        how=one_of(_MANNERS),
    )
    tokens, gold = from_brackets(line)
    return typeset([tokens[0][0].upper() + tokens[0][1:], *tokens[1:]], gold)
