"""Shared code for the writers, including the notices about what a format cannot represent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from urllib.parse import unquote

from spans import entity_ids
from spans.errors import InputError, Notices
from spans.formats.splitting import Split
from spans.formats.standoff import Mark
from spans.sentence import Sentence
from spans.span import ScoredSpans, Span, in_order

USUAL_LABEL = "mention"  # For a span without a label, where a tool cannot do without one.

_NOT_IN_A_TOKEN = re.compile("[\\s\0-\x1f\ufeff\ufffe\uffff]")
_LAYER_NAMES = {"spans": "silver", "gold": "gold"}
_RESERVED_NAMES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """The options for one write. `layer` is "spans" or "gold". `label` is given to spans that have none."""

    format: str
    layer: str
    label: str
    notices: Notices
    only_judged: bool = False
    split: Split | None = None

    def layer_of(self, sentence: Sentence) -> Iterable[Span] | None:
        return sentence.spans if self.layer == "spans" else sentence.gold

    def selected(self, sentences: Iterable[Sentence], *, holds_all_layers: bool) -> Iterator[Sentence]:
        """With `only_judged`, leave out the sentences for which the file would hold no answer at all."""
        if not self.only_judged:
            yield from sentences
            return
        wanted = "judgements, silver or gold" if holds_all_layers else _LAYER_NAMES[self.layer]
        is_empty = True
        for sentence in sentences:
            has_any = sentence.annotations or sentence.gold is not None or sentence.spans is not None
            if has_any if holds_all_layers else self.layer_of(sentence) is not None:
                is_empty = False
                yield sentence
            else:
                self.notices.add(f"a sentence without {wanted} is left out", _location(sentence))
        if is_empty:
            raise InputError(f"no sentence has {wanted}, so there is nothing to write with --only-judged")

    def note_loss(self, what: str, sentence: Sentence, detail: str = "") -> None:
        location = _location(sentence)
        self.notices.add(f"{self.format} {what}", f"{location}, {detail}" if detail else location)

    def spans_of(self, sentence: Sentence) -> ScoredSpans:
        """The requested layer's spans, in order. Each other layer that the sentence has gets a notice."""
        chosen = self.layer_of(sentence)
        other, others = ("gold", sentence.gold) if self.layer == "spans" else ("spans", sentence.spans)
        if sentence.annotations or sentence.detectors:
            self.note_loss(
                "cannot hold a sentence's judgements and detector scores; jsonl keeps them", sentence
            )
        if others:
            self.note_loss(f'holds one layer, so a sentence\'s "{other}" is left out; see --layer', sentence)
        self.warn_of_chains(sentence)
        if chosen is None and self.format != "conllu":
            missing = "no silver yet" if self.layer == "spans" else "no gold"
            what = f"cannot tell a sentence with {missing} from one with nothing in it; see --only-judged"
            self.note_loss(what, sentence)
        return self.labelled(chosen or ())

    def warn_of_chains(self, sentence: Sentence) -> None:
        if self.format not in ("conllu", "conll2012") and entity_ids.rows_of(sentence):
            self.note_loss("cannot hold coreference chains, so a sentence's links are left out", sentence)

    def outermost(self, spans: ScoredSpans, sentence: Sentence, flat: str, nested: str) -> list[Span]:
        """The spans for the field `flat`, in which none may overlap. The field `nested` holds them all."""
        kept = without_overlaps(spans)
        for span in (span for span in spans if span not in kept):
            what = f'leaves a span inside or across another out of "{flat}", and keeps it in "{nested}"'
            self.note_loss(what, sentence, f'"{sentence.text_of(span)}"')
        return kept

    def labelled(self, spans: Iterable[Span]) -> ScoredSpans:
        return {
            span._replace(label=span.label or self.label): spans[span] if isinstance(spans, dict) else 1.0
            for span in in_order(spans)
        }

    def marks(self, sentences: Sequence[Sentence], layers: Iterable[ScoredSpans]) -> list[Mark]:
        """Convert each sentence's spans to character offsets into the sentences' concatenated text."""
        marks = []
        bases = accumulate((len(sentence.text) for sentence in sentences), initial=0)
        for sentence, spans, base in zip(sentences, layers, bases, strict=False):
            offsets = [(-1, -1), *sentence.offsets, (-1, -1)]
            for span, score in spans.items():
                first, last = offsets[span.start + 1], offsets[span.end]
                words = sentence.text_of(span)
                if first == offsets[span.start] or last == offsets[span.end + 1]:
                    what = "cannot divide a contraction, so a span takes in all of it"
                    self.note_loss(what, sentence, f'"{words}"')
                marks.append(Mark(base + first[0], base + last[1], span.label, quote=words, score=score))
        return marks

    def bare_tokens(self, sentence: Sentence) -> list[str]:
        """The tokens for a format that stores no text, with white space in them replaced by "_"."""
        if sentence.text.strip() != " ".join(sentence.tokens):
            self.note_loss("keeps a sentence's tokens, but not its spacing", sentence)
        tokens = [_NOT_IN_A_TOKEN.sub("_", token) for token in sentence.tokens]
        if tokens != sentence.tokens:
            self.note_loss('cannot hold white space in a token, so it is written as "_"', sentence)
        return tokens

    def warn_if_unlabelled(self, marks: Iterable[Mark]) -> None:
        if not all(mark.label for mark in marks):
            self.notices.add(f"{self.format} itself wants a label on every span; give one with --label")


class FileStems:
    """Gives each document a unique file name that is valid on every operating system."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def of(self, document: str) -> str:
        stem = wanted = re.sub(r"[^\w-]+", "_", document).encode()[:150].decode(errors="ignore") or "document"
        number = len(self._taken)
        while stem.casefold() in self._taken or _RESERVED_NAMES.match(stem):
            stem = f"{wanted}-{(number := number + 1)}"
        self._taken.add(stem.casefold())
        return stem


def without_overlaps(spans: ScoredSpans) -> list[Span]:
    """Where spans overlap, keep the longest, then the most probable, then the first."""
    kept, taken = [], set[int]()
    for span in sorted(spans, key=lambda span: (-span.width, -spans[span])):
        if taken.isdisjoint(tokens := range(span.start, span.end)):
            kept.append(span)
            taken.update(tokens)
    return in_order(kept)


def _location(sentence: Sentence) -> str:
    return f"{sentence.doc}, sentence {sentence.number}"


def quote_label(label: str, special: str = "") -> str:
    """Percent-encode white space and the `special` characters, which would otherwise end the field."""
    unsafe = f"[\\s\0-\x1f%{re.escape(special)}]"
    return re.sub(unsafe, lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), label)


def unquote_label(label: str) -> str:
    return unquote(label).replace("\0", "")
