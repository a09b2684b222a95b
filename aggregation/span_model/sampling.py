"""The bounded sample of sentences on which the model is fitted."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sized
from hashlib import blake2b
from typing import Protocol, TypeVar

SAMPLE_SIZE = 20_000
# Up to this many sentences are added for each annotator, so that the rates of an occasional one are learned.
_PER_ANNOTATOR = 50


class Entry(Protocol):
    """What sampling reads of a sentence. A site can offer this without loading whole sentences."""

    @property
    def doc(self) -> str: ...
    @property
    def tokens(self) -> list[str]: ...
    @property
    def annotations(self) -> Collection[str]: ...
    @property
    def is_check(self) -> bool: ...


Chosen = TypeVar("Chosen", bound=Entry)
Ranked = tuple[tuple[bool, bytes], int, Chosen]


def sample(entries: Iterable[Chosen], size: int = SAMPLE_SIZE) -> list[Chosen]:
    """Choose `size` judged sentences, checks first, and up to as many again to cover the annotators.

    The choice depends on a hash of the text, and not on order. So sampling a sample changes nothing, unless
    there are more annotators than `size`. The input is read once, and the result keeps its order.
    """
    if isinstance(entries, Sized) and len(entries) <= size:
        return [entry for entry in entries if entry.annotations]
    # Each heap holds the sentences of highest rank so far.
    overall: list[Ranked[Chosen]] = []
    own: dict[str, list[Ranked[Chosen]]] = defaultdict(list)
    each = _PER_ANNOTATOR
    for index, entry in enumerate(entries):
        if not entry.annotations:
            continue
        text = "\n".join([entry.doc, *entry.tokens]).encode(errors="surrogatepass")
        rank = blake2b(text, digest_size=8).digest()
        _offer(overall, ((entry.is_check, rank), index, entry), size)
        # Only a shared sentence or a check shows how good an annotator is.
        for name in entry.annotations if entry.is_check or len(entry.annotations) > 1 else ():
            if name in own or len(own) < size:
                _offer(own[name], ((entry.is_check, rank), index, entry), each)
        if each * len(own) > size:
            each = size // len(own)
            own.update({name: heapq.nlargest(each, heap)[::-1] for name, heap in own.items()})
    chosen = {index: entry for heap in (overall, *own.values()) for _, index, entry in heap}
    return [chosen[index] for index in sorted(chosen)]


def _offer(heap: list[Ranked[Chosen]], ranked: Ranked[Chosen], size: int) -> None:
    (heapq.heappush if len(heap) < size else heapq.heappushpop)(heap, ranked)
