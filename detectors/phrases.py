"""Compare phrases with sentences, however each was tokenised or typed.

Both are cut into pieces that no tokeniser decides: runs of letters and digits, and single other characters.
So "Jean-Luc" equals the tokens "Jean", "-", "Luc", but "apart" does not equal "a", "part".
"""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import regex

from spans import Sentence, Span

# These scripts put no spaces between words, so each of their characters is a piece.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_PIECE = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|\S", regex.VERSION1)
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("’‘ʼ´`′", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("‐‑‒–—−", "-")
)


def pieces_of(text: str) -> list[str]:
    """Unicode forms, kinds of apostrophe, quotation mark and dash, and spacing make no difference."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text.translate(_PLAIN_PUNCTUATION)))
    return list(_PIECE.findall(text))


def without_case(piece: str) -> str:
    # Turkish "İ" folds to "i" and a combining dot, which nobody types.
    return piece.replace("İ", "i").casefold()


@dataclass(frozen=True)
class Pieces:
    """A sentence's pieces, and the tokens that start and end at positions among them."""

    texts: list[str]
    _starts: dict[int, int]
    _ends: dict[int, int]

    @classmethod
    def of(
        cls, sentence: Sentence, cut: Callable[[str], list[str]] = pieces_of, *, rejoin: bool = False
    ) -> "Pieces":
        """Cut each token. With `rejoin`, a word that the tokeniser split ("can", "not") is one piece."""
        texts: list[str] = []
        starts: dict[int, int] = {}
        ends: dict[int, int] = {}
        previous = (-1, -1)
        for index, (start, end) in enumerate(sentence.offsets):
            # The words of a contraction ("de" and "el" in "del") share their range, and are matched as one.
            if (start, end) != previous:
                if not (new := cut(sentence.text[start:end])):
                    continue
                if rejoin and start == previous[1] and len(word := cut(texts[-1] + new[0])) == 1:
                    del ends[len(texts)]
                    texts[-1:] = word + new[1:]
                else:
                    starts[len(texts)] = index
                    texts += new
            ends[len(texts)], previous = index + 1, (start, end)
        return cls(texts, starts, ends)

    def span(self, start: int, end: int, label: str = "") -> Span | None:
        """The tokens that these pieces make up, or `None` if they start or end inside a token."""
        is_whole = start in self._starts and end in self._ends
        return Span(self._starts[start], self._ends[end], label) if is_whole else None
