"""Charts as inline SVG and plain elements, so that pages and reports need no script for them."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, floor
from typing import Any

from django import template

register = template.Library()

Series = tuple[str, Sequence[tuple[float, float]], bool]


@register.inclusion_tag("charts/lines.html")
def curve(percentages: Sequence[float], label: str) -> dict[str, Any]:
    """One line, with nothing along its foot."""
    return _lines([("", list(enumerate(percentages)), False)], label, ticks=[])


@register.inclusion_tag("charts/lines.html")
def f1_by_annotators(
    curves: list[dict[str, Any]], table: list[dict[str, Any]], with_detectors: bool
) -> dict[str, Any]:
    """The best detector is a dashed level, as in the paper's figures."""
    series = [
        (c["name"], list(enumerate(c["f1"], 1)), False)
        for c in curves
        if c["with_detectors"] == with_detectors
    ]
    counts = [count for count, _ in series[0][1]]
    if detectors := [row for row in table if row["kind"] == "detector"]:
        best = max(detectors, key=lambda row: row["f1"][0])
        series.append(
            (f"{best['name']} alone", [(counts[0], best["f1"][0]), (counts[-1], best["f1"][0])], True)
        )
    return _lines(series, "F1 by the number of annotators", ticks=counts) | {
        "foot": "Annotators for each sentence"
    }


@register.inclusion_tag("charts/lines.html")
def reliability(points: list[list[float]]) -> dict[str, Any]:
    """A bin of a few spans would only add noise, so it is left out unless there is no other."""
    solid = [(promised, right) for promised, right, count in points if count >= 10] or [
        (a, b) for a, b, _ in points
    ]
    start = min(10 * floor(min(promised for promised, _ in solid) / 10), 50)
    series: list[Series] = [
        ("share that was right", solid, False),
        ("perfect", [(start, start), (100, 100)], True),
    ]
    return _lines(series, "Calibration", ticks=range(start, 101, 10)) | {"foot": "Probability given, %"}


@register.inclusion_tag("charts/bars.html")
def bars(values: Sequence[Any], label: str, first: int = 0, step: int = 1, last: str = "") -> dict[str, Any]:
    """Counts, or pairs of a name and a count. Counts are named from `first`; `last` ends the last name."""
    pairs = [
        v if isinstance(v, list | tuple) else (f"{first + place * step}", v) for place, v in enumerate(values)
    ]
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


def _lines(series: Sequence[Series], label: str, ticks: Sequence[int]) -> dict[str, Any]:
    """Each series is a name, its points, and whether it is only a reference."""
    xs, ys = zip(*(point for _, points, _ in series for point in points), strict=True)
    low = min(10 * floor(min(ys) / 10), 90)
    high = max(10 * ceil(max(ys) / 10), low + 10)

    # Strings, because a localised number would have a comma.
    def across(x: float) -> str:
        return f"{3 + 94 * (x - min(xs)) / (max(xs) - min(xs)) if max(xs) > min(xs) else 50:.1f}%"

    def down(y: float) -> str:
        return f"{100 * (high - y) / (high - low):.1f}%"

    drawn = []
    for name, points, is_reference in series:
        dots = [(across(x), down(y), f"{y:.1f}") for x, y in points]
        drawn.append(
            {"name": name, "dots": dots, "lines": list(pairwise(dots)), "is_reference": is_reference}
        )
    values = "; ".join(
        f"{name} {', '.join(f'{y:.0f}' for _, y in points)}".strip() for name, points, _ in series
    )
    return {
        "label": f"{label}: {values}",
        "series": drawn,
        "levels": [(y, down(y)) for y in range(low, high + 1, 10 if high - low <= 50 else 20)],
        "ticks": [(x, across(x)) for x in ticks],
    }
