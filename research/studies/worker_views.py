"""A worker's own pages. They use no cookie, as a platform's frame gets none."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from corpora import kinds
from corpora.crowd import access, batches
from corpora.crowd.throttle import admit_newcomer
from corpora.models import Batch
from research.models import Study, Submission
from research.studies import platforms, reservations, signatures
from spans import InputError


def _framed(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    return csrf_exempt(xframe_options_exempt(never_cache(view)))


@_framed
@require_safe
def arrive(request: HttpRequest, key: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("task__corpus"), key=key)
    query = request.GET.dict()
    try:
        if study.platform not in Study.LIVE_PLATFORMS:
            return _at_closed_platform(request, study)
        arrival = platforms.arrival(study, query)
        if arrival is None:
            return _page(request, "preview", study)
        submission = reservations.find(study, arrival)
        if submission is None:
            if not access.admits(study.task, access.country_of(request) or query.get("country", "").upper()):
                return _page(request, "no_place", study, status=403, obstacle="abroad")
            if study.needs_signature:
                signatures.verify(
                    query.get("prolific_token", ""), arrival, request.build_absolute_uri(request.path)
                )
            if not reservations.is_known(study, arrival):
                admit_newcomer(request)
            submission = reservations.offer(study, arrival)
    except InputError as error:
        return _page(request, "bad_link", study, status=400, cause=error)
    return redirect("work", submission.batch.token)


@_framed
@require_http_methods(["GET", "HEAD", "POST"])
def work(request: HttpRequest, token: str) -> HttpResponse:
    """Every step outside the task itself: consent, the way back into an open batch, and the hand-back."""
    if (batch := access.batch_with(token)) is None:
        raise Http404
    submission, now = get_object_or_404(Submission, batch=batch), timezone.now()
    study = submission.study
    if study.platform not in Study.LIVE_PLATFORMS:
        return _at_closed_platform(request, study)
    if batch.state == Batch.State.WORKING:
        return redirect(reverse("play", args=[study.task.slug], query={"pass": token}))
    if batch.state in Batch.ENDED:
        return _page(request, "hand_back", study, submission=submission, back=platforms.hand_back(submission))
    if "decline" in request.POST:
        back = platforms.with_code(submission, study.declined_code)
        return _page(request, "no_place", study, submission=submission, obstacle="declined", back=back)
    if "agree" in request.POST:
        if (obstacle := reservations.start(token, now)) is None:
            return redirect("work", token)
    else:
        reservations.set_terms(submission)
        if (obstacle := reservations.obstacle(submission, now)) is None:
            return _page(request, "consent", study, submission=submission)
    return _page(request, "no_place", study, submission=submission, obstacle=obstacle)


@_framed
@require_POST
def active(request: HttpRequest, token: str) -> HttpResponse:
    """The worker's page reports taps and keys, as a tutorial sends nothing else. 409 means: no place."""
    if (batch := access.batch_with(token)) is None:
        raise Http404
    return HttpResponse(status=204 if batches.note_activity(batch, timezone.now()) else 409)


def _at_closed_platform(request: HttpRequest, study: Study) -> HttpResponse:
    return _page(request, "no_place", study, obstacle="no-platform")


def _page(request: HttpRequest, name: str, study: Study, status: int = 200, **context: Any) -> HttpResponse:
    context |= {"study": study, "task": study.task, "kind": kinds.of(study.task), "is_worker": True}
    return render(request, f"studies/{name}.html", context, status=status)
