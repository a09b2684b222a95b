"""The annotator's pages. They are plain forms, so a reload or a closed tab loses nothing."""

import random
from functools import partial
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods

from corpora.crowd import batches
from corpora.crowd.access import Entry
from corpora.crowd.pages import PlayerRequest, detour_page, known_player, player_of, player_page
from corpora.items.loading import texts_of
from corpora.models import Item, Judgement, Task
from shellnouns import KIND, answers, asking, forms
from shellnouns.models import Question
from shellnouns.passages import Passage
from spans import InputError, Span

shell_page = partial(player_page, kind=KIND)

_WORDS_AROUND = 3


@shell_page
@require_http_methods(["GET", "POST"])
def answer(request: PlayerRequest, task: Task) -> HttpResponse:
    if request.entry == Entry.PREVIEW:
        return _preview(request, task)
    player, batch, now = player_of(request), request.visitor.batch, timezone.now()
    turn = asking.open_turn(task, player)
    if request.method == "POST":
        is_working = not batch or batch.state == batch.State.WORKING
        if turn and is_working and request.POST.get("number") == str(turn.number):
            try:
                given = forms.read_answer(
                    turn.question, Passage.around(turn.question.anaphor), request.POST.dict()
                )
            except InputError as error:
                return _question_page(request, task, turn, error=error)
            asking.submit(task, player, batch, turn.question, given, now)
            if turn.question.item.status == Item.Status.TUTORIAL:
                return redirect(reverse("feedback", args=[task.slug, turn.number]) + request.query)
        return redirect(request.path + request.query)
    if elsewhere := detour_page(request, task):
        return elsewhere
    if request.entry == Entry.PLAY:
        turn = asking.next_turn(task, player, batch, now, random.SystemRandom())
    if turn:
        return _question_page(request, task, turn)
    if batch:
        batches.end(batch, now)
        return redirect("work", batch.token)
    return render(request, "shellnouns/nothing_left.html", {"is_closed": request.entry == Entry.CLOSED})


@shell_page
@require_GET
def feedback(request: PlayerRequest, task: Task, number: int) -> HttpResponse:
    showing = asking.numbered(task, known_player(request), number)
    if not showing or not showing.practice or showing.item.role != "tutorial":
        raise Http404
    turn = asking.turn_of(task, showing)
    passage, gold = Passage.around(turn.question.anaphor), turn.question.anaphor.gold or [0, 0, 0]
    is_near = gold[0] in passage.window
    context = {
        "task": task,
        "turn": turn,
        "passage": passage,
        "paragraphs": passage.paragraphs(gold, _between(gold[0]) if is_near else answers.WINDOW),
        "is_right": asking.is_right(showing.item, Span(*showing.practice)),
        "is_near": is_near,
    }
    return render(request, "shellnouns/feedback.html", context)


@shell_page
@require_http_methods(["GET", "POST"])
def again(request: PlayerRequest, task: Task) -> HttpResponse:
    if request.method == "GET":
        return render(request, "shellnouns/reminder.html", {"task": task})
    asking.start_again(task, player_of(request))
    return redirect(reverse("answer", args=[task.slug]) + request.query)


@shell_page
@require_GET
def whole_text(request: PlayerRequest, task: Task, number: int) -> HttpResponse:
    """The whole document of a question that the player has been shown."""
    showing = asking.numbered(task, known_player(request), number)
    item_id = number if request.entry == Entry.PREVIEW else showing and showing.item_id
    anaphor = get_object_or_404(Question, item__task=task, pk=item_id).anaphor
    passage = Passage.within(anaphor, dict(texts_of(anaphor.sentence.document.sentences.all())))
    everything = range(min(passage.sentences), max(passage.sentences) + 1)
    back = reverse("answer", args=[task.slug]) + (
        f"?preview&from={number}" if request.entry == Entry.PREVIEW else request.query
    )
    context = {"task": task, "paragraphs": passage.paragraphs(offsets=everything), "back": back}
    return render(request, "shellnouns/whole_text.html", context)


def _preview(request: PlayerRequest, task: Task) -> HttpResponse:
    """The team goes through the questions in order, and nothing is stored."""
    start = request.GET.get("from", "")
    later = Question.objects.filter(item__task=task, item__retired=False).order_by("pk")
    question = later.filter(pk__gte=int(start[:15]) if start.isdecimal() else 0).first()
    if question is None:
        return render(request, "shellnouns/nothing_left.html")
    if request.method == "POST":
        return redirect(f"{request.path}?preview&from={question.pk + 1}")
    return _question_page(request, task, asking.Turn(question, question.pk), preview=True)


def _question_page(request: PlayerRequest, task: Task, turn: asking.Turn, **context: Any) -> HttpResponse:
    question, player = turn.question, known_player(request)
    passage = Passage.around(question.anaphor)
    context |= {
        "task": task,
        "turn": turn,
        "question": question,
        "passage": passage,
        "batch": request.visitor.batch,
    }
    context["answered"] = player and Judgement.objects.filter(player=player, item__task=task).count()
    if question.stage == Question.Stage.SENTENCE:
        context["paragraphs"] = passage.paragraphs()
    else:
        spans = [Span(*option) for option in question.options]
        random.Random(f"{question.pk} {player and player.pk}").shuffle(spans)
        context["paragraphs"] = passage.paragraphs(offsets=_between(question.offset))
        # Token by token, so that the page can light any of them.
        tokens = range(len(passage.sentences[question.offset].tokens))
        context["tokens"] = [passage.pieces(question.offset, within=Span(at, at + 1))[0] for at in tokens]
        context["options"] = [_option(passage, question.offset, span) for span in spans]
    template = f"shellnouns/stage_{question.stage}.html"
    return render(request, template, context, status=400 if "error" in context else 200)


def _option(passage: Passage, offset: int, span: Span) -> dict[str, Any]:
    sentence, around = (
        passage.sentences[offset],
        Span(max(span.start - _WORDS_AROUND, 0), span.end + _WORDS_AROUND),
    )
    return {
        "value": f"{span.start}-{span.end}",
        "text": sentence.text_of(span),
        "pieces": passage.pieces(offset, span, around),
        "is_cut": (around.start > 0, around.end < len(sentence.tokens)),
    }


def _between(offset: int) -> range:
    return range(min(offset, 0), max(offset, 0) + 1)
