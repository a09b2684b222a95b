"""The spans of a sentence that could be an antecedent.

They are clauses, with and without their outer dependents, and noun phrases. Since parsers misplace
attachments, a clause may also stop at a nearby pause that its tree does not show.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from detectors.paper_scheme import unclosed
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.tree import Tree

CLAUSE, NOUN_PHRASE, STRETCH = "clause", "noun phrase", "stretch"

# These bound the candidates of a clause, however long its sentence runs on.
_MOST_STARTS = 8
_MOST_ENDS = 10
_PAUSES_WITHIN = 6
_PAUSES_BEYOND = 2
_JOINERS = frozenset({"-", "/", "$", "£", "€", "%", "'", "’", "&"})
_OPENING_A_PAUSE = frozenset({"relative", "adverbial", "coordinator"})


class Constituent(NamedTuple):
    start: int
    end: int
    head: int
    kind: str


def constituents(tree: Tree, anaphor: tuple[int, int] | None = None) -> list[Constituent]:
    """One for each core, and always at least one. Of "that X" and "X", the longer is kept.

    None overlaps `anaphor`, if the sentence holds anything else.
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
    """Those that follow the tree come first, so that a span is described by the head that fits it best."""
    pauses = _pauses(tree)
    yield from _clauses_of_the_tree(tree)
    yield from _clauses_between_pauses(tree, pauses)
    yield from _noun_phrases(tree)
    yield from _stretches(tree, anaphor, pauses[-1])


def _clauses_of_the_tree(tree: Tree) -> Iterator[Constituent]:
    for head in tree.predicates:
        later = (child for child in tree.dependents[head] if child > head)
        ends = [head + 1, *(tree.extents[child][1] for child in later if tree.roles[child] != "coordinator")]
        yield from _clauses(head, _starts(tree, head), ends[-_MOST_ENDS:])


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
    """Runs of words that need no verb, for a clause whose verb the parser took for a noun."""
    length = len(tree.tokens)
    stretches = [(0, anaphor[0]), (anaphor[1], length)] if anaphor else [(0, length)]
    openings = [0, *(at + 1 for at in range(length) if tree.is_pause(at) or tree.words[at] == "that")]
    stretches += [(start, last_pause) for start in openings[-_MOST_STARTS:]]
    return (_stretch(tree, start, end) for start, end in stretches if any(tree.is_word[start:end]))


def _clauses(head: int, starts: list[int], ends: list[int]) -> Iterator[Constituent]:
    return (Constituent(start, end, head, CLAUSE) for start in starts for end in ends if end > head)


def _starts(tree: Tree, head: int) -> list[int]:
    before = [tree.extents[child][0] for child in tree.dependents[head] if child < head]
    starts = {*before[:1], *before[-_MOST_STARTS:], head}
    if tree.parse.pos[head] not in ("VERB", "AUX") and (copulas := tree.having(head, "auxiliary")):
        starts = {start for start in starts if start <= copulas[-1]}
    return sorted(starts)


def _pauses(tree: Tree) -> list[int]:
    """Where a span could stop whatever the tree says, in order."""
    length = len(tree.tokens)
    stops = {at for at in range(length) if not tree.is_word[at] and tree.tokens[at] not in _JOINERS}
    stops |= {tree.extents[at][0] for at in range(length) if tree.roles[at] in _OPENING_A_PAUSE}
    ends = {tree.trimmed(0, stop)[1] for stop in stops if stop}
    return sorted({end for end in ends if tree.parse.pos[end - 1] != "CCONJ"} | {tree.trimmed(0, length)[1]})


def _stretch(tree: Tree, start: int, end: int) -> Constituent:
    return Constituent(start, end, min(range(start, end), key=tree.parse.depths.__getitem__), STRETCH)


def _tidied(tree: Tree, span: Constituent) -> Constituent:
    """The same core as a reader would mark it: no "and" or comma at an edge, and no bracket left open."""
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
