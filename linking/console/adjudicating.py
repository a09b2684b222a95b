"""Which passage an expert should decide next, and what its annotators disagree on."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from corpora.models import Decision, Flag, Item, Silver, Task
from linking import reading
from linking.answers import NEW, NOT_ASKED, Answer, Mention, Reply, first_mentions


class Dispute(NamedTuple):
    mention: Mention
    words: str
    votes: list[tuple[str, int]]


def waiting(task: Task, count: int) -> list[int]:
    """Item ids: annotators' questions, known answers that lack new mentions, and then the most doubtful."""
    items = task.items.live().filter(retired=False).after(None)
    asked = Flag.objects.open().filter(item=OuterRef("pk"))
    saved_since = Decision.objects.filter(
        item=OuterRef("pk"), created_at__gt=OuterRef("sentence__passage__grew_at")
    )
    has_grown = Q(~Exists(saved_since), sentence__passage__grew_at__isnull=False) & ~Q(
        status=Item.Status.IN_PLAY
    )
    # Silver may still be on a passage's earlier item.
    in_play = {"item__sentence__items__status": Item.Status.IN_PLAY}
    silver = Silver.objects.filter(run=task.published_run_id or 0, doubt__gt=0, **in_play)
    parts = (
        items.filter(Exists(asked)).values_list("pk", flat=True),
        items.filter(has_grown).values_list("pk", flat=True),
        silver.order_by("-doubt", "item").values_list("item__sentence__items", flat=True),
    )
    return list(dict.fromkeys(pk for part in parts for pk in part[:count]))[:count]


def disputes(
    votes: Mapping[str, Answer], draft: Answer, earlier: Answer, words: Mapping[Mention, str]
) -> list[Dispute]:
    """The draft's mentions on which anyone differs from it. Links into one of its chains count together."""
    first, found = first_mentions(earlier | draft), []

    def entity(reply: Reply) -> Reply:
        return first.get(reply, reply) if isinstance(reply, Mention) else NEW if reply == NOT_ASKED else reply

    for mention, drafted in draft.items():
        given = Counter(entity(answer[mention]) for answer in votes.values() if mention in answer)
        if given.keys() - {entity(drafted)}:
            said = [(reading.in_words(reply, words), count) for reply, count in given.most_common()]
            found.append(Dispute(mention, words[mention], said))
    return found
