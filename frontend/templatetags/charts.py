"""Charts as inline SVG, so that pages need no script for them."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, floor
from typing import Any

from django import template

register = template.Library()


@register.inclusion_tag("_curve.html")
def curve(percentages: Sequence[float], label: str) -> dict[str, Any]:
    """A line through the values, on an axis from the ten below them to the ten above."""
    low = min(10 * floor(min(percentages) / 10), 90)
    high = max(10 * ceil(max(percentages) / 10), low + 10)
    steps = len(percentages) - 1
    # Strings, because a localised number would have a comma.
    dots = [
        (f"{2 + 96 * index / steps if steps else 50:.1f}%", f"{100 * (high - value) / (high - low):.1f}%")
        for index, value in enumerate(percentages)
    ]
    return {
        "label": f"{label}: {', '.join(f'{value:.0f}' for value in percentages)}",
        "low": low,
        "high": high,
        "dots": dots,
        "lines": list(pairwise(dots)),
    }
