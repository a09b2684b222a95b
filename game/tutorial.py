"""A task's tutorial: its tutorial items in order, and what to say of a wrong mark."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from corpora.crowd import trust
from corpora.items.loading import as_played, sentence_of
from corpora.models import Enrolment, Item, Player, Task
from corpora.results.adjudication import MOST_TUTORIAL_STEPS
from game.rounds.table import board_of
from spans import Sentence, Span
from spans.mistakes import Kind, diagnose

# A tutorial is short, even if a whole corpus was given its role.
MOST_STEPS = MOST_TUTORIAL_STEPS

_EXPLANATIONS = {
    Kind.STRAY: _("“%(marked)s” is not a noun phrase: it does not name someone or something."),
    Kind.LABEL: _("The right words, but the label is %(label)s."),
    Kind.PUNCTUATION: _("Nearly! Only the punctuation differs: it is “%(meant)s”."),
    Kind.TOO_LONG: _("That goes too far. The phrase is only “%(meant)s”."),
    Kind.TOO_SHORT: _("That is only part of the phrase. The whole is “%(meant)s”."),
    Kind.SHIFTED: _("That is half in and half out of the phrase “%(meant)s”."),
    Kind.BARE_NOUN: _("“%(marked)s” is only the noun. Its phrase starts earlier, at “%(first)s”."),
    Kind.DETERMINER: _("You left out “%(first)s”. Little words like that belong to the phrase."),
    Kind.NAME_ONLY: _("“%(marked)s” is only the name. The words before it belong too: “%(meant)s”."),
    Kind.OWNER: _("Whose? The owner is part of the phrase: “%(meant)s”."),
    Kind.POST_MODIFIER: _("You stopped early. “%(after)s” says which one is meant, so it belongs too."),
    Kind.COORDINATION: _("Mark each part of a list alone, and then the whole list. Try “%(meant)s”."),
    Kind.ATTACHMENT: _("What follows “%(meant)s” does not describe it, so the phrase ends there."),
    Kind.INITIAL_CAPITAL: _("The first word has a capital only because it comes first. Mark “%(meant)s”."),
}
_NOT_THIS_TASKS = _("“%(marked)s” is not one of the phrases that this task asks for.")


def items_of(task: Task) -> QuerySet[Item]:
    lessons = Item.objects.live().filter(task=task, status=Item.Status.TUTORIAL, gold__isnull=False)
    return lessons.select_related("sentence__document").order_by("position", "pk")


def is_due(task: Task, player: Player) -> bool:
    return not Enrolment.objects.filter(task=task, player=player).exists() and items_of(task).exists()


@transaction.atomic
def enrol(task: Task, player: Player, *, finished: bool) -> None:
    """Record that the player finished or skipped the tutorial. A later skip does not undo finishing."""
    Enrolment.objects.get_or_create(task=task, player=player, defaults={"finished_tutorial": finished})
    if finished:
        Enrolment.objects.filter(task=task, player=player).update(finished_tutorial=True)
        trust.retrained(task, player)


def steps(task: Task) -> list[dict[str, Any]]:
    """The tutorial's steps. They include the answers, so that a right mark can glint at once."""
    return [
        {
            "id": item.pk,
            "tokens": sentence.tokens,
            "spaces": sentence.spaces,
            "gold": sentence.gold,
            "hint": item.hint or str(sentence.extra.get("hint") or ""),
        }
        for item in items_of(task)[:MOST_STEPS]
        for sentence in [_lesson(task, item)]
    ]


def explain(task: Task, item: Item, mark: Span) -> dict[str, Any]:
    """What is wrong with the mark, and the span that was meant."""
    sentence, mark = _lesson(task, item), board_of(task, item).relabelled(mark)
    mistake = diagnose(sentence, mark, sentence.gold or ())
    if mistake is None:
        return {"kind": None, "message": "", "meant": mark}
    kind, meant = mistake.kind, mistake.meant or mark
    words = {
        "marked": sentence.text_of(mark),
        "meant": sentence.text_of(meant),
        "label": meant.label,
        "first": sentence.tokens[meant.start],
        "after": sentence.text_of(Span(mark.end, meant.end)) if mark.end < meant.end else "",
    }
    message = _NOT_THIS_TASKS if kind == Kind.STRAY and not task.seeks_noun_phrases else _EXPLANATIONS[kind]
    return {"kind": kind, "message": message % words, "meant": mistake.meant}


def _lesson(task: Task, item: Item) -> Sentence:
    """The step's sentence and answer. It has a parse only where advice about noun phrases applies."""
    sentence = sentence_of(item)
    gold = board_of(task, item).playable(as_played(task, item.known_answer() or []))
    playable = [span for span in gold if span.label in (task.labels or [""])]
    return replace(sentence, gold=playable, parse=sentence.parse if task.seeks_noun_phrases else None)
