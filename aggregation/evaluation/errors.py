"""Wrong spans by kind, with examples (section 7.3), for the players, each detector and silver."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from spans import Sentence, Span
from spans.mistakes import diagnose
from spans.span import ScoredSpans

MISSED = "missed"
_EXAMPLES, _CONTEXT_TOKENS, _LONGEST_EXAMPLE = 3, 4, 14


def errors_by_kind(
    sentences: Sequence[Sentence], silver: Sequence[ScoredSpans], *, use_parse: bool
) -> dict[str, Any]:
    """A gold span counts as missed when no wrong span was an attempt at it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    # One for each sentence, as a common mistake would fill the list with itself.
    examples: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    sources: dict[str, None] = {}
    for place, sentence in enumerate(sentences):
        sentence = sentence if use_parse else replace(sentence, parse=None)
        gold = sentence.gold or []
        for source, marks in _answers(sentence, silver[place] if silver else None):
            sources[source] = None
            wrong = [(mark, mistake) for mark in marks if (mistake := diagnose(sentence, mark, gold))]
            missed = set(gold) - {*marks, *(mistake.meant for _, mistake in wrong)}
            found = [(str(mistake.kind), mark, mistake.meant) for mark, mistake in wrong]
            for kind, mark, meant in [*found, *((MISSED, None, span) for span in sorted(missed))]:
                counts[kind][source] += 1
                if len(examples[kind]) < _EXAMPLES and (example := _example(sentence, mark, meant)):
                    examples[kind].setdefault(place, example | {"source": source})
    return {
        "sources": list(sources),
        "kinds": [
            {
                "kind": kind,
                "counts": [counts[kind][source] for source in sources],
                "examples": [*examples[kind].values()],
            }
            for kind in sorted(counts, key=lambda kind: (kind == MISSED, -counts[kind].total(), kind))
        ],
    }


def _answers(sentence: Sentence, silver: ScoredSpans | None) -> Iterator[tuple[str, Collection[Span]]]:
    yield from (("Players", marks) for marks in sentence.annotations.values())
    if silver is not None:
        yield "Silver", silver
    for name, found in sentence.detectors.items():
        yield f"Detector {name}", [span for span, score in found.items() if score >= 0.5]


def _example(sentence: Sentence, mark: Span | None, meant: Span | None) -> dict[str, Any] | None:
    spans = [span for span in (mark, meant) if span]
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    if end - start > _LONGEST_EXAMPLE:
        return None
    shown = Span(max(start - _CONTEXT_TOKENS, 0), min(end + _CONTEXT_TOKENS, len(sentence.tokens)))
    return {
        "marked": mark and in_context(sentence, mark, shown),
        "gold": meant and in_context(sentence, meant, shown),
    }


def in_context(sentence: Sentence, span: Span, shown: Span) -> list[str]:
    """The text before the span, its own, that after it, and its label."""
    cuts = [
        sentence.offsets[token][side]
        for token, side in [(shown.start, 0), (span.start, 0), (span.end - 1, 1), (shown.end - 1, 1)]
    ]
    return [*(sentence.text[a:b] for a, b in pairwise(cuts)), span.label]
