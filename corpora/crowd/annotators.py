"""A task's annotators as they stand now, for the API and the command line."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from corpora.models import Item, Judgement, Player, Task, Trust
from spans import InputError


def listed(task: Task) -> QuerySet[Player]:
    """Each has the counts `judged` and `suspect`, a `state` of trust, and whether they are an `expert`."""
    own, record = _own_judgements(task), task.trusts.filter(player=OuterRef("pk"))
    return _players(task).annotate(
        judged=_count(own),
        suspect=_count(own.filter(left_out=False, suspect__isnull=False)),
        state=Coalesce(Subquery(record.values("state")), Value(Trust.State.TRUSTED.value)),
        expert=Exists(record.filter(is_expert=True)),
    )


def named(task: Task, pseudonym: str) -> Player:
    is_storable = not any(char == "\0" or "\ud800" <= char <= "\udfff" for char in pseudonym)
    if is_storable and (player := _players(task).filter(pseudonym=pseudonym).first()):
        return player
    raise InputError(f"the task has no annotator {pseudonym!r}")


def _players(task: Task) -> QuerySet[Player]:
    """An expert whose judgements have all been removed is still listed, so that they can be unmarked."""
    is_expert = Exists(task.trusts.filter(player=OuterRef("pk"), is_expert=True))
    known = Player.objects.filter(Q(imported_into=task) | Q(imported_into=None))
    return known.filter(Exists(_own_judgements(task)) | is_expert)


def _own_judgements(task: Task) -> QuerySet[Judgement]:
    is_live = Exists(Item.objects.live().filter(task=task, pk=OuterRef("item")))
    return Judgement.objects.filter(is_live, player=OuterRef("pk"))


def _count(own: QuerySet[Judgement]) -> Coalesce:
    return Coalesce(Subquery(own.values("player").annotate(n=Count("pk")).values("n")), 0)
