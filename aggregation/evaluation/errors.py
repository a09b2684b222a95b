"""Wrong spans by kind, with examples (section 7.3), for the players, each detector and silver."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from spans import Sentence, Span
from spans.mistakes import diagnose
from spans.span import ScoredSpans

MISSED = "missed"
_EXAMPLES, _CONTEXT_TOKENS, _LONGEST_EXAMPLE = 3, 4, 14


def errors_by_kind(
    sentences: Sequence[Sentence], silver: Sequence[ScoredSpans], *, use_parse: bool
) -> dict[str, Any]:
    """Count each source's errors. A gold span counts as missed if no wrong span was an attempt at it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    # At most one example per sentence, or several players' shared mistake would fill the list.
    examples: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    sources: dict[str, None] = {}
    for index, sentence in enumerate(sentences):
        sentence = sentence if use_parse else replace(sentence, parse=None)
        gold = sentence.gold or []
        for source, marks in _answers(sentence, silver[index] if silver else None):
            sources[source] = None
            wrong = [(mark, mistake) for mark in marks if (mistake := diagnose(sentence, mark, gold))]
            missed = set(gold) - {*marks, *(mistake.meant for _, mistake in wrong)}
            found = [(str(mistake.kind), mark, mistake.meant) for mark, mistake in wrong]
            for kind, mark, meant in [*found, *((MISSED, None, span) for span in sorted(missed))]:
                counts[kind][source] += 1
                if len(examples[kind]) < _EXAMPLES and (example := _example(sentence, mark, meant)):
                    examples[kind].setdefault(index, example | {"source": source})
    kinds = [
        {"kind": kind, "counts": [counts[kind][s] for s in sources], "examples": [*examples[kind].values()]}
        for kind in sorted(counts, key=lambda kind: (kind == MISSED, -counts[kind].total(), kind))
    ]
    return {"sources": list(sources), "kinds": kinds}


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
        "marked": mark and _in_context(sentence, mark, shown),
        "gold": meant and _in_context(sentence, meant, shown),
    }


def _in_context(sentence: Sentence, span: Span, shown: Span) -> list[str]:
    """Return the shown text before the span, inside it and after it, and then its label."""
    left, start = sentence.offsets[shown.start][0], sentence.offsets[span.start][0]
    end, right = sentence.offsets[span.end - 1][1], sentence.offsets[shown.end - 1][1]
    return [sentence.text[left:start], sentence.text[start:end], sentence.text[end:right], span.label]
