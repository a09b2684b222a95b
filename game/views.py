"""The player's pages, and the small requests that they make beside the websocket."""

import secrets
from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from corpora.crowd import judging, trust, tutorials
from corpora.crowd.access import Entry
from corpora.crowd.pages import PlayerRequest, detour_page, known_player, player_of, player_page
from corpora.crowd.players import find_player
from corpora.items import documents
from corpora.models import Flag, Item, Player, Task, Trust
from corpora.revising import replacing
from game import KIND, tutorial
from game.models import Seat
from game.scores import history, leaderboard, progress
from game.sockets import protocol
from research.console.paging import number_in, page_of
from spans import Span

game_page = partial(player_page, kind=KIND)

_NEIGHBOURS = 2
_STORY_PAGE = 40  # In sentences.


def play(request: PlayerRequest, task: Task) -> HttpResponse:
    """Called by the core's view for `/play/SLUG/`."""
    room, player = protocol.as_code(request.GET.get("with")), player_of(request)
    if elsewhere := detour_page(request, task):
        return elsewhere
    # Someone is waiting for an invited friend, so the friend gets the tutorial on a later visit.
    if tutorial.is_due(task, player) and not room and request.entry == Entry.PLAY:
        return _tutorial_page(request, task)
    preview = request.entry == Entry.PREVIEW
    reasons = [(each, each.label) for each in Flag.COMPLAINTS]
    context = {"task": task, "room": room, "preview": preview, "reasons": reasons}
    offers_tutorial = not (room or request.visitor.batch) and tutorial.is_offered(task, player)
    context |= {"has_tutorial": tutorial.exists(task), "offers_tutorial": offers_tutorial}
    return render(request, "game/play.html", context)


@game_page
@require_safe
def invite(request: PlayerRequest, task: Task) -> HttpResponse:
    query = {"with": secrets.token_urlsafe(9)}
    if task.audience == Task.Audience.LINK:
        query["key"] = task.key
    return redirect(reverse("play", args=[task.slug], query=query))


@game_page
@require_http_methods(["GET", "HEAD", "POST"])
def learn(request: PlayerRequest, task: Task) -> HttpResponse:
    """Show the tutorial, or the guidelines if there is none. A POST records that it has begun or is over."""
    if "begun" in request.POST:
        if tutorial.exists(task):
            tutorials.begin(task, player_of(request))
        return HttpResponse(status=204)
    if request.method == "POST":
        tutorial.enrol(task, player_of(request), finished="finished" in request.POST)
    elif tutorial.exists(task):
        return _tutorial_page(request, task)
    else:
        return render(request, "game/reminder.html", {"task": task})
    return redirect(reverse("play", args=[task.slug]) + request.query)


@game_page
@require_safe
def explain(request: PlayerRequest, task: Task, item_id: int) -> HttpResponse:
    if (sentence := tutorial.lessons(task).get(item_id)) is None:
        raise Http404
    try:
        mark = Span(int(request.GET["start"]), int(request.GET["end"]), request.GET.get("label", ""))
    except (KeyError, ValueError):
        return HttpResponseBadRequest("start and end must be whole numbers")
    if not 0 <= mark.start < mark.end <= len(sentence.tokens):
        return HttpResponseBadRequest("that span is not in this sentence")
    return JsonResponse(tutorial.explain(task, sentence, mark))


@game_page
@require_safe
def labels(request: PlayerRequest, task: Task) -> HttpResponse:
    """All that an open page shows of the labels, so that it can follow a change to them."""
    guide = render_to_string("game/_label_guide.html", {"task": task})
    names = {"labels": task.labels, "former_labels": task.former_labels}
    return JsonResponse(names | {"guide": guide, "steps": tutorial.steps(task)})


@game_page
@require_safe
def neighbours(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    """The text as it is now, even if the sentence has been corrected during the round."""
    current = _as_it_is_now(own_seat(request, task, round_id).item)
    before = documents.items_before(current[0]).select_related("sentence")[:_NEIGHBOURS]
    after = documents.items_after(current[-1]).select_related("sentence")[:_NEIGHBOURS]
    parts = {"before": list(before)[::-1], "sentence": current, "after": list(after)}
    return JsonResponse(
        {name: "".join(item.sentence.text for item in items) for name, items in parts.items()}
    )


@game_page
@require_safe
def story(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    """A page of the document's text before the round's sentence. `skip` counts the sentences sent so far."""
    seat, skip = own_seat(request, task, round_id), number_in(request.GET.get("skip"))
    if not seat.round.story:
        raise Http404
    before = documents.items_before(_as_it_is_now(seat.item)[0]).values_list("sentence__text", flat=True)
    texts = list(before[skip : skip + _STORY_PAGE + 1])
    page = texts[:_STORY_PAGE]
    return JsonResponse({"text": "".join(page[::-1]), "sentences": len(page), "more": len(texts) > len(page)})


@game_page
@require_POST
def flag(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    seat, reason = own_seat(request, task, round_id), request.POST.get("reason")
    if reason not in Flag.COMPLAINTS:
        return HttpResponseBadRequest(f"the reason must be one of {', '.join(Flag.COMPLAINTS)}")
    judging.flag(seat.item, seat.player_id, str(reason), timezone.now())
    return HttpResponse(status=204)


@game_page
@require_safe
def standings(request: PlayerRequest, task: Task) -> HttpResponse:
    return render(request, "game/leaderboard.html", _standings(request, task, known_player(request)))


@game_page
@require_POST
def between_rounds(request: PlayerRequest, task: Task) -> HttpResponse:
    """Part of the play page. A POST, because news that is shown counts as seen."""
    player = player_of(request)
    context = {
        "set": progress.latest_set(task, player),
        "days": progress.days_in_a_row(player, timezone.now().date()),
        "news": progress.take_news(player),
    }
    return render(request, "game/_between_rounds.html", context | _standings(request, task, player))


@require_safe
@never_cache
def past_rounds(request: HttpRequest) -> HttpResponse:
    player = find_player(request.session, request.user)
    page = page_of(request, history.past_seats(player) if player else Seat.objects.none())
    return render(request, "game/past_rounds.html", {"page": page, "rounds": history.past_rounds(page.rows)})


def _as_it_is_now(played: Item) -> list[Item]:
    return list(replacing.current_versions(played.pk).select_related("sentence")) or [played]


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


def _tutorial_page(request: PlayerRequest, task: Task) -> HttpResponse:
    player = known_player(request)
    is_sent_back = player and trust.record_of(task, player).state == Trust.State.RETRAINING
    context = {"task": task, "steps": tutorial.steps(task)}
    return render(request, "game/tutorial.html", context | {"may_skip": not (request.query or is_sent_back)})


def own_seat(request: PlayerRequest, task: Task, round_id: int) -> Seat:
    if (player := known_player(request)) is None:
        raise Http404
    seats = Seat.objects.filter(player=player, task=task).select_related("item__sentence", "round", "player")
    return get_object_or_404(seats, round__pk=round_id)
