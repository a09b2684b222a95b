"""A task's annotators: how accurate each is, who is suspect, and what an owner decides about them."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from corpora.crowd import experts, rulings, suspects, trust
from corpora.models import Player, Report, Task, Trust
from corpora.results import reports
from research.console.access import render_for_kind, task_page
from research.console.paging import SIZE, number_in, page_of
from spans import InputError

_ORDERS = {"exact": ("exact", "id"), "-exact": ("-exact", "-id"), "-judgements": ("-judgements", "-id")}
# By the name of the button, whose value is the player's id.
_ACTIONS: dict[str, Callable[[Task, Player], None]] = {
    "exclude": trust.exclude,
    "include": trust.include,
    "expert": partial(experts.set_expert, is_expert=True),
    "not-expert": partial(experts.set_expert, is_expert=False),
}
_GROUPS_ON_DASHBOARD = 3
_RULINGS_ON_DASHBOARD_FOR = timedelta(days=1)


@task_page()
def annotators(request: HttpRequest, task: Task) -> HttpResponse:
    if request.method == "POST":
        return _rule_on_group(request, task) if "page" in request.POST else _decide_on_one(request, task)
    report, job = reports.latest(task, Report.DASHBOARD, timezone.now())
    order = request.GET["order"] if request.GET.get("order") in _ORDERS else "-judgements"
    groups, listed = rulings.groups(task), task.annotators.select_related("player")
    if chosen := next((each for each in groups if each.name == request.GET.get("group")), None):
        listed = listed.filter(player__in=suspects.of(task).filter(suspect=chosen.name).values("player"))
    page = page_of(request, listed.order_by(*_ORDERS[order]))
    records = {t.player_id: t for t in task.trusts.filter(player__in=[row.player_id for row in page.rows])}
    rows = [
        (row, records.get(row.player_id, Trust()), rulings.suspect_work(groups, row.player.pseudonym))
        for row in page.rows
    ]
    context = _shown([chosen] if chosen else groups, rulings.standing(task), SIZE) | {"chosen": chosen}
    context |= {"report": report, "job": job, "order": order, "page": page, "annotators": rows}
    # A report rests before it is computed again. Meanwhile a newcomer is missing, so the page keeps asking.
    context["waits"] = job.is_active if job else reports.is_out_of_date(task, report, timezone.now())
    return render_for_kind(request, task, "annotators", context)


def warning(task: Task) -> dict[str, Any]:
    """The dashboard's variables for `_suspects.html`."""
    recent = rulings.standing(task).filter(created_at__gt=timezone.now() - _RULINGS_ON_DASHBOARD_FOR)
    return _shown(rulings.groups(task), recent, _GROUPS_ON_DASHBOARD)


def _decide_on_one(request: HttpRequest, task: Task) -> HttpResponse:
    action = next((name for name in _ACTIONS if name in request.POST), "")
    player = get_object_or_404(task.annotators, player=number_in(request.POST.get(action))).player
    try:
        _ACTIONS[action](task, player)
    except InputError as error:
        raise Http404 from error
    return redirect(request.get_full_path())


def _rule_on_group(request: HttpRequest, task: Task) -> HttpResponse:
    """Exclude or clear a group, or undo that. Then return to the page that the form was on."""
    given, query = request.POST, {}
    try:
        if "undo" in given:
            rulings.undo(task, number_in(given["undo"]))
        else:
            rulings.rule(task, given.get("exclude") or given.get("clear", ""), excludes="exclude" in given)
    except InputError:
        query = {"too-late": "yes"}
    page = "dashboard" if given.get("page") == "dashboard" else "annotators"
    return redirect(reverse(page, args=[task.slug], query=query))


def _shown(groups: list[rulings.Group], made: QuerySet[Any], most: int) -> dict[str, Any]:
    return {
        "groups": groups[:most],
        "more_groups": len(groups[most:]),
        "suspect_judgements": sum(group.judgements for group in groups),
        "rulings": [(ruling, rulings.reason_of(ruling.group)) for ruling in made[:most]],
    }
