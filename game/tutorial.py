"""A task's tutorial: its own tutorial items or else the demo's, and what to say of a wrong mark."""

from dataclasses import replace
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from corpora.crowd import tutorials
from corpora.items.loading import as_played, sentence_of
from corpora.models import Item, Player, Task
from corpora.results.adjudication import MOST_TUTORIAL_STEPS
from game import demo
from game.rounds import sets
from game.rounds.table import rules_of
from spans import Sentence, Span, formats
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
    """Whether the player must finish or skip the tutorial before they play. A borrowed one is never due."""
    return not tutorials.is_over(task, player) and items_of(task).exists()


def is_borrowed(task: Task) -> bool:
    """An English noun-phrase task without a tutorial of its own uses the demo's."""
    return task.seeks_noun_phrases and task.corpus.language == "en" and not items_of(task).exists()


def exists(task: Task) -> bool:
    return is_borrowed(task) or items_of(task).exists()


def is_offered(task: Task, player: Player) -> bool:
    """Whether the board invites the player to the borrowed tutorial."""
    return (
        is_borrowed(task)
        and not tutorials.is_over(task, player)
        and sets.progress_of(task, player).is_newcomer
    )


@transaction.atomic
def enrol(task: Task, player: Player, *, finished: bool) -> None:
    """Record that the player finished or skipped the tutorial."""
    if exists(task):
        tutorials.begin(task, player)
    tutorials.end(task, player, finished=finished)


def steps(task: Task) -> list[dict[str, Any]]:
    """The tutorial's steps. They include the answers, so that a right mark can glint at once."""
    return [
        {
            "id": step_id,
            "tokens": sentence.tokens,
            "spaces": sentence.spaces,
            "gold": sentence.gold,
            "hint": str(sentence.extra.get("hint") or ""),
        }
        for step_id, sentence in lessons(task).items()
    ]


def lessons(task: Task) -> dict[int, Sentence]:
    """Each step's sentence, with its answer and its hint. The key is the id of the step."""
    if not is_borrowed(task):
        return {item.pk: _lesson(task, item) for item in items_of(task)[:MOST_STEPS]}
    # A flat task omits the steps that teach nesting.
    return {
        number: sentence
        for number, sentence in enumerate(_demo_lessons())
        if len(rules_of(task).playable(sentence.gold or ())) == len(sentence.gold or ())
    }


def explain(task: Task, sentence: Sentence, mark: Span) -> dict[str, Any]:
    """What is wrong with the mark, and the span that was meant."""
    mark = rules_of(task).relabelled(mark)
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


@cache
def _demo_lessons() -> list[Sentence]:
    """From the shipped file, as the demo task may have been changed or deleted."""
    return [sentence for sentence in formats.read(demo.FILE) if sentence.role == "tutorial"]


def _lesson(task: Task, item: Item) -> Sentence:
    """The step's sentence and answer. It has a parse only where advice about noun phrases applies."""
    sentence = sentence_of(item)
    if item.hint:
        sentence.extra["hint"] = item.hint
    gold = rules_of(task).playable(as_played(task, item.known_answer() or []))
    playable = [span for span in gold if span.label in (task.labels or [""])]
    return replace(sentence, gold=playable, parse=sentence.parse if task.seeks_noun_phrases else None)
