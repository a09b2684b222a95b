"""Store a passage that was answered in the workbench."""

from datetime import datetime

from django.db import transaction

from corpora.crowd import annotating
from corpora.models import Flag, Item, Player, Task
from linking import checking, origins, rounds
from linking.answers import Answer, to_spans
from linking.passages import Before


def question_of(item: Item, player: Player) -> Flag | None:
    """What the annotator has asked the adjudicator, if that is still open."""
    return Flag.objects.open().filter(item=item, player=player, reason=Flag.Reason.UNSURE).first()


@transaction.atomic
def ask(task: Task, item: Item, player: Player, mention: str, now: datetime) -> None:
    """Ask the adjudicator about a mention, or else about the whole passage."""
    earlier = question_of(item, player)
    annotating.save(task, item, player, annotating.Answer([], is_unsure=True), now)
    phrases = [words for each, words in item.sentence.passage.words.items() if str(each) == mention]
    item.flags.filter(player=player).update(
        phrases=[*dict.fromkeys((earlier.phrases if earlier else []) + phrases)]
    )


@transaction.atomic
def save(task: Task, item: Item, player: Player, given: Answer, seconds: float, now: datetime) -> None:
    """Any question to the adjudicator stays open."""
    passage = item.sentence.passage
    before = Before(task, passage, player)
    checking.check_replies(given, passage.words, before)
    earlier, asked = rounds.own_replies(passage, player, before)
    answer, is_unsure = checking.completed(given, passage.words, asked), bool(question_of(item, player))
    annotating.save(
        task, item, player, annotating.Answer(to_spans(answer), seconds, is_unsure=is_unsure), now
    )
    origins.flag_phrases(passage, player, answer, earlier, now)
