"""Suspect work: judgements that are kept and aggregated, but do not use up their item's quota.

A judgement is suspect if `haste` finds its player too fast, or if the model gave it no weight. An expert's
never is, nor that of a player whom an owner has cleared. `Judgement.suspect` names the judgement's group.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce

from corpora.db.bulk import id_list, short_transaction
from corpora.events import SuspicionChanged, announce
from corpora.items.loading import LoadedItem
from corpora.models import Item, Judgement, Task
from corpora.models.items import Items
from spans.batches import batched

FAST = "fast"  # The group of all who are too fast. The model's groups begin with "blind:" or "copy:".
_IS_FAST = Q(suspect=FAST)


def store_discounts(task: Task, results: Iterable[tuple[LoadedItem, Mapping[str, str]]]) -> None:
    """Record which judgements the model gave no weight. Call it before `priorities.set_from_run`.

    Each result is an item with its `Silver.discounted`. If nothing has changed, a batch costs one query.
    """
    for chunk in batched(results):
        found = {pk: groups.get(name) for each, groups in chunk for name, pk in each.judgement_ids.items()}
        before = Judgement.objects.filter(item__in=id_list(each.item_id for each, _ in chunk))
        stored = dict(before.filter(discounted__isnull=False).values_list("pk", "discounted"))
        changed: dict[str | None, list[int]] = defaultdict(list)
        for pk, group in found.items():
            if group != stored.get(pk):
                changed[group].append(pk)
        if changed:
            judgements = Judgement.objects.filter(
                pk__in=id_list(pk for ids in changed.values() for pk in ids)
            )
            with short_transaction():
                _items_of(judgements).lock()
                for group, ids in changed.items():
                    Judgement.objects.filter(pk__in=id_list(ids)).update(discounted=group)
                _set_groups(task, judgements)


@transaction.atomic
def _set_groups(task: Task, judgements: QuerySet[Judgement], is_fast: Q = _IS_FAST) -> Items | None:
    """Set `suspect` on these judgements, and return the items where that changed. The caller locks them."""
    is_vouched_for = Exists(
        task.trusts.filter(Q(is_expert=True) | Q(ruling__excludes=False), player=OuterRef("player"))
    )
    group = Case(
        When(is_vouched_for, then=None),
        When(is_fast, then=Value(FAST)),
        default=F("discounted"),
        output_field=TextField(),
    )
    compared = judgements.alias(old=Coalesce("suspect", _NONE), new=Coalesce(group, _NONE))
    if not (changed := dict(compared.exclude(old=F("new")).values_list("pk", "item"))):
        return None
    Judgement.objects.filter(pk__in=id_list(changed)).update(suspect=group)
    announce(SuspicionChanged(task, items := Item.objects.filter(pk__in=id_list(set(changed.values())))))
    return items


_NONE = Value("", TextField())


def _items_of(judgements: QuerySet[Judgement]) -> Items:
    return Item.objects.filter(pk__in=judgements.values("item"))
