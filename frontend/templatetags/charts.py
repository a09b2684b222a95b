"""Charts as inline SVG and plain elements, so that pages and reports need no script for them."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, floor
from typing import Any

from django import template

register = template.Library()

# A line's name, its (x, y) points, and whether it is a dashed reference line.
Series = tuple[str, Sequence[tuple[float, float]], bool]


@register.inclusion_tag("charts/lines.html")
def curve(percentages: Sequence[float], label: str) -> dict[str, Any]:
    """A single line, without x-axis labels."""
    return _lines([("", list(enumerate(percentages)), False)], label, ticks=[])


@register.inclusion_tag("charts/lines.html")
def learning_curve(points: Sequence[tuple[int, float]]) -> dict[str, Any]:
    """F1 against the number of sentences learned from."""
    ticks = sorted({points[0][0], points[-1][0]})
    return _lines(
        [("F1 on unseen sentences", points, False)], "Learning curve", ticks, "Sentences learned from"
    )


@register.inclusion_tag("charts/lines.html")
def f1_by_annotators(
    curves: list[dict[str, Any]], table: list[dict[str, Any]], with_detectors: bool
) -> dict[str, Any]:
    """F1 against the number of annotators. The best detector is a dashed baseline, as in the paper."""
    shown = [each for each in curves if each["with_detectors"] == with_detectors]
    series = [(each["name"], list(enumerate(each["f1"], 1)), False) for each in shown]
    counts = [count for count, _ in series[0][1]]
    if detectors := [row for row in table if row["kind"] == "detector"]:
        best = max(detectors, key=lambda row: row["f1"][0])
        baseline = [(count, best["f1"][0]) for count in (counts[0], counts[-1])]
        series.append((f"{best['name']} alone", baseline, True))
    return _lines(series, "F1 by the number of annotators", counts, x_title="Annotators for each sentence")


@register.inclusion_tag("charts/lines.html")
def reliability(points: list[list[float]]) -> dict[str, Any]:
    """A calibration plot. Bins with fewer than ten spans are noisy, so they are left out unless all are."""
    bins = [(predicted, observed) for predicted, observed, count in points if count >= 10]
    bins = bins or [(predicted, observed) for predicted, observed, _ in points]
    start = min(10 * floor(min(predicted for predicted, _ in bins) / 10), 50)
    diagonal = [(start, start), (100, 100)]
    series: list[Series] = [("share that was right", bins, False), ("perfect", diagonal, True)]
    return _lines(series, "Calibration", range(start, 101, 10), x_title="Probability given, %")


@register.inclusion_tag("charts/bars.html")
def bars(values: Sequence[Any], label: str, first: int = 0, step: int = 1, last: str = "") -> dict[str, Any]:
    """Bars for (name, count) pairs, or for counts numbered from `first`. `last` suffixes the last name."""
    pairs = [v if isinstance(v, list | tuple) else (f"{first + i * step}", v) for i, v in enumerate(values)]
    pairs[-1] = (pairs[-1][0] + last, pairs[-1][1])
    top, is_dense = max(count for _, count in pairs) or 1, len(pairs) > 12
    return {
        "label": f"{label}: " + ", ".join(f"{name}: {count}" for name, count in pairs if count),
        "bars": [
            (name, count, f"{100 - 100 * count / top:.1f}%", f"{100 * count / top:.1f}%")
            for name, count in pairs
        ],
        "is_dense": is_dense,
        "ends": (pairs[0][0], pairs[-1][0]),
        "top": top,
    }


@register.inclusion_tag("charts/interval.html")
def interval(value: float, low: float, high: float) -> dict[str, Any]:
    """A percentage as a bar, with whiskers."""
    return {"value": value, "low": low, "high": high, "x": [f"{v:.1f}%" for v in (value, low, high)]}


@register.filter
def percent(share: float | None) -> str:
    return f"{100 * share:.0f}%" if isinstance(share, int | float) else "–"


def _lines(series: Sequence[Series], label: str, ticks: Sequence[int], x_title: str = "") -> dict[str, Any]:
    xs, ys = zip(*(point for _, points, _ in series for point in points), strict=True)
    low = min(10 * floor(min(ys) / 10), 90)
    high = max(10 * ceil(max(ys) / 10), low + 10)

    # Coordinates are strings, because the template would localise a float with a decimal comma.
    def x_position(x: float) -> str:
        return f"{3 + 94 * (x - min(xs)) / (max(xs) - min(xs)) if max(xs) > min(xs) else 50:.1f}%"

    def y_position(y: float) -> str:
        return f"{100 * (high - y) / (high - low):.1f}%"

    drawn = []
    for name, points, is_reference in series:
        dots = [(x_position(x), y_position(y), f"{y:.1f}") for x, y in points]
        segments = list(pairwise(dots))
        drawn.append({"name": name, "dots": dots, "lines": segments, "is_reference": is_reference})
    values = "; ".join(
        f"{name} {', '.join(f'{y:.0f}' for _, y in points)}".strip() for name, points, _ in series
    )
    return {
        "label": f"{label}: {values}",
        "foot": x_title,
        "series": drawn,
        "levels": [(y, y_position(y)) for y in range(low, high + 1, 10 if high - low <= 50 else 20)],
        "ticks": [(x, x_position(x)) for x in ticks],
    }
