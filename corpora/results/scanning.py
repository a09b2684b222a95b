"""A run's first pass over a task: fix which judgements the run reads, and load the items to fit on."""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q

from corpora import kinds
from corpora.db.bulk import decoded, id_list, plain_rows
from corpora.items.loading import LoadedItem, load_items, row_pages
from corpora.models import Item, Judgement, Task
from corpora.models.items import Items
from corpora.results.silver import load_judged


class JudgementIds:
    """A set of judgement ids that takes eight bytes for each. Commits land out of order, so the highest id
    would not tell which judgements a run read. NumPy is imported late, as most commands do not need it."""

    def __init__(self, packed: bytes | memoryview) -> None:
        import numpy as np

        self._ids = array("q", np.frombuffer(zlib.decompress(packed), "<i8").cumsum().tobytes())

    @staticmethod
    def pack(ids: Iterable[int]) -> bytes:
        """The ids are stored as the differences between them, which compress well."""
        import numpy as np

        steps = np.diff(np.sort(np.fromiter(ids, np.int64)), prepend=0)
        return zlib.compress(steps.astype("<i8").tobytes())

    def __contains__(self, pk: Any) -> bool:
        place = bisect_left(self._ids, pk)
        return place < len(self._ids) and self._ids[place] == pk

    def __iter__(self) -> Iterator[int]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


@dataclass(frozen=True)
class Scan:
    sample: list[LoadedItem]  # The items to fit on, in corpus order.
    others: list[int]  # The ids of the other judged items, ascending.
    judgement_ids: bytes  # For `JudgementIds`.


def scan(task: Task) -> Scan:
    kind, judged = kinds.of(task), Item.objects.live().filter(task=task, judged__gt=0)
    if (size := kind.sample_size()) is None or not judged[size:].exists():
        everything = [each for each in load_items(task, among=judged) if each.judgement_ids]
        read = (pk for each in everything for pk in each.judgement_ids.values())
        return Scan(everything, [], JudgementIds.pack(read))

    item_ids, judgement_ids = array("q"), array("q")

    def outlines() -> Iterator[kinds.Outline]:
        for outline in _outlines(judged):
            item_ids.append(outline.item_id)
            judgement_ids.extend(outline.annotations.values())
            yield outline

    chosen = dict.fromkeys(outline.item_id for outline in kind.sample(outlines()))
    packed = JudgementIds.pack(judgement_ids)
    sample = load_judged(task, chosen, only=JudgementIds(packed))
    return Scan(sample, sorted(pk for pk in item_ids if pk not in chosen), packed)


def _outlines(judged: Items) -> Iterator[kinds.Outline]:
    """Each item that has a judgement that counts, in corpus order."""
    has_gold = Q(gold__isnull=False) | Q(decision__isnull=False)
    is_check = ExpressionWrapper(Q(role="check") & has_gold, BooleanField())
    for rows in row_pages(judged, "sentence__document__name", "sentence__tokens", is_check):
        ids, _, docs, tokens, checks = zip(*rows, strict=True)
        judges: dict[int, dict[str, int]] = {pk: {} for pk in ids}
        counted = Judgement.objects.filter(item__in=id_list(ids), left_out=False).order_by("pk")
        for pk, item_id, name in plain_rows(counted.values_list("pk", "item", "player__pseudonym")):
            judges[item_id][name] = pk
        page = map(kinds.Outline, ids, docs, decoded(tokens), judges.values(), map(bool, checks))
        yield from (outline for outline in page if outline.annotations)
