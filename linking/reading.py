"""Passages for reading, with each chain's colour and number, and replies in words."""

from collections.abc import Iterable, Mapping

from django.utils.translation import gettext as _

from linking.answers import NOT_A_PHRASE, NOTHING, Answer, Mention, Reply, chains_of
from linking.text import Text
from research.console.marked_text import Piece, gap_after, pieces
from spans import Span
from spans.span import in_order


def numbered(answer: Answer, mentions: Iterable[Mention]) -> dict[Mention, int]:
    """Each mention's chain, numbered as on the board. One alone has 0, and a non-entity is left out."""
    chains = chains_of(answer, mentions)
    linked = sorted((chain for chain in chains if len(chain) > 1), key=lambda chain: chain[1].place())
    alone = {chain[0]: 0 for chain in chains}
    return alone | {mention: number for number, chain in enumerate(linked, 1) for mention in chain}


def marked(text: Text, numbers: Mapping[Mention, int]) -> list[Piece]:
    marks: list[list[Span]] = [[] for _ in text.sentences]
    for mention in text.within(numbers):
        index, span = text.locate(mention)
        marks[index].append(span._replace(label=str(numbers[mention] or "")))
    labels = [str(number) for number in range(1, max(numbers.values(), default=0) + 1)]
    found = []
    for sentence, spans in zip(text.sentences, marks, strict=True):
        found += [*pieces(sentence, in_order(spans), labels), Piece(gap_after(sentence) or " ")]
    return found


def in_words(reply: Reply, words: Mapping[Mention, str]) -> str:
    if isinstance(reply, Mention):
        return f"“{words[reply]}”" if reply in words else _("an earlier phrase")
    return {NOTHING: _("Refers to nothing"), NOT_A_PHRASE: _("Not a phrase")}.get(reply, _("New"))
