"""The evaluation of Madge et al. (2019), section 7, on any sentences with gold. Results are JSON data."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from aggregation.evaluation.comparison import Comparison
from aggregation.evaluation.errors import errors_by_kind
from aggregation.evaluation.summaries import Calibration, Sample, agreement_of
from spans import Sentence
from spans.span import in_order

__all__ = ["Calibration", "Sample", "agreement_of", "evaluate"]


def evaluate(
    sentences: Iterable[Sentence],
    *,
    labelled: bool,
    overlap: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Score detectors and methods on the sentences with evaluation gold (only the judged, if there are any).

    Check sentences help the aggregation and are not scored. Unless `labelled`, labels are ignored.
    """
    judged, unjudged, checks = (Sample() for _ in range(3))
    for sentence in sentences:
        if sentence.gold is not None and sentence.role == "evaluation":
            (judged if sentence.annotations else unjudged).offer(sentence)
        elif sentence.gold is not None and sentence.role == "check" and sentence.annotations:
            checks.offer(sentence)
    sample = judged if judged.offered else unjudged
    scored, known = ([s if labelled else _unlabelled(s) for s in some.kept] for some in (sample, checks))
    if not scored:
        return {"sentences": 0}
    comparison, calibration = Comparison(scored, known, overlap, progress), Calibration()
    table, curves = comparison.table(), comparison.curves()
    for sentence, spans in zip(scored, comparison.silver, strict=False):
        calibration.add(spans, sentence.gold)
    return {
        "sentences": len(scored),
        "out_of": sample.offered,
        "checks": len(known),
        "gold": sum(len(sentence.gold or ()) for sentence in scored),
        "judgements": sum(len(sentence.annotations) for sentence in scored),
        "needs_parse": bool(judged.offered) and not comparison.is_parsed,
        "table": table,
        "curves": curves,
        "errors": errors_by_kind(scored, comparison.silver, use_parse=not labelled),
        "calibration": calibration.summary(),
    }


def _unlabelled(sentence: Sentence) -> Sentence:
    gold = in_order(span.unlabelled() for span in sentence.gold or ())
    detectors = {n: {s.unlabelled(): p for s, p in found.items()} for n, found in sentence.detectors.items()}
    return replace(sentence, gold=gold, detectors=detectors)
