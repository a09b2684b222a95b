"""Single sentences: finding them, seeing who marked what, and replaying a round."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from corpora.items.loading import LoadedItem, as_played, load_items
from corpora.models import Item, Task
from game import KIND
from game.console import browsing
from game.console.proposals import proposals
from game.models import Move, Round
from research.console.access import task_page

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
    item = item_or_404(task, item_id)
    loaded = loaded_item(task, item)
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
            "span": m.end and [m.start, m.end, task.present_label(m.label)],
            "at": m.at,
        }
        for m in Move.objects.filter(seat__round=round).order_by("pk")
    ]
    # A bot makes what is left of its marks as soon as the player has finished.
    end = next((move["at"] for move in moves if not move["span"]), float("inf"))
    moves += [
        {"side": 1, "action": "mark", "span": [*extent, task.present_label(label)], "at": min(at, end)}
        for *extent, label, at in round.script
    ]
    names = [*(seat.player.pseudonym for seat in seats), round.get_opponent_display()][:2]
    record = {"tokens": round.item.sentence.tokens, "labels": task.labels, "names": names}
    record["moves"] = sorted(moves, key=lambda move: move["at"])
    return render(
        request, "game/console/replay.html", {"task": task, "round": round, "seats": seats, "record": record}
    )


def item_or_404(task: Task, item_id: int) -> Item:
    return get_object_or_404(
        Item.objects.live().select_related("sentence__document", "decision__expert"), task=task, pk=item_id
    )


def loaded_item(task: Task, item: Item) -> LoadedItem:
    return next(load_items(task, run_id=task.published_run_id, among=Item.objects.filter(pk=item.pk)))
