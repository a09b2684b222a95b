"""Deal a passage, take a player's replies, and finish the round. Each step locks the player first."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from corpora.crowd import assignments, batches, choosing, judging, trust
from corpora.db import sql
from corpora.models import Batch, Item, Judgement, Player, Task
from linking import checking, opponents, origins, rules
from linking.answers import NEW, NOT_ASKED, Answer, Mention, from_rows, to_spans
from linking.models import Passage, Round
from linking.passages import Before, replies_of
from linking.rules import Outcome
from spans import InputError

_TRIES = 50
_MOVES_A_MENTION = 10


class Standing(NamedTuple):
    """How a round stands, or how it ended."""

    opposing: Answer
    verdicts: dict[Mention, bool]
    points: int
    to_win: int


def of(task: Task, player: Player) -> QuerySet[Round]:
    own = Round.objects.filter(player=player, item__task=task).exclude(item__status__in=Item.GONE)
    return own.select_related("item__sentence__passage", "partner__player", "player")


def open_round(task: Task, player: Player, *, preview: bool = False) -> Round | None:
    return of(task, player).filter(finished_at=None, preview=preview).first()


@transaction.atomic
def deal(task: Task, player: Player, batch: Batch | None, now: datetime, rng: random.Random) -> Round | None:
    """The player's open round, or else the next passage in reading order that needs a judgement."""
    sql.lock(Player, player.pk)
    if found := open_round(task, player):
        return found
    of(task, player).filter(preview=True).delete()  # So that the passage counts as unseen.
    latest = of(task, player).exclude(item__status=Item.Status.CHECK).order_by("pk").last()
    unseen, start = choosing.Unseen(task, [player]), latest.item.position if latest else 0
    wants_check = (batch and batch.is_qualifying) or choosing.check_is_due(
        task, trust.record_of(task, player), rng
    )
    for _attempt in range(_TRIES):  # Another player may take a passage's last slot first.
        wanted = unseen.next_in_story(1, start) or unseen.next_in_story(1, 0)
        if wanted is None:
            for_fun = None if batch else unseen.next_in_story(0, start) or unseen.next_in_story(0, 0)
            return _begin(task, player, for_fun, now, rng, votes=False) if for_fun else None
        if wants_check and (check := unseen.check_like(wanted)):
            # In a qualification a glint would say which replies to change.
            glints = not (batch and batch.is_qualifying)
            return _begin(task, player, check, now, rng, in_place_of=wanted, glints=glints)
        if batch and batch.is_qualifying and not batches.cut_qualification_short(task, batch, now):
            return None
        if assignments.lease(task, wanted, [player], now):
            return _begin(task, player, wanted, now, rng)
    return None


@transaction.atomic
def deal_preview(task: Task, player: Player, now: datetime, rng: random.Random) -> Round | None:
    """The team goes through the passages in order. Only their latest preview is kept."""
    sql.lock(Player, player.pk)
    if found := open_round(task, player, preview=True):
        return found
    previews, in_play = of(task, player).filter(preview=True), task.items.in_play()
    latest = previews.last()
    previews.delete()
    item = in_play.after(latest.item if latest else None).first() or in_play.after(None).first()
    return _begin(task, player, item, now, rng, votes=False, preview=True) if item else None


def reply(task: Task, played: Round, replies: Answer, batch: Batch | None, now: datetime) -> None:
    """Store the replies that are new. Sending them again changes nothing."""
    with _turn(played, batch, now) as is_open:
        if is_open:
            _add_moves(task, played, replies, now)


def finish(task: Task, played: Round, replies: Answer, batch: Batch | None, now: datetime) -> None:
    with _turn(played, batch, now) as is_open:
        if not is_open:
            return
        _add_moves(task, played, replies, now)
        answer = checking.completed(played.answer, played.words, played.questions)
        played.finished_at = now
        # A partner who has linked nothing must not cost a careful player the round.
        if partner := played.partner:
            script, theirs = (
                from_rows(played.script),
                partner.answer if opponents.has_links(partner.answer) else {},
            )
            played.script = to_spans(script | theirs)
            played.stood_in = [str(mention) for mention in script if mention not in theirs]
            played.earlier = partner.earlier | played.earlier
        ended = standing(played, now)
        played.points, played.outcome = ended.points, rules.outcome(ended.points, ended.to_win)
        played.save(update_fields=["finished_at", "script", "stood_in", "earlier", "points", "outcome"])
        if played.votes:
            item, player, changed = played.item, played.player, len(played.changed)
            judging.submit(task, item, player, to_spans(answer), now, batch=batch, withdrawn=changed)
            if Judgement.objects.filter(item=item, player=player, left_out=False).exists():
                origins.flag_phrases(item.sentence.passage, player, answer, from_rows(played.kept), now)


def skip(played: Round, batch: Batch | None, now: datetime) -> None:
    """It keeps any loss so far, or a round that went badly could be dropped for free."""
    with _turn(played, batch, now) as is_open:
        if is_open:
            if batch and not batches.use_skip(batch):
                raise InputError(_("this passage cannot be skipped"))
            played.points = min(standing(played, now).points, 0) if played.glints else 0
            played.finished_at, played.outcome = now, Outcome.SKIPPED
            played.save(update_fields=["finished_at", "outcome", "points"])
            assignments.release(played.item_id, played.player_id)


def standing(played: Round, now: datetime) -> Standing:
    opposing, earlier = from_rows(played.script), played.earlier
    if (partner := played.partner) and not played.finished_at:
        has_left = partner.outcome == Outcome.SKIPPED or partner.active_at < now - opponents.IDLE
        opposing, earlier = (opposing if has_left else {}) | partner.answer, partner.earlier | earlier
    first = {Mention.parse(mention): Mention.parse(root) for mention, root in earlier.items()}
    answer, asked = played.answer, played.questions
    found = rules.verdicts(answer, opposing, first, asked, played.changed)
    return Standing(opposing, found, rules.points(answer, found), rules.points_to_win(opposing, asked))


def still_to_ask(passage: Passage, earlier: Answer) -> list[Mention]:
    """For someone who has answered before: the new mentions, and those that might refer to one of them."""
    fresh = [mention for mention in passage.words if mention not in earlier]
    return [
        mention
        for mention in (passage.questions if fresh else ())
        if mention in fresh or (earlier[mention] in (NEW, NOT_ASKED) and mention.place() > fresh[0].place())
    ]


def own_replies(passage: Passage, player: Player, before: Before) -> tuple[Answer, list[Mention]]:
    """The player's replies that still stand, and the mentions that they have yet to answer."""
    earlier = replies_of(player, Judgement.objects.filter(item__sentence=passage.sentence_id))
    asked, kept = still_to_ask(passage, earlier), before.applying(earlier, passage.words)
    return {m: reply for m, reply in kept.items() if m not in asked and reply != NOT_ASKED}, asked


def _begin(
    task: Task,
    player: Player,
    item: Item,
    now: datetime,
    rng: random.Random,
    *,
    in_place_of: Item | None = None,
    votes: bool = True,
    preview: bool = False,
    glints: bool = True,
) -> Round:
    passage = item.sentence.passage
    if item.is_check:
        bot, partner = opponents.bot_for_check(task, item, in_place_of, player, rng), None
    else:
        bot = opponents.bot_for(task, item, player, rng)
        partner = None if preview else opponents.partner_on(item, player, now)
    before = Before(task, passage, player)
    kept, asked = own_replies(passage, player, before) if votes else ({}, passage.questions)
    return Round.objects.create(
        item=item,
        player=player,
        votes=votes,
        preview=preview,
        glints=task.glints and glints,
        mentions=passage.mentions,
        asked=asked,
        kept=to_spans(kept),
        bot=bot.kind,
        script=to_spans(bot.script),
        partner=partner,
        earlier=_chains_named(bot.script, before) | _chains_named(kept, before),
        started_at=now,
        active_at=now,
    )


@contextmanager
def _turn(played: Round, batch: Batch | None, now: datetime) -> Iterator[bool]:
    """A transaction in which the round is up to date. Yields whether it is still open."""
    with transaction.atomic():
        sql.lock(Player, played.player_id)
        played.refresh_from_db()
        yield not played.finished_at and (not batch or batches.note_activity(batch, now))


def _add_moves(task: Task, played: Round, replies: Answer, now: datetime) -> None:
    if not (played.moves or played.partner_id) and (newcomer := played.joined_by.first()):
        played.partner = newcomer  # They have come while the player was reading.
        played.save(update_fields=["partner"])
    passage, answer = played.item.sentence.passage, played.answer
    before = Before(task, passage)
    if fresh := {mention: reply for mention, reply in replies.items() if answer.get(mention) != reply}:
        checking.check_replies(fresh, played.words, before)
        if len(played.moves) + len(fresh) > _MOVES_A_MENTION * len(played.mentions):
            raise InputError(_("this round takes no more changes"))
        seconds = round((now - played.started_at).total_seconds(), 2)
        played.moves += [[*span, seconds] for span in to_spans(fresh)]
        played.earlier, played.active_at = _chains_named(fresh, before) | played.earlier, now
        played.save(update_fields=["moves", "earlier", "active_at"])


def _chains_named(answer: Answer, before: Before) -> dict[str, str]:
    """For `Round.earlier`."""
    return {str(mention): str(first) for mention, first in before.first_mentions(answer).items()}
