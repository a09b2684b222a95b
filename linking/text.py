"""A document's tokens as one sequence, and cutting it into passages."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from linking.answers import Mention
from spans import Sentence, Span

WORDS_A_PASSAGE = 150


class Text:
    """Consecutive sentences of a document. `start` is the position of their first token in it."""

    def __init__(self, sentences: Sequence[Sentence], start: int = 0) -> None:
        self.sentences, self.start = sentences, start
        self.tokens = [token for sentence in sentences for token in sentence.tokens]
        *self.starts, self.end = accumulate((len(each.tokens) for each in sentences), initial=start)

    def mention(self, sentence: int, span: Sequence[int] | Span) -> Mention:
        start, end, *_ = span
        return Mention(self.starts[sentence] + start, self.starts[sentence] + end)

    def locate(self, mention: Mention) -> tuple[int, Span]:
        """The index of its sentence, and its span there."""
        index = bisect_right(self.starts, mention.start) - 1
        return index, Span(mention.start - self.starts[index], mention.end - self.starts[index])

    def words(self, mention: Mention) -> str:
        index, span = self.locate(mention)
        return " ".join(self.sentences[index].text_of(span).split())

    def within(self, mentions: Iterable[Mention]) -> list[Mention]:
        return [each for each in mentions if self.start <= each.start < self.end]

    def part(self, start: int, size: int) -> "Text":
        """So many sentences, from the one that begins at this position."""
        first = bisect_right(self.starts, start) - 1
        return Text(self.sentences[first : first + size], start)

    def passages(self) -> list["Text"]:
        """Whole sentences, in parts of about the same size."""
        sizes = [sum(any(map(str.isalnum, token)) for token in each.tokens) for each in self.sentences]
        found, first, left, words = [], 0, sum(sizes), 0
        for index, size in enumerate(sizes):
            wanted = left / max(round(left / WORDS_A_PASSAGE), 1)
            if words and words + size / 2 > wanted:
                found.append(Text(self.sentences[first:index], self.starts[first]))
                first, left, words = index, left - words, 0
            words += size
        return [*found, Text(self.sentences[first:], self.starts[first])] if sizes else []
