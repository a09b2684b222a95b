"""The text around an anaphor, and its pieces for a page."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from corpora.items.loading import texts_of
from corpora.models import Sentence as Stored
from shellnouns.answers import WINDOW
from shellnouns.models import Anaphor
from shellnouns.ranker import Case, Place
from spans import Sentence, Span

PARAGRAPHS_BEFORE = 3
# For a text without paragraphs.
_MOST_BEFORE = 40
_LETTERS = "ABCDEFG"
_NOTHING = Span(0, 0)


class Piece(NamedTuple):
    """Consecutive tokens that are styled alike, with any space after them."""

    text: str
    is_anaphor: bool
    is_lit: bool

    @property
    def gap(self) -> str:
        return self.text[len(self.text.rstrip()) :]


@dataclass
class Passage:
    """Consecutive sentences by their offset from the anaphor's."""

    anaphor: Anaphor
    sentences: dict[int, Sentence]
    ids: dict[int, int]

    @classmethod
    def around(cls, anaphor: Anaphor, before: int = _MOST_BEFORE) -> "Passage":
        document = Stored.objects.filter(document=anaphor.sentence.document_id)
        ids = document.values_list("pk", flat=True)
        earlier = list(ids.filter(pk__lt=anaphor.sentence_id).order_by("-pk")[:before])
        later = list(ids.filter(pk__gte=anaphor.sentence_id).order_by("pk")[: WINDOW.stop])
        return cls.within(anaphor, dict(texts_of(Stored.objects.filter(pk__in=earlier + later))))

    @classmethod
    def within(cls, anaphor: Anaphor, document: dict[int, Sentence]) -> "Passage":
        ids = dict(enumerate(document, -list(document).index(anaphor.sentence_id)))
        return cls(anaphor, {offset: document[pk] for offset, pk in ids.items()}, ids)

    @property
    def window(self) -> list[int]:
        return [offset for offset in WINDOW if offset in self.sentences]

    @property
    def phrase(self) -> str:
        return self.sentences[0].text_of(self.anaphor.span)

    def text_of(self, place: list[int]) -> str:
        return self.sentences[place[0]].text_of(Span(place[1], place[2]))

    def holds(self, place: list[int]) -> bool:
        return place[0] in self.sentences and 0 <= place[1] < place[2] <= len(self.sentences[place[0]].tokens)

    def as_case(self, antecedent: list[int] | None = None) -> Case:
        """The window, widened to hold the antecedent."""
        reach = [*self.window, *(antecedent or ())[:1]]
        first, last = min(reach), max(reach)
        return Case(
            [self.sentences[offset] for offset in range(first, last + 1)],
            Place(-first, self.anaphor.start, self.anaphor.end),
            self.anaphor.noun,
            Place(antecedent[0] - first, *antecedent[1:]) if antecedent else None,
        )

    def paragraphs(
        self, lit: list[int] | None = None, offsets: range | None = None
    ) -> list[list[dict[str, Any]]]:
        """By default the anaphor's paragraph and three before it, and in any case the whole window."""
        if offsets is None:
            starts = [offset for offset in self.sentences if offset <= 0 and self._opens_paragraph(offset)]
            offsets = range(min(starts[-PARAGRAPHS_BEFORE - 1 :][0], WINDOW.start), WINDOW.stop)
        paragraphs: list[list[dict[str, Any]]] = []
        letters = dict(zip(self.window, _LETTERS, strict=False))
        for offset in filter(self.sentences.__contains__, offsets):
            if not paragraphs or self._opens_paragraph(offset):
                paragraphs.append([])
            span = Span(lit[1], lit[2]) if lit and lit[0] == offset else None
            paragraphs[-1].append(
                {"offset": offset, "letter": letters.get(offset), "pieces": self.pieces(offset, span)}
            )
        return paragraphs

    def pieces(self, offset: int, lit: Span | None = None, within: Span | None = None) -> list[Piece]:
        anaphor = self.anaphor.span if offset == 0 else _NOTHING
        lit, words = lit or _NOTHING, self.words(offset)
        shown = range(len(words))[within.start : within.end] if within else range(len(words))
        groups = groupby(shown, key=lambda at: (anaphor.start <= at < anaphor.end, lit.start <= at < lit.end))
        return [Piece("".join(words[at] for at in group), *look) for look, group in groups]

    def words(self, offset: int) -> list[str]:
        sentence = self.sentences[offset]
        return [token + " " * space for token, space in zip(sentence.tokens, sentence.spaces, strict=True)]

    def tokens(self) -> dict[str, list[str]]:
        return {str(offset): self.sentences[offset].tokens for offset in self.window}

    def _opens_paragraph(self, offset: int) -> bool:
        """A line break starts a paragraph. In hard-wrapped text, it takes a blank line."""
        before = self.sentences.get(offset - 1)
        return before is None or before.text[before.offsets[-1][1] :].count("\n") > self._is_wrapped

    @cached_property
    def _is_wrapped(self) -> bool:
        return any("\n" in sentence.text.strip() for sentence in self.sentences.values())
