"""The front page, and the address at which every task is played."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from corpora import kinds
from corpora.crowd import colleagues
from corpora.crowd.pages import PlayerRequest, player_page
from corpora.models import Task


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    public = Task.objects.filter(state=Task.State.OPEN, audience=Task.Audience.ANYONE).order_by("-pk")
    listed = [(task, kind) for name, kind in kinds.registered.items() for task in public if task.kind == name]
    return render(
        request, "players/home.html", {"tasks": listed, "workbenches": colleagues.invited_to(request.user)}
    )


@player_page
@require_safe
@ensure_csrf_cookie
def play(request: PlayerRequest, task: Task) -> HttpResponse:
    return kinds.of(task).play_page(request, task)
