"""Store a passage that was answered in the workbench."""

from datetime import datetime

from django.db import transaction

from corpora.crowd import annotating
from corpora.models import Item, Player, Task
from linking import checking, origins, rounds
from linking.answers import Answer, to_spans
from linking.passages import Before


@transaction.atomic
def save(
    task: Task, item: Item, player: Player, given: Answer, now: datetime, *, seconds: float, is_unsure: bool
) -> None:
    """Someone who is unsure may leave questions open. Then only their flag is stored."""
    passage = item.sentence.passage
    before = Before(task, passage, player)
    checking.check_replies(given, passage.words, before)
    earlier, asked = rounds.own_replies(passage, player, before)
    if is_unsure and not given.keys() >= set(asked):
        return annotating.save(task, item, player, annotating.Answer([], seconds, is_unsure=True), now)
    answer = checking.completed(given, passage.words, asked)
    annotating.save(
        task, item, player, annotating.Answer(to_spans(answer), seconds, is_unsure=is_unsure), now
    )
    return origins.flag_phrases(passage, player, answer, earlier, now)
