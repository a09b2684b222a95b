"""What the players' pages of every kind of task share: who is asking, and whether they may be here."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from corpora import kinds
from corpora.crowd import access, batches, trust
from corpora.crowd.access import Entry, Visitor
from corpora.crowd.batches import Detour
from corpora.crowd.players import ensure_player, find_player
from corpora.models import Player, Task

View = Callable[..., HttpResponse]


class PlayerRequest(HttpRequest):
    visitor: Visitor
    entry: Entry
    # The query string to append to the page's links, which carries a paid worker's pass.
    query: str


def player_page(view: View, kind: str | None = None) -> View:
    """Give the view its task. A private task, or one of another `kind`, looks as if it did not exist.

    A worker's page may be framed, and needs no CSRF token: it uses no cookie that a forgery could abuse.
    """

    @wraps(view)
    def guarded(request: PlayerRequest, slug: str, **arguments: Any) -> HttpResponse:
        task = get_object_or_404(Task.objects.select_related("corpus"), slug=slug)
        if kind and task.kind != kind:
            raise Http404
        if access.opens(task, request.GET.get("key", "")):
            request.session[access.key_in_session(task)] = task.key
        visitor = Visitor.of(request, task)
        if visitor is None or (entry := visitor.entry_to(task)) == Entry.HIDDEN:
            raise Http404
        if entry == Entry.ABROAD:
            return render(request, "players/abroad.html", status=403)
        if visitor.batch:
            batches.note_activity(visitor.batch, timezone.now())
        request.visitor, request.entry = visitor, entry
        request.query = f"?pass={visitor.batch.token}" if visitor.batch else ""
        protected: Any = xframe_options_exempt(view) if visitor.batch else csrf_protect(view)
        response: HttpResponse = protected(request, task, **arguments)
        return response

    return csrf_exempt(never_cache(guarded))


def player_of(request: PlayerRequest) -> Player:
    return request.visitor.batch.player if request.visitor.batch else ensure_player(request)


def known_player(request: PlayerRequest) -> Player | None:
    """The visitor's player, if they have one. Unlike `player_of`, this creates no guest."""
    batch = request.visitor.batch
    return batch.player if batch else find_player(request.session, request.user)


def detour_page(request: PlayerRequest, task: Task) -> HttpResponse | None:
    """The page for a player who may not have an item now."""
    batch = request.visitor.batch
    if batch and request.entry == Entry.CLOSED:
        batches.end(batch, timezone.now())
    detour = batches.detour(trust.record_of(task, player_of(request)), batch, timezone.now())
    if detour is None or request.entry == Entry.PREVIEW:
        return None
    if batch and detour == Detour.STUDY:
        return redirect("work", batch.token)
    return render(request, f"players/{detour}.html", {"task": task, "kind": kinds.of(task)})
