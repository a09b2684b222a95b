"""The "I think I'm right" buttons on a round's summary, and withdrawing an appeal from the profile."""

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from corpora.crowd import appeals
from corpora.crowd.pages import PlayerRequest
from corpora.crowd.players import find_player
from corpora.models import Appeal, Task
from game.models import Seat
from game.views import game_page, own_seat
from research.console.paging import number_in
from spans import InputError, Span
from spans.span import spans_from_rows


@game_page
@require_POST
def of_round(request: PlayerRequest, task: Task, round_id: int) -> HttpResponse:
    """Make or withdraw an appeal if `action` says so. Answer with the round's appeals, and any new outcomes.

    It is a POST even without an action, because an outcome that is sent counts as seen.
    """
    seat, action, problem = own_seat(request, task, round_id), request.POST.get("action", ""), ""
    if action not in ("", "appeal", "withdraw"):
        return HttpResponseBadRequest('the action must be "appeal" or "withdraw"')
    made = Appeal.objects.filter(item=seat.item, player=seat.player)
    if action:
        tokens = number_in(request.POST.get("start")), number_in(request.POST.get("end"))
        if (span := next((each for each in _disputable(task, seat) if each[:2] == tokens), None)) is None:
            return HttpResponseBadRequest("start and end must name an unmatched mark of a finished round")
        if action == "appeal":
            try:
                appeals.make(seat.item, seat.player, span, timezone.now())
            except InputError as error:
                problem = str(error)
        elif appeal := made.filter(start=span.start, end=span.end).first():
            appeals.withdraw(seat.player, appeal.original_id or appeal.pk)
    cases = appeals.cases_of(seat.player)
    tokens_of = {each.original_id or each.pk: [each.start, each.end] for each in made}
    news = [] if action else appeals.take_news(cases)
    return JsonResponse(
        {
            "appeals": [
                {"tokens": tokens_of[case.first_id], "open": case.is_open, "outcome": case.outcome.label}
                for case in cases
                if case.first_id in tokens_of
            ],
            "problem": problem,
            "news": render_to_string("game/_appeals.html", {"cases": news}) if news else "",
        }
    )


@require_POST
def withdraw(request: HttpRequest) -> HttpResponse:
    if player := find_player(request.session, request.user):
        appeals.withdraw(player, number_in(request.POST.get("appeal")))
    return redirect(reverse("profile", fragment="appeals"))


def _disputable(task: Task, seat: Seat) -> list[Span]:
    """The marks that the opponent did not match. A preview or a paid round has no points worth disputing."""
    if seat.round.preview or seat.round.paid or not seat.opposing:
        return []
    opposing = {(start, end, task.present_label(label)) for start, end, label, _ in seat.opposing}
    marks = spans_from_rows(seat.marks)
    return [span for span in marks if (*span[:2], task.present_label(span.label)) not in opposing]
