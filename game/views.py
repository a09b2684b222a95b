"""The player's pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from corpora.models import Task
from corpora.players import ensure_player, find_player
from game import leaderboard


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    tasks = Task.objects.filter(state=Task.State.OPEN).order_by("-pk")
    return render(request, "game/home.html", {"tasks": tasks})


@require_safe
@never_cache
def play(request: HttpRequest, slug: str) -> HttpResponse:
    task = _open_task(slug)
    ensure_player(request)
    return render(request, "game/play.html", {"task": task})


@require_safe
@never_cache
def standings(request: HttpRequest, slug: str, template: str) -> HttpResponse:
    task = _open_task(slug)
    player = find_player(request.session, request.user)
    lines, mine = leaderboard.top(task), player and leaderboard.line_of(task, player)
    context: dict[str, Any] = {"task": task, "mine": mine}
    context["lines"] = lines if not mine or mine in lines else [*lines, mine]
    return render(request, template, context)


def _open_task(slug: str) -> Task:
    return get_object_or_404(Task.objects.select_related("corpus"), slug=slug, state=Task.State.OPEN)
