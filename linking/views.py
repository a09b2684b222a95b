"""The player's pages: a round, its summary and the tutorial."""

import random
from functools import partial
from typing import Any

from django.db.models import Sum
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from corpora.crowd import batches, trust, tutorials
from corpora.crowd.access import Entry
from corpora.crowd.pages import PlayerRequest, detour_page, known_player, player_of, player_page
from corpora.models import Task, Trust
from linking import KIND, board, checking, passages, reading, rounds, tutorial
from linking.models import Round
from linking.passages import Before
from linking.rules import Outcome
from research.console.paging import number_in
from spans import InputError

linking_page = partial(player_page, kind=KIND)


def play(request: PlayerRequest, task: Task) -> HttpResponse:
    if elsewhere := detour_page(request, task):
        return elsewhere
    player, batch, now, rng = player_of(request), request.visitor.batch, timezone.now(), random.SystemRandom()
    if request.entry == Entry.PREVIEW:
        played = rounds.deal_preview(task, player, now, rng)
    elif request.entry == Entry.CLOSED:
        played = rounds.open_round(task, player)
    elif not tutorials.is_over(task, player):
        return redirect(_address(request, "linking-tutorial", task.slug))
    else:
        played = rounds.deal(task, player, batch, now, rng)
    if played:
        return _round_page(request, task, played)
    if batch:
        batches.end(batch, now)
        return redirect("work", batch.token)
    return render(request, "linking/nothing_left.html", {"is_closed": request.entry == Entry.CLOSED})


@linking_page
@require_http_methods(["GET", "HEAD", "POST"])
def summary(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    """A POST ends the round, by Done or by Skip."""
    played, batch, now = _own_round(request, task, round_id), request.visitor.batch, timezone.now()
    if request.method == "POST":
        try:
            if "skip" in request.POST:
                rounds.skip(played, batch, now)
            else:
                rounds.finish(task, played, checking.read(request.POST.get("answer", "")), batch, now)
        except InputError as error:
            return _round_page(request, task, _own_round(request, task, round_id), str(error))
        return redirect(request.get_full_path())
    if played.outcome in ("", Outcome.SKIPPED):
        return redirect(_address(request, "play", task.slug))
    passage, answer, ended = played.item.sentence.passage, played.answer, rounds.standing(played, now)
    words, changed = Before(task, passage).words | played.words, played.changed
    named = [reply for reply in answer.values() if reply in words]
    context = {
        "task": task,
        "round": played,
        "opponent": _opponent(played),
        "standing": ended,
        "matched": sum(ended.verdicts.values()),
        "misses": [
            {
                "words": words[mention],
                "yours": reading.in_words(answer[mention], words),
                "theirs": reading.in_words(ended.opposing[mention], words),
                "is_changed": mention in changed,
                "is_bots": str(mention) in played.stood_in,
            }
            for mention, is_match in ended.verdicts.items()
            if not is_match
        ],
        "stood_in": sum(str(mention) in played.stood_in for mention in ended.verdicts),
        "pieces": reading.marked(
            passages.text_of(passage), reading.numbered(answer, {*named, *played.words})
        ),
        "total": rounds.of(task, played.player).filter(preview=False).aggregate(all=Sum("points"))["all"],
    }
    return render(request, "linking/summary.html", context)


@linking_page
@require_POST
def replies(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    """Store any new replies, and say how the round stands. A refusal answers 409, with the `problem`."""
    played = _own_round(request, task, round_id)
    try:
        given = checking.read(request.POST.get("answer", ""))
        rounds.reply(task, played, given, request.visitor.batch, timezone.now())
    except InputError as error:
        return JsonResponse({"problem": str(error)}, status=409)
    return JsonResponse(_state(request, played))


@linking_page
@require_safe
def entities(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    played = _own_round(request, task, round_id)
    before = Before(task, played.item.sentence.passage, played.player)
    return JsonResponse({"found": board.found(before, request.GET.get("q", ""))})


@linking_page
@require_http_methods(["GET", "HEAD", "POST"])
def learn(request: PlayerRequest, task: Task) -> HttpResponse:
    player, steps = known_player(request), list(tutorial.items_of(task))
    must_retrain = player and trust.record_of(task, player).state == Trust.State.RETRAINING
    may_skip = not (request.visitor.batch or must_retrain)
    step = min(max(number_in(request.GET.get("step")), 1), count := len(steps) or 1)
    if request.method == "POST":
        is_skipping = may_skip and "skip" in request.POST
        if step < count and not is_skipping:
            return redirect(_address(request, "linking-tutorial", task.slug, step=step + 1))
        if request.entry != Entry.PREVIEW:
            tutorial.record(task, player_of(request), is_finished=not is_skipping)
        return redirect(_address(request, "play", task.slug))
    context = {
        "task": task,
        "passage": tutorial.own(task, steps[step - 1]) if steps else tutorial.built_in(),
        "language": task.corpus.html_language if steps else "en",
        "step": step,
        "steps": count,
        "may_skip": may_skip,
    }
    return render(request, "linking/tutorial.html", context)


def _round_page(request: PlayerRequest, task: Task, played: Round, problem: str = "") -> HttpResponse:
    passage, batch = played.item.sentence.passage, request.visitor.batch
    search = _address(request, "linking-entities", task.slug, played.pk)
    context = {
        "task": task,
        "round": played,
        "passage": board.of(played, passage, played.answer, Before(task, passage, played.player), search),
        "language": task.corpus.html_language,
        "state": _state(request, played),
        "batch": batch,
        "may_skip": not batch or (batch.skips_left and not batch.is_qualifying),
        "problem": problem,
        "ending": _address(request, "linking-round", task.slug, played.pk),
        "replying": _address(request, "linking-replies", task.slug, played.pk),
        "tutorial": _address(request, "linking-tutorial", task.slug),
    }
    return render(request, "linking/round.html", context, status=400 if problem else 200)


def _state(request: PlayerRequest, played: Round) -> dict[str, Any]:
    """All that a player may know during a round. Of the opponent's replies, that is only the matches."""
    now, batch = rounds.standing(played, timezone.now()), request.visitor.batch
    if batch:
        batch.refresh_from_db()
    return {
        "isOver": bool(played.finished_at or (batch and batch.state != batch.State.WORKING)),
        "opponent": _opponent(played),
        "points": now.points if played.glints else None,
        "matches": [str(mention) for mention, is_match in now.verdicts.items() if is_match and played.glints],
    }


def _opponent(played: Round) -> dict[str, str]:
    names: dict[str, str] = {
        Round.Opponent.PERSON: (played.partner and played.partner.player.nickname) or _("A partner"),
        Round.Opponent.SILVER: _("Silver AI"),
        Round.Opponent.REPLAY: _("Replay AI"),
        Round.Opponent.PIPELINE: _("Pipeline AI"),
        Round.Opponent.NONE: _("Solo round"),
    }
    return {"kind": played.opponent, "name": names[played.opponent]}


def _own_round(request: PlayerRequest, task: Task, round_id: int) -> Round:
    if (player := known_player(request)) is None:
        raise Http404
    return get_object_or_404(rounds.of(task, player), pk=round_id)


def _address(request: PlayerRequest, name: str, *arguments: object, **query: Any) -> str:
    """A page's address, for a visitor who stays a paid worker or stays in a preview."""
    if batch := request.visitor.batch:
        query["pass"] = batch.token
    elif request.entry == Entry.PREVIEW:
        query["preview"] = ""
    return reverse(name, args=arguments, query=query)


urlpatterns = [
    path("link/<slug:slug>/tutorial/", learn, name="linking-tutorial"),
    path("link/<slug:slug>/rounds/<int:round_id>/", summary, name="linking-round"),
    path("link/<slug:slug>/rounds/<int:round_id>/replies/", replies, name="linking-replies"),
    path("link/<slug:slug>/rounds/<int:round_id>/entities/", entities, name="linking-entities"),
]
