"""Split raw text into sentences.

It uses rules rather than a model, so that a text splits the same way on every installation.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from spans.language import tokenise
from spans.sentence import Offsets

_UNSPACED_STOPS = frozenset("。！？｡")
_STOPS = frozenset(".!?…‼⁇⁈⁉؟۔।॥։።។။") | _UNSPACED_STOPS
_WRAP_WIDTHS = range(45, 133)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*")
LONG_SENTENCE = 100  # Tokens. A longer one may be split at its pauses.
_FEWEST_IN_A_PART, _USUAL_IN_A_PART, _MOST_IN_A_PART = 6, 25, 40
_PAUSES = ",;:–—…、，；：،؛"
_WORD = re.compile(r"\S+")


def segment(text: str, language: str, *, pretokenised: bool = False) -> list[Offsets]:
    """Each sentence's token offsets. Pretokenised text has space-separated tokens, one sentence per line."""
    if pretokenised:
        lines = [_words(text, *line.span()) for line in re.finditer(r"[^\r\n]+", text) if line[0].strip()]
        return lines if len(lines) != 1 else list(split_paragraph(text, lines[0]))
    sentences = []
    starts = [0, *(gap.end() for gap in _BLANK_LINE.finditer(text)), len(text)]
    for start, end in pairwise(starts):
        paragraph = text[start:end]
        for tokens in split_paragraph(paragraph, tokenise(paragraph, language)):
            sentences.append([(start + a, start + b) for a, b in tokens] if start else tokens)
    return sentences


def split_at_pauses(text: str, tokens: Offsets) -> Iterator[Offsets]:
    """Cut a long sentence into parts: at line ends, or else at pauses, or else evenly."""

    def merit(cut: int) -> tuple[int, int]:
        (_, end), (next_start, _) = tokens[cut - 1 : cut + 1]
        gap = text[end:next_start]
        if "\n" in gap:
            return 2, -cut
        if text[end - 1] in _PAUSES or text[end - 1] in _STOPS or len(gap) > 1:
            return 1, -cut
        return 0 if gap else -1, -abs(cut - first - _USUAL_IN_A_PART)

    first = 0
    while len(tokens) > LONG_SENTENCE and len(tokens) - first >= 2 * _FEWEST_IN_A_PART:
        latest = min(first + _MOST_IN_A_PART, len(tokens) - _FEWEST_IN_A_PART)
        cut = max(range(first + _FEWEST_IN_A_PART, latest + 1), key=merit)
        if merit(cut)[0] < 1 and len(tokens) - first <= _MOST_IN_A_PART:
            break
        yield tokens[first:cut]
        first = cut
    yield tokens[first:]


def looks_tokenised(text: str) -> bool:
    """Whether most commas and full stops follow a space. Those of abbreviations stay attached."""
    apart, attached = (len(re.findall(rf"{before}[,.](?!\S)", text)) for before in (" ", r"\w"))
    return apart >= 3 and apart > 3 * attached


def _words(text: str, start: int, end: int) -> Offsets:
    return [word.span() for word in _WORD.finditer(text, start, end)]


def split_paragraph(text: str, tokens: Offsets) -> Iterator[Offsets]:
    """Divide a paragraph's tokens into sentences."""
    longest_line = max(map(len, text.split("\n")))
    first = 0
    stop = ""  # The sentence-final punctuation just seen, ignoring any closing quotes after it.
    for index, ((start, end), (next_start, _)) in enumerate(pairwise(tokens), start=1):
        word, gap, following = text[start:end], text[end:next_start], text[next_start]
        if set(word) <= _STOPS:
            stop = word[-1]
        elif not _is_closing_punctuation(word):
            stop = ""
        after_stop = stop and (gap or (stop in _UNSPACED_STOPS and not _is_closing_punctuation(following)))
        after_line = "\n" in gap and not _was_wrapped(text, end, longest_line)
        # In tokenised text, a closing quote or bracket stands by itself after the stop.
        closes = following in "’”)]" and not text[next_start + 1 : next_start + 2].strip()
        continues = following.islower() or following in _STOPS or following in ",;:»" or closes
        if (after_stop or after_line) and not (continues and not (stop and "\n" in gap)):
            yield tokens[first:index]
            first, stop = index, ""
    if tokens:
        yield tokens[first:]


def _is_closing_punctuation(word: str) -> bool:
    return all(char in "\"'“" or unicodedata.category(char) in ("Pe", "Pf") for char in word)


def _was_wrapped(text: str, line_end: int, longest_line: int) -> bool:
    """Whether this line break comes from hard wrapping, rather than ending a heading or a list item."""
    length = line_end - text.rfind("\n", 0, line_end) - 1
    return longest_line in _WRAP_WIDTHS and length > 0.7 * longest_line
