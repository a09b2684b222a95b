"""Find cataphoric uses of shell nouns, where syntax alone identifies the content: "the fact that X"."""

from collections.abc import Iterator
from typing import NamedTuple

from shellnouns.ranker import nouns
from shellnouns.ranker.tree import Tree

_SELECTIVE_MODIFIERS = frozenset({"first", "second", "third", "last", "next", "only", "enough"})
_MARKERS = frozenset({"that", "to", "whether"})


class Cataphor(NamedTuple):
    noun: str
    start: int
    end: int


def cataphors(tree: Tree) -> Iterator[Cataphor]:
    """Yield each noun with its content clause: "N that X", "N to X", "N (of) whether X", "N is that X"."""
    for head in tree.predicates:
        if (noun := shell_of(tree, head)) is not None:
            yield Cataphor(tree.words[noun], *tree.extents[head])


def shell_of(tree: Tree, head: int) -> int | None:
    """Return the noun whose content is the clause at `head`, if there is one."""
    noun = _governing_word(tree, head)
    if noun is None or noun >= tree.extents[head][0] or tree.parse.pos[noun] != "NOUN":
        return None
    return noun if tree.form(head) != "infinitive" or _takes_an_infinitive(tree, noun) else None


def _takes_an_infinitive(tree: Tree, noun: int) -> bool:
    """Whether an infinitive can be the noun's content. It is not in "in order to" or "the first woman to"."""
    if tree.words[noun - 1 : noun + 1] == ["in", "order"]:
        return False
    return nouns.kind_of(tree.words[noun]) != nouns.OTHER or not any(
        tree.words[at] in _SELECTIVE_MODIFIERS or tree.tag(at) == "JJS" for at in tree.dependents[noun]
    )


def _governing_word(tree: Tree, head: int) -> int | None:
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
