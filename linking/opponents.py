"""Who a player meets: a person who is on the same passage, or else Silver, Replay or the Pipeline linker."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from corpora.models import Item, Judgement, Player, Silver, Task
from linking.answers import Answer, Mention, from_rows
from linking.models import Round

Opponent = Round.Opponent

SILVER_FLOOR = 2  # Silver from one judgement only repeats that player, which is Replay's job.
IDLE = timedelta(seconds=60)  # After so long without a reply, the bot stands in for a partner.
_REPLAYS_CONSIDERED = 20


class Bot(NamedTuple):
    kind: Round.Opponent
    script: Answer


def partner_on(item: Item, player: Player, now: datetime) -> Round | None:
    """Nobody waits. Players go through a text in order, so two who have met tend to meet again."""
    playing = item.linking_rounds.filter(finished_at=None, preview=False, active_at__gt=now - IDLE)
    return playing.exclude(player=player).filter(joined_by=None).order_by("-pk").first()


def bot_for(task: Task, item: Item, player: Player, rng: random.Random) -> Bot:
    """A player who has judged the passage before never meets their own replies."""
    judged = Judgement.objects.filter(Judgement.COUNTED, item__sentence=item.sentence_id).exclude(
        player=player
    )
    silver = Silver.objects.filter(
        run=task.published_run_id or 0, item=item, judged__gte=SILVER_FLOOR
    ).first()
    if silver and judged.count() >= SILVER_FLOOR:
        return Bot(Opponent.SILVER, from_rows(silver.spans))
    latest = map(from_rows, judged.order_by("-pk").values_list("spans", flat=True)[:_REPLAYS_CONSIDERED])
    if replays := list(filter(has_links, latest)):
        return Bot(Opponent.REPLAY, rng.choice(replays))
    guessed = from_rows(item.sentence.passage.pipeline)
    return Bot(Opponent.PIPELINE, guessed) if has_links(guessed) else Bot(Opponent.NONE, {})


def bot_for_check(task: Task, check: Item, replaced: Item | None, player: Player, rng: random.Random) -> Bot:
    """The kind of bot that the replaced item would have had, as any other would reveal the check."""
    usual = bot_for(task, replaced or check, player, rng).kind
    if usual in (Opponent.SILVER, Opponent.REPLAY):
        return Bot(usual, from_rows(check.known_answer()))
    return Bot(usual, from_rows(check.sentence.passage.pipeline) if usual == Opponent.PIPELINE else {})


def has_links(answer: Answer) -> bool:
    return any(isinstance(reply, Mention) for reply in answer.values())
