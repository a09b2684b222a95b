"""Deal questions and take answers. A player sees nobody else's answer, so the votes are independent."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from corpora.crowd import assignments, batches, choosing, judging, trust
from corpora.db import sql
from corpora.kinds import AnsweredCheck, CheckScore
from corpora.models import Batch, Item, Player, Task, Trust
from shellnouns import answers
from shellnouns.models import POOLS, Question, Showing
from spans import Span

Stage = Question.Stage

TRAINING_QUESTIONS = 4
_GOLD_CONSIDERED = 500
_TRIES = 50


class Turn(NamedTuple):
    """A question as shown to one player. Pages use `number`, as the item's id could reveal a check.

    For a training question, `training` is its position and the number of them at this stage.
    """

    question: Question
    number: int
    training: tuple[int, int] | None = None


def next_turn(
    task: Task, player: Player, batch: Batch | None, now: datetime, rng: random.Random
) -> Turn | None:
    """The player's open question, or else a new one. Each stage's training comes before its first."""
    with transaction.atomic():
        sql.lock(Player, player.pk)
        if turn := open_turn(task, player):
            return turn
        unseen, answered = (
            choosing.Unseen(task, [player]),
            _shown(task, player).filter(is_open=False).order_by("-pk"),
        )
        last_stage = answered.values_list("item__question__stage", flat=True).first() or Stage.SENTENCE
        for _ in range(_TRIES):  # Another player may take an item's last slot first.
            wanted = unseen.needing_votes(pool=POOLS[last_stage])
            if wanted is None:
                return None
            stage = wanted.question.stage
            special = _training_item(task, player, stage) or _check(task, player, batch, stage, rng)
            if (
                batch
                and batch.is_qualifying
                and not special
                and not batches.cut_qualification_short(task, batch, now)
            ):
                return None
            item = special or wanted
            if item.status == Item.Status.TUTORIAL or assignments.lease(task, item, [player], now):
                _show(item, player)
                return open_turn(task, player)
        return None


def open_turn(task: Task, player: Player) -> Turn | None:
    showing = _shown(task, player).filter(is_open=True, item__retired=False).first()
    return turn_of(task, showing) if showing else None


def turn_of(task: Task, showing: Showing) -> Turn:
    item, player = showing.item, showing.player
    question = Question.objects.select_related("item__sentence", "anaphor__sentence").get(item=item)
    lessons = (
        [lesson.pk for lesson in _lessons(task, player, question.stage)]
        if item.status == Item.Status.TUTORIAL
        else []
    )
    return Turn(
        question, showing.pk, (lessons.index(item.pk) + 1, len(lessons)) if item.pk in lessons else None
    )


def submit(
    task: Task, player: Player, batch: Batch | None, question: Question, answer: Span, now: datetime
) -> None:
    """Only the open question takes an answer, so a second click changes nothing."""
    item = question.item
    with transaction.atomic():
        sql.lock(Player, player.pk)
        if batch and not batches.note_activity(batch, now):
            return
        is_training = item.status == Item.Status.TUTORIAL
        showing = Showing.objects.filter(item=item, player=player, is_open=True)
        if not showing.update(is_open=False, **{"practice": answer} if is_training else {}):
            return
        if is_training:
            _judge_training(task, player, question.stage)
            return
        judging.submit(task, item, player, [answer], now, batch=batch)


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
    known = item.known_answer()
    return bool(known and answers.is_right(item.sentence.tokens, answer, known[0]))


def score_checks(task: Task, answered: Sequence[AnsweredCheck]) -> CheckScore:
    """Two points a question, so that five checks are enough to judge by.

    Each stage has to be passed on its own, or care in one would excuse guessing in the other.
    """
    stages = [
        [answers.is_right(each.tokens, each.answer[0], each.known_answer[0]) for each in checks]
        for checks in _by_stage(answered).values()
    ]
    fails = any(len(marks) >= trust.FEWEST_CHECKS and _is_low(task, marks) for marks in stages)
    return CheckScore(2 * sum(map(sum, stages)), 2 * len(answered), fails)


def _shown(task: Task, player: Player) -> QuerySet[Showing]:
    return Showing.objects.filter(player=player, item__task=task).select_related("item__sentence")


def _show(item: Item, player: Player) -> None:
    # Stage two reveals the crowd's answer to stage one, so the player must never get that afterwards.
    first = Question.objects.filter(anaphor=item.question.anaphor_id, stage=Stage.SENTENCE).first()
    if first and item.question.stage == Stage.WORDS and item.status != Item.Status.TUTORIAL:
        Showing.objects.get_or_create(item_id=first.item_id, player=player, defaults={"is_open": False})
    Showing.objects.create(item=item, player=player)


def _lessons(task: Task, player: Player, stage: int) -> list[Item]:
    """The player's training questions for a stage. The player's id seeds the choice, so it is repeatable."""
    left = list(
        task.items.filter(status=Item.Status.TUTORIAL, question__stage=stage).order_by("pk")[
            :_GOLD_CONSIDERED
        ]
    )
    random.Random(player.pk).shuffle(left)
    chosen: list[Item] = []
    while len(chosen) < TRAINING_QUESTIONS and (item := _in_balance(left, list(map(_label, chosen)))):
        left.remove(item)
        chosen.append(item)
    return chosen


def _training_item(task: Task, player: Player, stage: int) -> Item | None:
    """The next training question. There is none once the player has had enough, even if more are added."""
    done = set(
        _shown(task, player)
        .filter(item__status=Item.Status.TUTORIAL, item__question__stage=stage)
        .values_list("item", flat=True)
    )
    left = [item for item in _lessons(task, player, stage) if item.pk not in done]
    return left[0] if left and len(done) < TRAINING_QUESTIONS else None


def _check(task: Task, player: Player, batch: Batch | None, stage: int, rng: random.Random) -> Item | None:
    """A hidden check of this stage, if one is due."""
    if not (batch and batch.is_qualifying) and not choosing.check_is_due(
        task, trust.record_of(task, player), rng
    ):
        return None
    unseen = choosing.Unseen(task, [player]).checks(_GOLD_CONSIDERED)
    offered = [item for item in unseen if item.pool == POOLS[stage]]
    rng.shuffle(offered)
    answered = _by_stage(trust.answered_checks(trust.record_of(task, player)))[stage]
    return _in_balance(offered, [each.known_answer[0].label for each in answered])


def _in_balance(offered: list[Item], asked: list[str]) -> Item | None:
    """`asked` holds the labels of the known answers so far."""
    index = answers.next_in_balance([_label(item) for item in offered], asked)
    return None if index is None else offered[index]


def _label(item: Item) -> str:
    return str(item.gold[0][2]) if item.gold else ""


def _by_stage(answered: Sequence[AnsweredCheck]) -> dict[int, list[AnsweredCheck]]:
    stages = dict(
        Question.objects.filter(item__in=[each.item_id for each in answered]).values_list("item", "stage")
    )
    return {stage: [each for each in answered if stages[each.item_id] == stage] for stage in Stage}


def _judge_training(task: Task, player: Player, stage: int) -> None:
    if _training_item(task, player, stage) is None:
        practised = _shown(task, player).filter(item__question__stage=stage, practice__isnull=False)
        if _is_low(task, [is_right(each.item, Span(*each.practice or ())) for each in practised]):
            trust.fail(task, player)


def _is_low(task: Task, marks: list[bool]) -> bool:
    return sum(marks) < task.trust_bar * len(marks)
