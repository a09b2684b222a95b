"""Single sentences: finding them, seeing who marked what, replaying a round, and deciding."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora.items.loading import LoadedItem, as_played, load_items
from corpora.models import Item, Task
from corpora.results import adjudication
from game import KIND, rules
from game.console import browsing
from game.console.proposals import proposals
from game.models import Move, Round
from game.rounds.table import board_of
from research.console.access import task_page
from research.console.paging import number_in
from spans.span import Span

_ROUNDS_SHOWN = 20


@task_page(kind=KIND)
def sentences(request: HttpRequest, task: Task) -> HttpResponse:
    form = browsing.SearchForm(request.GET)
    form.is_valid()
    found = browsing.search(task, form.cleaned_data)
    return render(
        request,
        "game/console/sentences.html",
        {"task": task, "form": form, "found": found, "page": browsing.PAGE},
    )


@task_page(kind=KIND)
def sentence(request: HttpRequest, task: Task, item_id: int) -> HttpResponse:
    item = _item(task, item_id)
    loaded = _loaded(task, item)
    gold = None if item.gold is None or item.role == "adjudicated" else as_played(task, item.gold)
    known, is_adjudicated = loaded.known_answer, item.decision or item.role == "adjudicated"
    decided = as_played(task, known) if is_adjudicated and known is not None else None
    neighbours = Item.objects.filter(task=task, pk__lte=task.last_live_item).values_list("pk", flat=True)
    layers = {"Adjudicated": decided, f"Gold ({item.role})": gold, "Silver": loaded.sentence.spans}
    context = {
        "task": task,
        "item": item,
        "gold": gold,
        "decided": decided,
        "boards": [
            {"title": name, "tokens": item.sentence.tokens, "spans": list(s)}
            for name, s in layers.items()
            if s is not None
        ],
        "proposals": proposals(loaded, [*(gold or ()), *(decided or ())]),
        "rounds": item.rounds.prefetch_related("seats__player").order_by("pk")[:_ROUNDS_SHOWN],
        "flags": item.flags.all(),
        "previous": neighbours.filter(pk__lt=item.pk).order_by("-pk").first(),
        "next": neighbours.filter(pk__gt=item.pk).order_by("pk").first(),
    }
    return render(request, "game/console/sentence.html", context)


@task_page(kind=KIND)
def replay(request: HttpRequest, task: Task, round_id: int) -> HttpResponse:
    round = get_object_or_404(Round.objects.select_related("item__sentence"), pk=round_id, item__task=task)
    seats = list(round.seats.select_related("player").order_by("pk"))
    moves: list[dict[str, Any]] = [
        {
            "side": int(m.seat_id != seats[0].pk),
            "action": m.action,
            "span": m.end and [m.start, m.end, m.label],
            "at": m.at,
        }
        for m in Move.objects.filter(seat__round=round).order_by("pk")
    ]
    # A bot makes what is left of its marks as soon as the player has finished.
    end = next((move["at"] for move in moves if not move["span"]), float("inf"))
    moves += [{"side": 1, "action": "mark", "span": row[:3], "at": min(row[3], end)} for row in round.script]
    names = [*(seat.player.pseudonym for seat in seats), round.get_opponent_display()][:2]
    record = {"tokens": round.item.sentence.tokens, "labels": task.labels, "names": names}
    record["moves"] = sorted(moves, key=lambda move: move["at"])
    return render(
        request, "game/console/replay.html", {"task": task, "round": round, "seats": seats, "record": record}
    )


@task_page(kind=KIND, owners_only=True)
def adjudicate(request: HttpRequest, task: Task, item_id: int | None = None) -> HttpResponse:
    """Gold is not shown, so that it cannot steer the expert."""
    skipped = number_in(request.GET.get("skipped"))
    item = _item(task, item_id) if item_id else adjudication.waiting(task, skipped)
    context: dict[str, Any] = {"task": task, "item": item, "skipped": skipped, "alone": bool(item_id)}
    context["decided"] = number_in(request.GET.get("decided"))
    if item:
        loaded = _loaded(task, item)
        standing = list((loaded.known_answer if item.decision else loaded.sentence.spans) or ())
        allowed = [p for p in proposals(loaded, standing) if p.span.label in (task.labels or [""])]
        context["proposals"] = sorted(allowed, key=lambda proposal: -proposal.doubt)
        context["flags"] = item.flags.open()
        context["position"] = {
            "tokens": loaded.sentence.tokens,
            "spaces": loaded.sentence.spaces,
            "accepted": board_of(task, item).playable(p.span for p in allowed if p.span in standing),
            "proposals": [proposal.span for proposal in context["proposals"]],
        }
    return render(request, "game/console/adjudicate.html", context)


@task_page(kind=KIND, owners_only=True)
@require_POST
def decide(request: HttpRequest, task: Task, item_id: int) -> HttpResponse:
    item, query = _item(task, item_id), {"skipped": number_in(request.POST.get("skipped"))}
    if "retire" in request.POST:
        adjudication.set_retired(task, item, request.POST["retire"] == "yes")
    elif "undo" in request.POST:
        adjudication.undo(task, item)
    else:
        try:
            adjudication.decide(
                task, item, _checked_spans(task, item, request.POST.get("spans", "")), request.user
            )
        except rules.Refusal as refusal:
            return HttpResponseBadRequest(str(refusal), content_type="text/plain; charset=utf-8")
        query["decided"] = item.pk
    if "skipped" in request.POST:
        return redirect(reverse("adjudicate", args=[task.slug], query=query))
    return redirect("sentence", task.slug, item.pk)


def _checked_spans(task: Task, item: Item, text: str) -> list[Span]:
    """An expert's answer must follow the same rules as the players."""
    try:
        spans = [Span(*row) for row in json.loads(text)]
        is_shaped = all(tuple(map(type, span)) == (int, int, str) for span in spans)
    except (TypeError, ValueError, RecursionError):
        is_shaped = False
    if not is_shaped:
        raise rules.Refusal("malformed", "The spans must be a JSON list of [start, end, label].")
    hand = rules.Hand()
    for span in spans:
        rules.check(board_of(task, item), hand, rules.Move(rules.Action.MARK, span, 0))
        hand.marks[span] = 0
    return spans


def _item(task: Task, item_id: int) -> Item:
    return get_object_or_404(
        Item.objects.live().select_related("sentence__document", "decision__expert"), task=task, pk=item_id
    )


def _loaded(task: Task, item: Item) -> LoadedItem:
    return next(load_items(task, run_id=task.published_run_id, among=Item.objects.filter(pk=item.pk)))
