"""A player's own page, and their rights over their data. Guests have them too."""

from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts import personal_data, recovery
from accounts.forms import DeleteForm, EmailForm
from corpora import kinds
from corpora.crowd import appeals
from corpora.crowd.players import find_player
from corpora.models import Player

_APPEALS_SHOWN = 10


@never_cache
def profile(request: HttpRequest) -> HttpResponse:
    player, user = _visitor(request)
    email = EmailForm(request.POST or None, instance=user) if user and recovery.sends_email() else None
    if email and email.is_valid():
        email.save()
        return redirect("profile")
    context: dict[str, Any] = {"player": player, "email": email}
    context["appeals"] = appeals.cases_of(player)[:_APPEALS_SHOWN] if player else []
    for kind in kinds.registered.values():
        context |= kind.profile_context(player, timezone.now().date()) if player else {}
    context["cards"] = [kind.profile_card for kind in kinds.registered.values() if kind.profile_card]
    return render(request, "accounts/profile.html", context)


@require_safe
@never_cache
def download(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        personal_data.collect(*_visitor(request)),
        json_dumps_params={"ensure_ascii": False, "indent": 1},
        headers={"Content-Disposition": 'attachment; filename="my-tileattack-data.json"'},
    )


@never_cache
def delete(request: HttpRequest) -> HttpResponse:
    player, user = _visitor(request)
    form = DeleteForm(request.POST if request.method == "POST" else None, user)
    if form.is_valid():
        personal_data.erase(player, user)
        logout(request)
        return redirect("deleted")
    return render(request, "accounts/delete.html", {"form": form})


def _visitor(request: HttpRequest) -> tuple[Player | None, User | None]:
    user = request.user if isinstance(request.user, User) else None
    return find_player(request.session, request.user), user
