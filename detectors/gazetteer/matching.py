"""Find a gazetteer's entries in sentences, with spaCy's matchers. spaCy loads on first use."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from detectors.gazetteer.reading import Entry
from detectors.phrases import Pieces, pieces_of, without_case
from spans import InputError, Sentence, Span
from spans.language import UNKNOWN, require_parses
from spans.overlap import Overlap
from spans.span import ScoredSpans

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

# Token attributes that a sentence's parse holds, and those that no sentence has.
_PARSED = frozenset({"POS", "TAG", "DEP"})
_UNAVAILABLE = re.compile(r"LEMMA|MORPH|ENT_.*|_")

_Match = tuple[int, int, int]  # The start and end tokens, and the entry's index.


class Gazetteer:
    """Marks every entry that the overlap rule allows. In a conflict the longest wins, and then the first.

    A token pattern that spaCy refuses raises `InputError`, with `name` as its file.
    """

    def __init__(
        self, entries: Sequence[Entry], language: str = "en", overlap: str = "nested", name: str = "gazetteer"
    ) -> None:
        from spacy.matcher import Matcher, PhraseMatcher
        from spacy.vocab import Vocab

        self.language, self.needs_parse = language, False
        self._entries, self._rule, self._name = entries, Overlap.named(overlap), name
        self._lock = threading.Lock()  # A match adds the sentence's words to the vocabularies.
        self._words, self._pieces = _vocabulary(language), Vocab()
        self._tokens = Matcher(self._words, validate=True)
        self._phrases = {any_case: PhraseMatcher(self._pieces) for any_case in (False, True)}
        for index, entry in enumerate(entries):
            if isinstance(entry.pattern, str):
                phrase = self._doc(pieces_of(entry.pattern), entry.any_case)
                self._phrases[entry.any_case].add(str(index), [phrase])
            else:
                self._add_token_pattern(str(index), entry.pattern, entry.line)

    def detect(self, sentences: Iterable[Sentence], setting: str = "") -> Iterator[ScoredSpans]:
        """Yield each sentence's spans, in order. All score 1, so every setting gives the same."""
        if self.needs_parse:
            sentences = require_parses(sentences, self.language, "a pattern with POS, TAG or DEP")
        for sentence in sentences:
            with self._lock:
                matches = {*self._phrase_matches(sentence), *self._token_matches(sentence)}
            spans = (
                Span(start, end, self._entries[index].label) for start, end, index in self._ranked(matches)
            )
            yield dict.fromkeys(self._rule.keep_compatible(spans), 1.0)

    def _ranked(self, matches: Iterable[_Match]) -> list[_Match]:
        """On the same tokens, an entry that matches in case comes before one that need not."""
        return sorted(matches, key=lambda m: (m[0] - m[1], m[0], self._entries[m[2]].any_case, m[2]))

    def _phrase_matches(self, sentence: Sentence) -> Iterator[_Match]:
        split, rejoined = Pieces.of(sentence), Pieces.of(sentence, rejoin=True)
        for pieces in [split] if split == rejoined else [split, rejoined]:
            for any_case, matcher in self._phrases.items():
                for key, start, end in matcher(self._doc(pieces.texts, any_case)) if len(matcher) else ():
                    if span := pieces.span(start, end):
                        yield span.start, span.end, int(self._pieces.strings[key])

    def _token_matches(self, sentence: Sentence) -> Iterator[_Match]:
        from spacy.parts_of_speech import IDS
        from spacy.tokens import Doc

        if not len(self._tokens):
            return
        layers: dict[str, Any] = {}
        if self.needs_parse and (parse := sentence.parse):
            pos = [tag if tag in IDS else "" for tag in parse.pos or ()]
            layers = {"pos": pos or None, "tags": parse.tags or None, "deps": parse.deps or None}
        doc = Doc(self._words, words=sentence.tokens, spaces=sentence.spaces, **layers)
        for key, start, end in self._tokens(doc, allow_missing=True):
            if start < end:
                yield start, end, int(doc.vocab.strings[key])

    def _doc(self, pieces: list[str], any_case: bool) -> "Doc":
        from spacy.tokens import Doc

        return Doc(self._pieces, words=list(map(without_case, pieces)) if any_case else pieces)

    def _add_token_pattern(self, key: str, pattern: list[dict[str, Any]], line: int) -> None:
        from spacy.errors import MatchPatternError

        where = f"{self._name}, line {line}"
        attributes = {name.upper() for token in pattern for name in token}
        if missing := next(filter(_UNAVAILABLE.fullmatch, sorted(attributes)), None):
            advice = 'match the words instead, as in {"LOWER": {"IN": ["mouse", "mice"]}}'
            raise InputError(f'{where}: sentences here have no token attribute "{missing}"; {advice}')
        self.needs_parse |= not attributes.isdisjoint(_PARSED)
        # Where spans may overlap, a pattern with "+" would otherwise mark every part of its match too.
        greedy = None if self._rule is Overlap.FLAT else "LONGEST"
        try:
            self._tokens.add(key, [pattern], greedy=greedy)
        except (MatchPatternError, ValueError, re.error) as error:
            lines = str(error).strip().splitlines()
            cause = next((each[2:] for each in lines if each.startswith("- ")), lines[0])
            raise InputError(f"{where}: spaCy cannot use this token pattern ({cause})") from None


def _vocabulary(language: str) -> "Vocab":
    """It knows the language's number words and stop words, but needs no tokeniser."""
    from spacy.util import get_lang_class
    from spacy.vocab import create_vocab

    try:
        known = get_lang_class(language)
    except ImportError:
        known = get_lang_class(UNKNOWN)
    vocabulary: Vocab = create_vocab(known.lang, known.Defaults)
    return vocabulary
