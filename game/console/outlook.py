"""The dashboard's estimate of the silver's quality, and of the cost of improving it."""

from decimal import Decimal
from itertools import pairwise
from math import ceil, floor, isfinite
from typing import Any

from corpora.models import Task

# A pace means something once people have played on this many days of the last week.
FEWEST_DAYS = 3


def days_left(task: Task, figures: dict[str, Any]) -> int | None:
    """How long the rest takes at last week's pace, if there is a pace, and there are players enough."""
    days_played = sum(count > 0 for _, count in figures["days"][-7:])
    if days_played < FEWEST_DAYS or figures["players_short"] > 0:
        return None
    return ceil(7 * task.judgements_remaining / int(figures["last_week"]))


def outlook(task: Task, figures: dict[str, Any], asked: str) -> dict[str, Any] | None:
    """Estimate from the dashboard's figures. The default goal is half way to the best F1 within reach."""
    from aggregation.adaptive import FEWEST_SPANS, f1_range  # SciPy would slow every command.

    if not (forecast := figures.get("forecast")):
        return None
    # The present F1 covers only judged sentences. A goal covers all, so unjudged ones are bought first.
    whole = forecast[1:] if figures["depth"][0] and len(forecast) > 1 else forecast
    present, best = forecast[0][2], max(f1 for _, _, f1 in whole)
    spans = {name: figures.get(name, 0) for name in ("check_spans", "kept_spans")}
    found: dict[str, Any] = {"present": f1_range(present, **spans), "fewest_spans": FEWEST_SPANS, **spans}
    if found["present"] is None or len(forecast) == 1:
        return found
    half_way = floor(present + best) / 2
    goal = _number(asked) or (half_way if half_way > present else None)
    judgements = int(whole[-1][0]) if goal is None else _judgements_for(goal, whole)
    found |= {"best": f1_range(present, best - present, **spans), "goal": goal, "judgements": judgements}
    if judgements and (study := task.studies.order_by("pk").last()):
        # Workers are paid for the hidden checks too.
        batches = ceil(judgements / (study.later_size * (1 - task.check_share)))
        found |= {"study": study, "cost": study.with_fee(study.pay) * Decimal(batches)}
    return found


def _judgements_for(goal: float, forecast: list[list[float]]) -> int | None:
    if goal <= round(forecast[0][2], 1):
        return int(forecast[0][0])
    for (before, _, low), (after, _, high) in pairwise(forecast):
        if low < goal <= high:
            return ceil(before + (after - before) * (goal - low) / (high - low))
    return None


def _number(text: str) -> float | None:
    try:
        return number if isfinite(number := float(text)) and 0 < number <= 100 else None
    except ValueError:
        return None
