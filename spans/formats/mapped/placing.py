"""Turn a record's spans into marks on its text, whether they are given by characters, tokens or words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from spans.formats.mapped.entries import Entry
from spans.formats.mapped.values import Found
from spans.formats.source import Source
from spans.formats.standoff import BLANK_TOKEN, Mark, token_marks
from spans.sentence import Offsets, join_tokens, locate
from spans.span import Span

CHARACTERS, TOKENS, TOKENS_INCLUSIVE = "code-points", "tokens", "tokens-inclusive"

_AMBIGUOUS = "that is ambiguous, as the text has them more or less often than they are listed"


class Passage:
    """A record's text, and the offsets of its tokens if it has any."""

    def __init__(self, source: Source, entry: Entry) -> None:
        self._source, self._line = source, entry.line
        self.text, self._tokens = entry.words, entry.tokens or []
        self.offsets: Offsets = []
        words = [token.strip() for token in self._tokens if token.strip()]
        if entry.text is not None and (located := locate(words, entry.text)) is not None:
            self.offsets = located
        elif entry.text is None or entry.tagged:
            spaces = entry.spaces if len(entry.spaces or ()) == len(words) else None
            self.text, self.offsets = join_tokens(words, [" " * bool(each) for each in spaces or words])
            if len(words) < len(self._tokens):
                source.notice(BLANK_TOKEN, entry.line)
            if entry.text is not None:
                source.notice("the tokens do not spell the text, so the tokens are read", entry.line)
        elif words:
            source.notice("the tokens do not spell the text, so it is tokenised afresh", entry.line)

    def tagged(self, spans: Iterable[Span]) -> list[Mark]:
        return token_marks(self._source, self._tokens, self.offsets, spans, [self._line] * len(self._tokens))

    def marks(self, spans: Sequence[Found], unit: str, line: int) -> list[Mark]:
        """The spans that have offsets. Those in characters are yet to be checked against the text."""
        marks = []
        for span in spans:
            if span.bounds is None:
                continue
            if unit == CHARACTERS and not span.in_tokens:
                marks.append(Mark(*span.bounds, span.label, line, span.quote))
                continue
            start, end = span.bounds[0], span.bounds[1] + (unit != TOKENS)
            if not (self.offsets and 0 <= start < end <= len(self._tokens)):
                cause = f"the span from token {start} to {span.bounds[1]} does not fit the record's"
                raise self._source.error(f"{cause} {len(self._tokens)} tokens; see --offsets", line)
            marks += [mark._replace(quote=span.quote) for mark in self.tagged([Span(start, end, span.label)])]
        return marks

    def possible_units(self, entry: Entry) -> set[str]:
        """The units in which the record's spans would all fit its tokens, quotes and tags."""
        spans = [span for each in entry.answers.values() for span in each if span.bounds]
        tagged = {mark[:2] for each in entry.tagged.values() for mark in self.tagged(each)}
        edges = {edge for token in self.offsets for edge in token}
        possible = set()
        for unit in (CHARACTERS, TOKENS, TOKENS_INCLUSIVE):
            is_inclusive = unit == TOKENS_INCLUSIVE
            if unit == CHARACTERS:
                fits = all(not span.in_tokens and edges.issuperset(span.bounds or ()) for span in spans)
            else:
                bounds = [span.bounds for span in spans if span.bounds]
                fits = bool(self.offsets) and all(
                    0 <= a < b + is_inclusive <= len(self._tokens) for a, b in bounds
                )
            marks = self.marks(spans, unit, entry.line) if fits else []
            quoted = all(
                m.quote is None or _letters(m.quote) == _letters(self.text[m.start : m.end]) for m in marks
            )
            if fits and quoted and (not spans or tagged <= {mark[:2] for mark in marks}):
                possible.add(unit)
        return possible

    def find(self, spans: Iterable[tuple[Found, int]]) -> list[Mark]:
        """Place the spans that are given only by their words, each with its line.

        Words that are in the text more often than they are listed are ambiguous, and are left out.
        """
        listed: dict[str, list[tuple[str, int]]] = {}
        for span, line in spans:
            if span.bounds is None and span.quote and span.quote.strip():
                listed.setdefault(span.quote.strip(), []).append((span.label, line))
        marks: list[Mark] = []
        # Longer phrases go first, so that "York" need not be the one in "New York".
        for words, given in sorted(listed.items(), key=lambda pair: -len(pair[0])):
            places = self._places(words)
            outside = [(a, b) for a, b in places if not any(m.start <= a and b <= m.end for m in marks)]
            places = outside if len(outside) == len(given) else places
            if len(places) == 1 or len(places) == len(given):
                places *= len(given) // len(places)
                marks += [Mark(*place, *each) for place, each in zip(places, given, strict=True)]
                continue
            cause = _AMBIGUOUS if places else "they are not in the text"
            for _, line in given:
                self._source.notice(
                    f"a span given only by its words is left out: {cause}", line, f'"{words:.60}"'
                )
        return marks

    def _places(self, words: str) -> Offsets:
        """Where the words are: as they are given, or failing that in another case."""
        forms = {unicodedata.normalize(form, words) for form in ("NFC", "NFD")}
        phrase = "|".join(r"\s*".join(map(re.escape, form.split())) for form in forms)
        whole = rf"(?<!\w)(?:{phrase})(?!\w)"
        # Chinese has no spaces around its words, and Korean joins particles to them.
        unspaced = rf"(?<![A-Za-z0-9])(?:{phrase})(?![A-Za-z0-9])" if words.isascii() else phrase
        patterns = [whole, f"(?i){whole}", unspaced] if words.lower() != words.upper() else [unspaced]
        matches = ([found.span() for found in re.finditer(pattern, self.text)] for pattern in patterns)
        return next(filter(None, matches), [])


def _letters(text: str) -> str:
    return "".join(text.split())
