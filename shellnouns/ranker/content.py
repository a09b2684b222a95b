"""Features of a candidate's own form. Only these transfer from "the fact that X" to "X. This fact".

Features are binary. Saved rankers store their weights by feature name, so the names must not change.
"""

from collections.abc import Iterator

from detectors.paper_scheme import unclosed
from shellnouns.ranker import nouns
from shellnouns.ranker.constituents import CLAUSE, Constituent
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.tree import MARKS, Tree

_LENGTHS = (2, 4, 8, 16, 32)
_FUNCTION_WORD_TAGS = frozenset({"ADP", "AUX", "CCONJ", "DET", "PART", "SCONJ"})
_CONNECTIVES = nouns.words("""
    accordingly actually additionally also although because besides consequently finally first firstly
    further furthermore hence however indeed instead meanwhile moreover nevertheless nonetheless now oh okay
    or second secondly similarly still then therefore third thus uh um unfortunately well whereas while
    yeah yes yet
""")
_ENDS_OF_CONNECTIVES = (["example", ","], ["instance", ","], ["addition", ","])


def content(tree: Tree, span: Constituent, noun: str) -> list[str]:
    start, end = core(tree.tokens, span.start, span.end)
    form = _form(tree, span)
    features = {
        f"form {form}",
        f"form {form} for {nouns.kind_of(noun)}",
        f"form {form} for noun {nouns.singular(noun)}",
        *(f"longer than {length}" for length in _LENGTHS if end - start > length),
        *(f"holds {MARKS[token]}" for token in tree.tokens[start:end] if token in MARKS),
        *_boundary_errors(tree, span, end),
    }
    if span.kind == CLAUSE:
        features.update(_left_edge(tree, span.head, start), _right_edge(tree, span.head, end))
    return sorted(features)


def _form(tree: Tree, span: Constituent) -> str:
    if span.kind != CLAUSE:
        return span.kind
    subjects = tree.having(span.head, "subject")
    return "verb phrase" if subjects and subjects[0] < span.start <= span.head else tree.form(span.head)


def _boundary_errors(tree: Tree, span: Constituent, end: int) -> Iterator[str]:
    """Yield signs of wrong span boundaries, which apply to any kind of candidate."""
    first, *rest = words = tree.words[span.start : span.end]
    # In "Because it rained, they left", the first word is not a stray connective.
    opens_an_inner_clause = tree.roles[span.start] == "marker" and tree.parse.heads[span.start] != span.head
    if (first in _CONNECTIVES and not opens_an_inner_clause) or rest[:2] in _ENDS_OF_CONNECTIVES:
        yield "opens with a connective"
    if "according" in words:
        yield "holds an attribution"
    if tree.parse.pos[end - 1] in _FUNCTION_WORD_TAGS and any(tree.is_word[end : end + 1]):
        yield "ends in a function word"
    if words[-1] in (")", "]"):
        yield "ends in brackets" if tree.is_word[end - 1] else "ends in a citation"
    if unclosed(words) & {")", "]"}:
        yield "leaves a bracket open"


def _left_edge(tree: Tree, head: int, start: int) -> Iterator[str]:
    before = [child for child in tree.dependents[head] if child < head]
    # For each dependent, where the core would start if the span began with that dependent.
    opening = {child: core(tree.tokens, tree.extents[child][0], head + 1)[0] for child in before}
    subject = min(tree.having(head, "subject"), default=head)
    for child in before:
        role, kept = tree.roles[child], child >= start or opening[child] >= start
        if opening[child] > child and role != "subject":
            continue  # A word such as "that" makes no difference to the core.
        if role == "marker":
            role = "whether" if tree.words[child] == "whether" else role
        elif role not in ("subject", "auxiliary"):
            role = "inner word" if child > subject else f"fronted {role}"
            if kept and child < subject and tree.is_pause(tree.extents[child][1]):
                yield "keeps a loose opening"
        yield f"{'keeps' if kept else 'drops'} {role}"
    if start < tree.extents[head][0]:
        yield "starts before its clause"
    elif start not in (head, *opening.values()):
        yield "starts inside a dependent"
    auxiliaries = [child for child in before if tree.roles[child] == "auxiliary"]
    if auxiliaries and auxiliaries[0] < start and (start <= auxiliaries[-1] or start <= subject < head):
        yield "parts auxiliaries"


def _right_edge(tree: Tree, head: int, end: int) -> Iterator[str]:
    whole = tree.extents[head][1]
    yield "ends with its clause" if end == whole else "overruns" if end > whole else "stops short"
    for child in tree.dependents[head]:
        role = tree.roles[child]
        if child < head or role == "coordinator":
            continue
        first, last = core(tree.tokens, *tree.extents[child])
        if role == "conjunct" and tree.having(child, "subject"):
            role = "conjoined clause"
        elif role in ("adverbial", "phrase", "conjunct") and any(map(tree.is_pause, (first - 2, first - 1))):
            role = f"loose {role}"
        if first < end < last:
            yield from ("cuts a dependent", f"cuts before {_role_at(tree, end)}")
        yield f"{'keeps' if first < end else 'drops'} {role}"


def _role_at(tree: Tree, position: int) -> str:
    """Return the role of the largest phrase that starts at the first word from `position` on."""
    token = first = tree.trimmed(position, len(tree.tokens))[0]
    while (head := tree.parse.heads[token]) >= first and tree.extents[head][0] >= position:
        token = head
    return "conjunct" if tree.roles[token] == "coordinator" else tree.roles[token]
