"""Divide the documents of a corpus into sets for training, development and testing."""

import hashlib
import pickle
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from tempfile import TemporaryFile
from typing import Any

from spans.errors import InputError

PARTS = ("train", "dev", "test")

_SHARE = r"\s*(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})%?\s*"


@dataclass(frozen=True)
class Split:
    """The shares of the documents that go to train, dev and test. They need not add up to anything."""

    shares: tuple[float, ...]
    seed: int = 0

    @classmethod
    def parse(cls, given: str, seed: int = 0) -> "Split":
        found = re.fullmatch(f"{_SHARE}[,/:]{_SHARE}(?:[,/:]{_SHARE})?", given)
        shares = tuple(float(share or 0) for share in found.groups()) if found else ()
        if sum(map(bool, shares)) < 2:
            raise InputError(f'"{given:.40}" is not the shares of train, dev and test, such as 80,10,10')
        return cls(shares, seed)

    def assign(self, documents: Iterable[str]) -> dict[str, str]:
        """Each document's part. It depends on the seed and the set of names, and not on their order."""

        def lot(name: str) -> bytes:
            return hashlib.sha256(f"{self.seed} {name}".encode()).digest()

        drawn = sorted(set(documents), key=lot)
        parts = [part for part, size in self._sizes(len(drawn)).items() for _ in range(size)]
        return dict(zip(drawn, parts, strict=True))

    def divide(self, rows: Iterable[Any]) -> Iterator[tuple[str, Iterator[Any]]]:
        """Each part with its rows, which have a `doc`. The rows wait on disk until all have been seen."""
        with TemporaryFile() as spool:
            places: list[tuple[str, int]] = []
            for doc, group in groupby(rows, key=lambda row: row.doc):
                places.append((doc, spool.tell()))
                for row in group:
                    pickle.dump(row, spool)
                pickle.dump(None, spool)
            assigned = self.assign(doc for doc, _ in places)

            def rows_of(part: str) -> Iterator[Any]:
                for doc, start in places:
                    if assigned[doc] == part:
                        spool.seek(start)
                        while (row := pickle.load(spool)) is not None:
                            yield row

            yield from ((part, rows_of(part)) for part in dict.fromkeys(assigned.values()))

    def _sizes(self, documents: int) -> dict[str, int]:
        """Every part with a share gets a document. The largest part makes up for the rounding."""
        exact = {
            part: documents * share / sum(self.shares)
            for part, share in zip(PARTS, self.shares, strict=True)
            if share
        }
        if documents < len(exact):
            raise InputError(
                f"a split keeps each document whole, so its {len(exact)} parts need as many documents, "
                f"and there {'is' if documents == 1 else 'are'} only {documents}"
            )
        sizes = {part: max(1, round(size)) for part, size in exact.items()}
        while excess := sum(sizes.values()) - documents:
            sizes[max(sizes, key=sizes.__getitem__)] -= 1 if excess > 0 else -1
        return sizes
