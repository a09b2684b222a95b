"""The player's pages, and the small requests that they make beside the websocket."""

import secrets
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from corpora import access
from corpora.access import Entry, Visitor
from corpora.models import Flag, Player, Sentence, Task
from corpora.players import ensure_player, find_player
from game import leaderboard, progress, protocol, tutorial
from game.models import Seat
from spans import Span

_NEIGHBOURS = 2


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    tasks = Task.objects.filter(state=Task.State.OPEN, audience=Task.Audience.ANYONE).order_by("-pk")
    return render(request, "game/home.html", {"tasks": tasks})


@require_safe
@never_cache
@ensure_csrf_cookie
def play(request: HttpRequest, slug: str) -> HttpResponse:
    task, room = _known_task(request, slug), protocol.as_code(request.GET.get("with"))
    # An invited friend is awaited, so their tutorial is put off until they come alone.
    entry = _entry(request, task)
    if tutorial.is_due(task, ensure_player(request)) and not room and entry == Entry.PLAY:
        return _tutorial_page(request, task)
    context = {"task": task, "room": room, "preview": entry == Entry.PREVIEW, "reasons": Flag.Reason.choices}
    return render(request, "game/play.html", context | {"has_tutorial": tutorial.items_of(task).exists()})


@require_safe
@never_cache
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    task, query = _known_task(request, slug), {"with": secrets.token_urlsafe(9)}
    if task.audience == Task.Audience.LINK:
        query["key"] = task.key
    return redirect(reverse("play", args=[slug], query=query))


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def learn(request: HttpRequest, slug: str) -> HttpResponse:
    task = _known_task(request, slug)
    if request.method == "POST":
        tutorial.enrol(task, ensure_player(request), finished="finished" in request.POST)
    elif tutorial.items_of(task).exists():
        return _tutorial_page(request, task)
    return redirect("play", slug)


@require_safe
def explain(request: HttpRequest, slug: str, item_id: int) -> HttpResponse:
    task = _known_task(request, slug)
    item = get_object_or_404(tutorial.items_of(task), pk=item_id)
    try:
        mark = Span(int(request.GET["start"]), int(request.GET["end"]), request.GET.get("label", ""))
    except (KeyError, ValueError):
        return HttpResponseBadRequest("start and end must be whole numbers")
    if not 0 <= mark.start < mark.end <= len(item.sentence.tokens):
        return HttpResponseBadRequest("that span is not in this sentence")
    return JsonResponse(tutorial.explain(task, item, mark))


@require_safe
@never_cache
def neighbours(request: HttpRequest, slug: str, round_id: int) -> HttpResponse:
    sentence = _own_seat(request, slug, round_id).item.sentence
    texts = Sentence.objects.filter(document=sentence.document_id).values_list("text", flat=True)
    before = list(texts.filter(pk__lt=sentence.pk).order_by("-pk")[:_NEIGHBOURS])[::-1]
    after = texts.filter(pk__gt=sentence.pk).order_by("pk")[:_NEIGHBOURS]
    return JsonResponse({"before": "".join(before), "sentence": sentence.text, "after": "".join(after)})


@require_POST
def flag(request: HttpRequest, slug: str, round_id: int) -> HttpResponse:
    seat, reason = _own_seat(request, slug, round_id), request.POST.get("reason")
    if reason not in Flag.Reason.values:
        return HttpResponseBadRequest(f"the reason must be one of {', '.join(Flag.Reason.values)}")
    Flag.objects.update_or_create(
        item=seat.item, player_id=seat.player_id, defaults={"reason": reason, "is_open": True}
    )
    return HttpResponse(status=204)


@require_safe
@never_cache
def standings(request: HttpRequest, slug: str) -> HttpResponse:
    player = find_player(request.session, request.user)
    return render(request, "game/leaderboard.html", _standings(request, _known_task(request, slug), player))


@require_POST
def between_rounds(request: HttpRequest, slug: str) -> HttpResponse:
    """Part of the play page. A POST, because news that is shown counts as seen."""
    task, player = _known_task(request, slug), ensure_player(request)
    context = {
        "set": progress.latest_set(task, player),
        "days": progress.days_in_a_row(player, timezone.now().date()),
        "news": progress.take_news(player),
    }
    return render(request, "game/_between_rounds.html", context | _standings(request, task, player))


def _standings(request: HttpRequest, task: Task, player: Player | None) -> dict[str, Any]:
    weekly = request.GET.get("period") == "week"
    period = leaderboard.week_of(timezone.now()) if weekly else leaderboard.ALL_TIME
    lines, mine = leaderboard.top(task, period), player and leaderboard.line_of(task, player, period)
    return {
        "task": task,
        "weekly": weekly,
        "mine": mine,
        "lines": lines if not mine or mine in lines else [*lines, mine],
    }


def _tutorial_page(request: HttpRequest, task: Task) -> HttpResponse:
    return render(request, "game/tutorial.html", {"task": task, "steps": tutorial.steps(task)})


def _own_seat(request: HttpRequest, slug: str, round_id: int) -> Seat:
    if (player := find_player(request.session, request.user)) is None:
        raise Http404
    seats = Seat.objects.filter(player=player, item__task=_known_task(request, slug)).select_related(
        "item__sentence"
    )
    return get_object_or_404(seats, round__pk=round_id)


def _known_task(request: HttpRequest, slug: str) -> Task:
    """A private task and one that does not exist give the same answer."""
    task = get_object_or_404(Task.objects.select_related("corpus"), slug=slug)
    if access.opens(task, request.GET.get("key", "")):
        request.session[access.key_in_session(task)] = task.key
    if _entry(request, task) == Entry.HIDDEN:
        raise Http404
    return task


def _entry(request: HttpRequest, task: Task) -> Entry:
    visitor = Visitor.of(request.user, request.session, task, wants_preview="preview" in request.GET)
    return visitor.entry_to(task)
