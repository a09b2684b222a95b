"""Deal questions and take answers. A player sees nobody else's answer, so the votes are independent."""

import random
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from corpora import assignments, batches, choosing, judging, sql, trust
from corpora.models import Batch, Item, Judgement, Player, Task, Trust
from shellnouns import answers
from shellnouns.models import Question, Showing
from spans import Span

Stage = Question.Stage

TRAINING_QUESTIONS = 4
_GOLD_CONSIDERED = 500
_TRIES = 50


class Turn(NamedTuple):
    """Pages know it by its `number`, as an item's id would tell gold from the rest.

    A training question has its place among the stage's few.
    """

    question: Question
    number: int
    training: tuple[int, int] | None = None


def unseen_by(task: Task, player: Player) -> choosing.Unseen:
    return choosing.Unseen(task, [player], [Showing])


def next_turn(
    task: Task, player: Player, batch: Batch | None, now: datetime, chance: random.Random
) -> Turn | None:
    """The player's open question, or else a new one. Each stage's training comes before its first."""
    with transaction.atomic():
        sql.lock(Player, player.pk)
        if turn := open_turn(task, player):
            return turn
        shown, unseen = _shown(task, player), unseen_by(task, player)
        stage = shown.filter(is_open=False).order_by("-pk").values_list("item__level", flat=True).first() or 0
        for _ in range(_TRIES):  # Another player may take an item's last place first.
            wanted = unseen.wanting(level=stage)
            if wanted is None:
                return None
            special = _training_item(task, player, wanted.level) or _check(
                task, player, batch, wanted, chance
            )
            if (
                batch
                and batch.is_qualifying
                and not special
                and not batches.cut_qualification_short(task, batch, now)
            ):
                return None
            item = special or wanted
            if item.role == "tutorial" or assignments.lease(task, item, [player], now):
                _show(item, player)
                return open_turn(task, player)
        return None


def open_turn(task: Task, player: Player) -> Turn | None:
    showing = _shown(task, player).filter(is_open=True, item__retired=False).first()
    return turn_of(task, showing) if showing else None


def turn_of(task: Task, showing: Showing) -> Turn:
    item, player = showing.item, showing.player
    question = Question.objects.select_related("item__sentence", "anaphor__sentence").get(item=item)
    lessons = [lesson.pk for lesson in _lessons(task, player, item.level)] if item.role == "tutorial" else []
    return Turn(
        question, showing.pk, (lessons.index(item.pk) + 1, len(lessons)) if item.pk in lessons else None
    )


def submit(
    task: Task, player: Player, batch: Batch | None, question: Question, answer: Span, now: datetime
) -> None:
    """Only the open question takes an answer, so a second click changes nothing."""
    item = question.item

    def mark(given: Collection[Span], gold: Collection[Span]) -> trust.Mark:
        """Two points a question, so that five checks are enough to judge by.

        Each stage has to be passed on its own, or care in one would excuse guessing in the other.
        """
        earlier = _checks_answered(task, player, item.level)
        marks = [*(is_right(each.item, Span(*each.spans[0])) for each in earlier), is_right(item, answer)]
        return trust.Mark(2 * marks[-1], 2, fails=len(marks) >= trust.FEWEST_CHECKS and _is_low(task, marks))

    with transaction.atomic():
        sql.lock(Player, player.pk)
        is_training = item.role == "tutorial"
        showing = Showing.objects.filter(item=item, player=player, is_open=True)
        if not showing.update(is_open=False, **{"practice": answer} if is_training else {}):
            return
        if is_training:
            _judge_training(task, player, item.level)
            return
        judging.submit(task, item, player, [answer], now, batch=batch, marker=mark)


def start_again(task: Task, player: Player) -> None:
    """After a lapse, the training questions are asked once more."""
    with transaction.atomic():
        sql.lock(Player, player.pk)
        if trust.record_of(task, player).state == Trust.State.RETRAINING:
            _shown(task, player).filter(item__role="tutorial").delete()
            trust.retrained(task, player)


def numbered(task: Task, player: Player | None, number: int) -> Showing | None:
    return _shown(task, player).filter(pk=number).first() if player else None


def is_right(item: Item, answer: Span) -> bool:
    return bool(item.gold and answers.is_right(item.sentence.tokens, answer, Span(*item.gold[0])))


def _shown(task: Task, player: Player) -> QuerySet[Showing]:
    return Showing.objects.filter(player=player, item__task=task).select_related("item__sentence")


def _show(item: Item, player: Player) -> None:
    # Stage two gives away the crowd's answer to stage one, should that be reopened.
    first = Question.objects.filter(anaphor=item.question.anaphor_id, stage=Stage.SENTENCE).first()
    if first and item.level == Stage.WORDS and item.role != "tutorial":
        Showing.objects.get_or_create(item_id=first.item_id, player=player, defaults={"is_open": False})
    Showing.objects.create(item=item, player=player)


def _lessons(task: Task, player: Player, stage: int) -> list[Item]:
    """The player's own few, in an order that follows from who they are."""
    pool = list(
        task.items.filter(role="tutorial", level=stage, retired=False).order_by("pk")[:_GOLD_CONSIDERED]
    )
    random.Random(player.pk).shuffle(pool)
    chosen: list[Item] = []
    while len(chosen) < TRAINING_QUESTIONS and (item := _in_balance(pool, chosen)):
        pool.remove(item)
        chosen.append(item)
    return chosen


def _training_item(task: Task, player: Player, stage: int) -> Item | None:
    """None once they have had enough, even if the task has gained new ones since."""
    done = set(
        _shown(task, player).filter(item__role="tutorial", item__level=stage).values_list("item", flat=True)
    )
    left = [item for item in _lessons(task, player, stage) if item.pk not in done]
    return left[0] if left and len(done) < TRAINING_QUESTIONS else None


def _check(
    task: Task, player: Player, batch: Batch | None, decoy: Item, chance: random.Random
) -> Item | None:
    """Of the same stage as the item that it replaces."""
    if not (batch and batch.is_qualifying) and not choosing.check_is_due(
        task, trust.record_of(task, player), chance
    ):
        return None
    pool = [item for item in unseen_by(task, player).checks(_GOLD_CONSIDERED) if item.level == decoy.level]
    chance.shuffle(pool)
    return _in_balance(pool, [each.item for each in _checks_answered(task, player, decoy.level)])


def _in_balance(pool: list[Item], asked: list[Item]) -> Item | None:
    offered, before = ([item.gold[0][2] for item in items if item.gold] for items in (pool, asked))
    index = answers.next_in_balance(offered, before)
    return None if index is None else pool[index]


def _checks_answered(task: Task, player: Player, stage: int) -> list[Judgement]:
    """Since the player's last fresh start."""
    counted = Judgement.objects.filter(player=player, left_out=False, item__task=task, item__role="check")
    latest = counted.select_related("item__sentence").order_by("-pk")[: trust.record_of(task, player).checks]
    return [judgement for judgement in latest if judgement.item.level == stage]


def _judge_training(task: Task, player: Player, stage: int) -> None:
    if _training_item(task, player, stage) is None:
        practised = _shown(task, player).filter(item__level=stage, practice__isnull=False)
        if _is_low(task, [is_right(each.item, Span(*each.practice or ())) for each in practised]):
            trust.fail(task, player)


def _is_low(task: Task, marks: list[bool]) -> bool:
    return sum(marks) < task.trust_bar * len(marks)
