"""Single sentences: finding them, seeing who marked what, and replaying a round."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from corpora.items import documents
from corpora.items.loading import LoadedItem, as_played, load_items
from corpora.models import Item, Replacement, Successor, Task
from corpora.revising import replacing
from game import KIND
from game.console import browsing
from game.console.proposals import proposals
from game.models import Move, Round
from research.console.access import task_page
from spans.corrections import LONGEST_TEXT

_ROUNDS_SHOWN = 20
_ORIGINS_SHOWN = 5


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
    return sentence_page(request, task, item_or_404(task, item_id))


def sentence_page(request: HttpRequest, task: Task, item: Item, **refused: Any) -> HttpResponse:
    """If a change was not made, `refused` has its `problem` or its `losses`, and what was `sent`."""
    loaded = loaded_item(task, item)
    gold = None if item.gold is None or item.role == "adjudicated" else as_played(task, item.gold)
    known, is_adjudicated = loaded.known_answer, item.decision or item.role == "adjudicated"
    decided = as_played(task, known) if is_adjudicated and known is not None else None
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
        "judges": [*loaded.sentence.annotations, *loaded.excluded],
        "origins": _origins(item),
    }
    more = _successors(item) if item.status == Item.Status.REPLACED else _neighbours_and_tiles(task, item)
    status = 400 if "problem" in refused else 200
    return render(request, "game/console/sentence.html", context | more | refused, status=status)


def _neighbours_and_tiles(task: Task, item: Item) -> dict[str, Any]:
    live, sentence = Item.objects.live().filter(task=task), item.sentence
    words = (sentence.text[start:end] for start, end in sentence.offsets)
    return {
        "is_current": True,
        "previous": live.before(item).values_list("pk", flat=True).first(),
        "next": live.after(item).values_list("pk", flat=True).first(),
        "following": documents.items_after(item).select_related("sentence").first(),
        "tiles": list(zip(sentence.tokens, words, strict=True)),
        "longest_text": LONGEST_TEXT,
    }


def _successors(item: Item) -> dict[str, Any]:
    return {
        "replacement": Replacement.objects.filter(pk=item.replacement_id or 0).first(),
        "successors": replacing.current_versions(item.pk).select_related("sentence__document"),
    }


def _origins(item: Item) -> list[tuple[Replacement, list[Item], list[Item]]]:
    """Each replacement that led to the item, with its old items and any other new one."""
    ours = Replacement.objects.filter(pk__in=Successor.objects.filter(item=item).values("replacement"))
    items = Item.objects.exclude(status=Item.Status.REMOVED).select_related("sentence__document")
    return [
        (each, old, list(items.filter(pk__in=each.new).exclude(pk=item.pk)))
        for each in ours.select_related("user").order_by("-pk")[:_ORIGINS_SHOWN]
        if (old := list(items.filter(pk__in=each.old, replacement=each).order_by("position")))
    ]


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
    """A current item, or one that has been replaced."""
    stored = Item.objects.filter(task=task, pk__lte=task.last_live_item).exclude(status=Item.Status.REMOVED)
    return get_object_or_404(stored.select_related("sentence__document", "decision__expert"), pk=item_id)


def loaded_item(task: Task, item: Item) -> LoadedItem:
    return next(load_items(task, run_id=task.published_run_id, among=Item.objects.filter(pk=item.pk)))
