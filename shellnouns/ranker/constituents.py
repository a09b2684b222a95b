"""The spans of a sentence that could be an antecedent.

They are clauses, with and without their outer dependents, and noun phrases. Since parsers make attachment
errors, a clause may also end at a nearby pause: punctuation, a conjunction or the start of another clause.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from detectors.paper_scheme import unclosed
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.tree import Tree

CLAUSE, NOUN_PHRASE, STRETCH = "clause", "noun phrase", "stretch"

# These limit the number of candidates per clause, however long the sentence is.
_MAX_STARTS = 8
_MAX_ENDS = 10
_PAUSES_WITHIN = 6
_PAUSES_BEYOND = 2
_JOINERS = frozenset({"-", "/", "$", "£", "€", "%", "'", "’", "&"})
_ROLES_AFTER_A_PAUSE = frozenset({"relative", "adverbial", "coordinator"})


class Constituent(NamedTuple):
    start: int
    end: int
    head: int
    kind: str


def constituents(tree: Tree, anaphor: tuple[int, int] | None = None) -> list[Constituent]:
    """Return one candidate per `core`, and always at least one. Of "that X" and "X", the longer is kept.

    No candidate overlaps `anaphor`, unless the sentence has nothing else.
    """
    found: dict[tuple[int, int], Constituent] = {}
    for proposed in _proposals(tree, anaphor):
        tidy = _tidied(tree, proposed)
        if anaphor and tidy.start < anaphor[1] and anaphor[0] < tidy.end:
            continue
        first = found.setdefault(key := core(tree.tokens, tidy.start, tidy.end), tidy)
        if tidy.start < first.start:
            found[key] = first._replace(start=tidy.start)
    return list(found.values()) or [_stretch(tree, 0, len(tree.tokens))]


def _proposals(tree: Tree, anaphor: tuple[int, int] | None) -> Iterator[Constituent]:
    """Yield all candidates. The tree's clauses come first, so a repeated span keeps its best-fitting head."""
    pauses = _pauses(tree)
    yield from _clauses_of_the_tree(tree)
    yield from _clauses_between_pauses(tree, pauses)
    yield from _noun_phrases(tree)
    yield from _stretches(tree, anaphor, pauses[-1])


def _clauses_of_the_tree(tree: Tree) -> Iterator[Constituent]:
    for head in tree.predicates:
        later = (child for child in tree.dependents[head] if child > head)
        ends = [head + 1, *(tree.extents[child][1] for child in later if tree.roles[child] != "coordinator")]
        yield from _clauses(head, _starts(tree, head), ends[-_MAX_ENDS:])


def _clauses_between_pauses(tree: Tree, pauses: list[int]) -> Iterator[Constituent]:
    for head in tree.predicates:
        after, beyond = bisect_right(pauses, head), bisect_right(pauses, tree.extents[head][1])
        ends = pauses[after:beyond][:_PAUSES_WITHIN] + pauses[beyond:][:_PAUSES_BEYOND] + pauses[-1:]
        yield from _clauses(head, _starts(tree, head), ends)
    for head in tree.predicates:
        if subjects := tree.having(head, "subject"):
            before = pauses[: bisect_right(pauses, min(subjects[0], head))]
            starts = [tree.trimmed(pause, head + 1)[0] for pause in [0, *before][-_PAUSES_BEYOND:]]
            yield from _clauses(head, starts, [tree.extents[head][1], pauses[-1]])


def _noun_phrases(tree: Tree) -> Iterator[Constituent]:
    for head, (start, end) in enumerate(tree.extents):
        if tree.parse.pos[head] == "NOUN" and tree.roles[head] != "modifier" and not tree.is_predicate(head):
            while start < head and tree.parse.relation(start) == "case":
                start += 1
            yield Constituent(start, end, head, NOUN_PHRASE)


def _stretches(tree: Tree, anaphor: tuple[int, int] | None, last_pause: int) -> Iterator[Constituent]:
    """Yield word sequences that need no verb, in case the parser tagged a clause's verb as a noun."""
    length = len(tree.tokens)
    stretches = [(0, anaphor[0]), (anaphor[1], length)] if anaphor else [(0, length)]
    openings = [0, *(at + 1 for at in range(length) if tree.is_pause(at) or tree.words[at] == "that")]
    stretches += [(start, last_pause) for start in openings[-_MAX_STARTS:]]
    return (_stretch(tree, start, end) for start, end in stretches if any(tree.is_word[start:end]))


def _clauses(head: int, starts: list[int], ends: list[int]) -> Iterator[Constituent]:
    return (Constituent(start, end, head, CLAUSE) for start in starts for end in ends if end > head)


def _starts(tree: Tree, head: int) -> list[int]:
    before = [tree.extents[child][0] for child in tree.dependents[head] if child < head]
    starts = {*before[:1], *before[-_MAX_STARTS:], head}
    if tree.parse.pos[head] not in ("VERB", "AUX") and (copulas := tree.having(head, "auxiliary")):
        starts = {start for start in starts if start <= copulas[-1]}
    return sorted(starts)


def _pauses(tree: Tree) -> list[int]:
    """Return, in order, the positions at which a span may end regardless of the tree."""
    length = len(tree.tokens)
    stops = {at for at in range(length) if not tree.is_word[at] and tree.tokens[at] not in _JOINERS}
    stops |= {tree.extents[at][0] for at in range(length) if tree.roles[at] in _ROLES_AFTER_A_PAUSE}
    ends = {tree.trimmed(0, stop)[1] for stop in stops if stop}
    return sorted({end for end in ends if tree.parse.pos[end - 1] != "CCONJ"} | {tree.trimmed(0, length)[1]})


def _stretch(tree: Tree, start: int, end: int) -> Constituent:
    return Constituent(start, end, min(range(start, end), key=tree.parse.depths.__getitem__), STRETCH)


def _tidied(tree: Tree, span: Constituent) -> Constituent:
    """Adjust a span's edges as an annotator would: no "and" or comma at an edge, and no bracket left open."""
    tokens = tree.tokens
    first, end = core(tokens, span.start, span.end)
    start = first
    while start > span.start and tree.words[start - 1] in ("that", "to", "so"):
        start -= 1
    if start and tokens[start - 1] in ("$", "£", "€"):
        start -= 1
    while end < len(tokens) and (tokens[end] == "%" or tokens[end] in unclosed(tokens[start:end])):
        end += 1
    return span._replace(start=start, end=end)
