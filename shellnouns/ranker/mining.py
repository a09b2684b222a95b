"""Cataphoric uses of shell nouns, whose content the syntax gives away: "the fact that X"."""

from collections.abc import Iterator
from typing import NamedTuple

from shellnouns.ranker.tree import Tree

_MARKERS = frozenset({"that", "to", "whether"})


class Cataphor(NamedTuple):
    noun: str
    start: int
    end: int


def cataphors(tree: Tree) -> Iterator[Cataphor]:
    """Each noun with a clause that spells it out: "N that X", "N to X", "N (of) whether X", "N is that X"."""
    for head in tree.predicates:
        noun = _shell_of(tree, head)
        if noun is not None and noun < head and tree.parse.pos[noun] == "NOUN":
            start, end = tree.extents[head]
            if start > noun:
                yield Cataphor(tree.words[noun], start, end)


def _shell_of(tree: Tree, head: int) -> int | None:
    role, parent, markers = tree.roles[head], tree.parse.heads[head], tree.markers(head)
    if role == "relative":
        return parent if "why" in markers else None
    if role == "root" or not markers & _MARKERS:
        return None
    if role in ("complement", "open") and tree.parse.pos[parent] == "AUX":
        return next(iter(tree.having(parent, "subject")), None)
    if tree.words[parent] == "of" and tree.roles[parent] != "root":
        return tree.parse.heads[parent]
    return parent if role in ("attribute", "complement") else None
