"""Correct a sentence from its page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from corpora.models import Task
from corpora.revising import correcting
from game import KIND
from game.console.sentence_views import item_or_404, sentence_page
from research.console.access import task_page, task_path
from research.console.paging import number_in
from spans import InputError, Notices


@task_page(kind=KIND)
def correct(request: HttpRequest, task: Task, item_id: int) -> HttpResponse:
    """A correction that would leave answers out is made only once the owner has seen that and agreed."""
    item, sent = item_or_404(task, item_id), request.POST.dict()
    if request.method != "POST":
        return redirect("sentence", task.slug, item.pk)
    try:
        corrected = correcting.correct(
            task, item.pk, *_asked(sent), request.user, Notices(), may_lose_answers="confirmed" in sent
        )
    except correcting.WouldLoseAnswers as refusal:
        return sentence_page(request, task, item, sent=sent, losses=refusal.losses)
    except InputError as error:
        # Read again, as a double tap's first request may have replaced it meanwhile.
        return sentence_page(request, task, item_or_404(task, item_id), sent=sent, problem=str(error))
    # Without a fragment of its own, the browser would keep the form's and open the form again.
    return redirect(reverse("sentence", args=[task.slug, corrected.items[0]], fragment="top"))


def _asked(sent: dict[str, str]) -> tuple[str, int, str]:
    """The action, token and text. Deleting has its own button, so an empty field never deletes a word."""
    action, token, text = (sent.get(name, "") for name in ("action", "token", "text"))
    if action != "join" and not token.isdecimal():
        raise InputError("choose a token first")
    if action == "fix" and not text.strip():
        raise InputError("type what the token should say")
    return ("fix", number_in(token), "") if action == "delete" else (action, number_in(token), text)


urlpatterns = [task_path("sentences/<int:item_id>/correct/", correct, "correct")]
