"""The dashboard's estimate of the silver's quality, and of the cost of improving it."""

from decimal import Decimal
from itertools import pairwise
from math import ceil, floor, isfinite
from typing import Any

from corpora.models import Task


def outlook(task: Task, figures: dict[str, Any], asked: str) -> dict[str, Any] | None:
    """Estimate from the dashboard's figures. The default goal is half way to the best F1 within reach."""
    if not (forecast := figures.get("forecast")):
        return None
    # The present F1 covers only judged sentences. A goal covers all, so unjudged ones are bought first.
    whole = forecast[1:] if figures["depth"][0] and len(forecast) > 1 else forecast
    present, best = forecast[0][2], max(f1 for _, _, f1 in whole)
    goal = _number(asked) or max(floor(whole[0][2] + best) / 2, round(whole[0][2], 1))
    judgements = _judgements_for(goal, whole)
    found: dict[str, Any] = {"present": present, "best": best, "goal": goal, "judgements": judgements}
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
