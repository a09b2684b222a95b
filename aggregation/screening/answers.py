"""Judgements as arrays, for comparing them with each other and with the text. Labels play no part."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, codes, distinct, is_among, numbered, total_by, unroll
from aggregation.rows import Rows
from aggregation.tables import Cue, joined
from aggregation.text import Text
from spans import Sentence

_MARKS_IN_PATTERN, _SHORT_SENTENCE = 3, 4
_PSEUDOCOUNT = 5


class Answers:
    """One entry for each judgement, and after those one for each check's gold."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences, every = sentences, np.arange(len(sentences))
        self.names, annotator = numbered([name for each in sentences for name in each.annotations])
        answers = [marks for each in sentences for marks in each.annotations.values()]
        checks = [index for index, each in enumerate(sentences) if each.is_check]
        answers += [sentences[index].gold or [] for index in checks]
        judges = np.array([len(each.annotations) for each in sentences], dtype=int)
        self.sentence: Ints = np.concatenate([np.repeat(every, judges), every[checks]])
        # An index into `names`, or just past them for gold.
        self.annotator: Ints = np.append(annotator, np.full(len(checks), len(self.names)))
        self.length: Ints = np.array([len(each.tokens) for each in sentences], dtype=int)

        # One entry per mark, in order of answer, start and end.
        self._size = size = int(self.length.max(initial=0)) + 1
        rows = Rows.of(answers, np.arange(len(answers)), size)
        self._answer, self._start, self._end = np.unravel_index(
            distinct(rows.extent), (len(answers) + 1, size, size)
        )

        self.marks: Floats = self.total(self._answer, None)
        # Equal for the identical answers to one sentence.
        self.content: Ints = joined(self.sentence, self._key(joined(self._start, self._end)))

    def total(self, answer: Ints, values: Floats | Ints | Bools | None) -> Floats:
        return total_by(answer, values, len(self.sentence))

    @cached_property
    def patterns(self) -> Ints:
        """(3, answers): keys of where the first marks lie, measured from the start, the end, or both ends."""
        length = self.length[self.sentence[self._answer]]
        is_early = np.arange(len(length)) - np.searchsorted(self._answer, self._answer) < _MARKS_IN_PATTERN
        start, end = self._start, self._end
        # Distances from the end are negative, so the three kinds of key differ.
        ways = (start, end), (start - length - 1, end - length - 1), (start, end - length - 1)
        return np.array([self._key(joined(*edges) * is_early) for edges in ways])

    @property
    def fills_short_sentence(self) -> Bools:
        length = self.length[self.sentence]
        return (length <= _SHORT_SENTENCE) & (self.total(self._answer, self._end - self._start) >= length)

    @cached_property
    def repeats_detectors(self) -> Bools:
        """Whether a detector proposed every mark, as when a suggestion is accepted, or if there is none."""
        found = [
            (index, spans)
            for index, each in enumerate(self.sentences)
            for spans in (*each.detectors.values(), *(shown.spans for shown in each.assisted.values()))
        ]
        rows = Rows.of([spans for _, spans in found], np.array([i for i, _ in found], dtype=int), self._size)
        extent = (self.sentence[self._answer] * self._size + self._start) * self._size + self._end
        return self.total(self._answer, ~is_among(extent, np.sort(rows.extent))) < 1

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """The answer and the place of each distinct start and end inside a sentence.

        A place is twice the position in `Text` of the token after the edge, plus 1 for an end.
        A mark on the whole sentence has no such edge, so its start is counted.
        """
        sentence = self.sentence[self._answer]
        first, places = self._text.first[sentence], 2 * len(self._text.words)
        is_last = self._end == self.length[sentence]
        starts = (self._answer * places + 2 * (first + self._start))[(self._start > 0) | is_last]
        ends = (self._answer * places + 2 * (first + self._end) + 1)[~is_last]
        answer, place = np.divmod(distinct(np.concatenate([starts, ends])), places)
        return answer, place

    def lift(self, counted: Bools) -> Floats:
        """(edges,): by what log factor the words around favour this place over the rest of the sentence.

        This is learned from the `counted` answers to other sentences. It averages below 0 for blind marks.
        """
        text, (answer, place) = self._text, self.edges
        sentence, token = unroll(text.length + 1)
        sentence, token = np.append(0, sentence), np.append(0, token)  # For the blank at the very start.
        is_inside, fold = (token > 0) & (token < text.length[sentence]), text.fold[sentence]
        readers = total_by(self.sentence, counted, len(text.length))[sentence] * is_inside
        marked = total_by(place, counted[answer], 2 * len(sentence)).reshape(-1, 2).T * is_inside
        rates, base = np.zeros(marked.shape), (marked.sum() + 1) / (2 * readers.sum() + 1)
        words, shapes = Cue(text.words, fold), Cue(joined(np.roll(text.shapes, 1), text.shapes), fold)
        for cue, shift in (
            (words, 0),
            (words, 1),
            (shapes, 0),
        ):  # The word after the edge, before it, and both shapes.
            cases, *hits = (cue.sum_elsewhere(np.roll(row, -shift)) for row in (readers, *marked))
            rates += np.roll((np.array(hits) + _PSEUDOCOUNT * base) / (cases + _PSEUDOCOUNT), shift, axis=1)
        usual = [total_by(sentence, row * is_inside, 0) / np.maximum(text.length - 1, 1) for row in rates]
        position, is_end = np.divmod(place, 2)
        ratio = rates[is_end, position] / np.maximum(np.array(usual)[is_end, sentence[position]], 1e-12)
        return np.where(is_inside[position], np.log(ratio), 0)

    @cached_property
    def _text(self) -> Text:
        return Text(self.sentences)

    def _key(self, of_marks: Ints) -> Ints:
        keys = np.zeros(len(self.sentence), dtype=np.uint64)
        np.add.at(keys, self._answer, of_marks)
        return keys


def sizes(keys: Ints, counted: Bools) -> Floats:
    """For each entry, how many counted entries have its key."""
    group = codes(keys)
    return total_by(group, counted, 0)[group]


def firsts(keys: Ints, by: Sequence[Ints | Floats] = ()) -> Bools:
    """Choose one entry for each key: the least when sorted `by` these columns, the last one first."""
    order = np.lexsort([*by, keys])
    chosen = np.zeros(len(keys), dtype=bool)
    chosen[order[np.unique(keys[order], return_index=True)[1]]] = True
    return chosen
