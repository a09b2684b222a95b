"""A sentence's dependency tree."""

from collections.abc import Sized
from dataclasses import dataclass, field
from functools import cached_property

from spans.errors import InputError
from spans.span import Span

ROOT = -1

NOUN_TAGS = frozenset({"NOUN", "PROPN", "PRON"})
# These head a noun phrase only in an argument position: "the rich pay", "she took two".
NOUN_SUBSTITUTE_TAGS = frozenset({"ADJ", "DET", "NUM", "SYM", "X"})
ARGUMENT_RELATIONS = frozenset(
    {"nsubj", "obj", "iobj", "obl", "nmod", "appos"}  # Universal Dependencies
    | {"nsubjpass", "dobj", "dative", "pobj", "attr"}  # spaCy's English models
)


@dataclass(frozen=True)
class Parse:
    """Each list has one entry per token. `heads` are token indices, with -1 for a root.

    `pos` holds universal tags. `deps` holds Universal Dependencies or the labels of spaCy's English models.
    `tags`, `lemmas` and `feats` may be empty. `parser` names the parser that made the tree, if known.
    """

    heads: list[int]
    deps: list[str]
    pos: list[str]
    tags: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    feats: list[str] = field(default_factory=list)
    parser: str = ""

    def check(self, length: int) -> None:
        """Raise `InputError` unless this is a forest over `length` tokens."""
        required: dict[str, Sized] = {"heads": self.heads, "deps": self.deps, "pos": self.pos}
        optional = {"tags": self.tags, "lemmas": self.lemmas, "feats": self.feats}
        for name, column in (required | {name: c for name, c in optional.items() if c}).items():
            if len(column) != length:
                raise InputError(f'the parse has {len(column)} "{name}" for {length} tokens')
        if not all(ROOT <= head < length for head in self.heads):
            raise InputError("a head in the parse points outside the sentence")
        if ROOT in self.depths:
            raise InputError("the heads in the parse form a cycle")

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.heads]
        for token, head in enumerate(self.heads):
            if head != ROOT:
                children[head].append(token)
        return children

    @cached_property
    def depths(self) -> list[int]:
        """Each token's distance from its root, or -1 if a cycle cuts it off from every root."""
        depths = [ROOT] * len(self.heads)
        frontier = [token for token, head in enumerate(self.heads) if head == ROOT]
        depth = 0
        while frontier:
            for token in frontier:
                depths[token] = depth
            frontier = [child for token in frontier for child in self.children[token]]
            depth += 1
        return depths

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """The first and last token of each token's subtree."""
        left, right = list(range(len(self.heads))), list(range(len(self.heads)))
        for token in sorted(left, key=self.depths.__getitem__, reverse=True):
            if (head := self.heads[token]) != ROOT:
                left[head], right[head] = min(left[head], left[token]), max(right[head], right[token])
        return list(zip(left, right, strict=True))

    def relation(self, token: int) -> str:
        """The token's relation to its head without a subtype: `nmod` for `nmod:poss`."""
        return self.deps[token].partition(":")[0].lower()

    def subtree(self, token: int) -> list[int]:
        """The token and its descendants, in no particular order."""
        tokens = [token]
        for below in tokens:
            tokens.extend(self.children[below])
        return tokens

    def first_conjunct(self, token: int) -> int:
        """The conjunct that heads the token's coordination, or the token itself if it is in none."""
        while self.relation(token) == "conj" and self.heads[token] != ROOT:
            token = self.heads[token]
        return token

    def is_nominal(self, token: int) -> bool:
        tag = self.pos[token]
        return tag in NOUN_TAGS or (
            tag in NOUN_SUBSTITUTE_TAGS and self.relation(self.first_conjunct(token)) in ARGUMENT_RELATIONS
        )

    def nominal_head(self, span: Span) -> int | None:
        """The span's highest nominal token, the leftmost among equals (Madge et al. 2019, section 5.1).

        The span need not be a constituent: "John's car is" has the head "car".
        """
        nominals = (token for token in range(span.start, span.end) if self.is_nominal(token))
        return min(nominals, key=self.depths.__getitem__, default=None)
