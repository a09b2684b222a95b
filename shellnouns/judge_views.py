"""A judge's page. It shows no vote, confidence or other rating, nor where the answers came from."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from corpora.models import Task
from research.console.paging import number_in
from shellnouns import forms, rating
from shellnouns.answers import WINDOW
from shellnouns.models import Judge, Rating, Sampled
from shellnouns.passages import Passage
from spans import InputError

_MEANINGS = (
    gettext_lazy("I would have chosen the same words."),
    gettext_lazy("They are acceptable, and close to mine."),
    gettext_lazy("They hold the answer only by implication."),
    gettext_lazy("They have nothing to do with it."),
)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def rate(request: HttpRequest) -> HttpResponse:
    if not (token := request.GET.get("pass", "")).isprintable():
        raise Http404
    judge = get_object_or_404(Judge.objects.select_related("task"), token=token, is_removed=False)
    if judge.task.state == Task.State.ARCHIVED:
        return render(
            request, "shellnouns/nothing_left.html", {"is_closed": True, "is_worker": True}, status=403
        )
    # The answer on the judge's page need not be their next any more, as the sample may have grown.
    sampled = Sampled.objects.of(judge.task).filter(pk=number_in(request.POST.get("sampled"))).first()
    context = dict[str, Any]()
    if request.method == "POST":
        try:
            if "undo" in request.POST:
                rating.undo(judge, request.POST["undo"])
            else:
                _store(judge, sampled, request.POST.dict())
            return redirect(request.get_full_path())
        except InputError as error:
            context = {"error": error, "grade": sampled and request.POST.get("grade")}
    sampled = sampled or rating.next_for(judge)
    context |= {
        "task": judge.task,
        "is_worker": True,
        "grades": [
            (*choice, meaning) for choice, meaning in zip(Rating.Grade.choices, _MEANINGS, strict=True)
        ],
        "last": rating.ratings_by(judge).last(),
        "rated": rating.ratings_by(judge).count(),
        "total": Sampled.objects.of(judge.task).count(),
    }
    if sampled:
        passage = Passage.around(sampled.anaphor)
        context |= {
            "sampled": sampled,
            "passage": passage,
            "paragraphs": passage.paragraphs(sampled.antecedent),
        }
        context |= {
            "answer": passage.text_of(sampled.antecedent),
            "window": passage.paragraphs(offsets=WINDOW),
        }
    return render(request, "shellnouns/rate.html", context, status=400 if "error" in context else 200)


def _store(judge: Judge, sampled: Sampled | None, given: dict[str, Any]) -> None:
    if sampled is None:
        raise InputError(_("That passage has left the sample, so your rating of it was not stored."))
    if (grade := given.get("grade")) not in rating.GRADES:
        raise InputError(_("Choose how well the words fit."))
    own = (
        None if grade == Rating.Grade.PERFECTLY else forms.read_place(Passage.around(sampled.anaphor), given)
    )
    rating.rate(judge, sampled, str(grade), own)
