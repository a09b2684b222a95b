"""Rules that derive mentions from a dependency tree, in the scheme of Madge et al. (2019), section 2.

Mentions are noun phrases at their full extent, possessive pronouns, question words, conjuncts and whole
coordinations.
The rules accept Universal Dependencies (UD) and the labels of spaCy's English models. Applied to a treebank,
they produce the gold that the shipped detectors are trained on.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from spans import InputError, Parse, Sentence, Span
from spans.parse import ARGUMENT_RELATIONS, ROOT
from spans.span import in_order

# A nominal heads a mention in these relations. In the others it is part of a name or a modifier.
HEAD_RELATIONS = ARGUMENT_RELATIONS | {
    *("poss", "npadvmod", "oprd", "vocative", "dislocated", "expl", "root", "dep", "list", "orphan"),
    *("ccomp", "xcomp", "csubj", "advcl", "acl", "parataxis"),  # UD: a noun as the predicate of a clause
}
# UD attaches these to a noun, though they belong to the phrase or the clause around it.
OUTER_RELATIONS = frozenset(
    {"mark", "discourse", "parataxis", "vocative", "dislocated", "reparandum", "intj"}
)
CLAUSE_RELATIONS = frozenset({"nsubj", "csubj", "cop", "aux", "expl", "obl", "advcl", "advmod", "ccomp"})
COORDINATION_RELATIONS = frozenset({"conj", "cc", "preconj"})

PAIRS = {"(": ")", "[": "]", "{": "}", "“": "”", "‘": "’", "«": "»", '"': '"'}


def with_derived_gold(sentence: Sentence) -> Sentence:
    if sentence.parse is None:
        raise InputError(f"a sentence of {sentence.doc} has no tree to derive its mentions from")
    return replace(sentence, gold=mentions(sentence.tokens, sentence.parse))


def mentions(tokens: Sequence[str], parse: Parse) -> list[Span]:
    spans = []
    for head in range(len(tokens)):
        if not is_mention_head(parse, head):
            continue
        phrase = _phrase(parse, head)
        conjuncts = later_conjuncts(parse, head)
        # What follows the other conjuncts is shared: [[the size] and [strength] of the storm].
        shared_from = min(conjuncts, default=len(tokens))
        spans.append(extent(tokens, parse, head, [head, *(t for t in phrase if t < shared_from)]))
        if conjuncts and not is_later_conjunct(parse, head):
            whole = phrase + [token for conjunct in conjuncts for token in _phrase(parse, conjunct)]
            whole += [child for child in parse.children[head] if parse.deps[child].endswith("preconj")]
            spans.append(extent(tokens, parse, head, whole))
    return merge_crossing(spans)


def is_mention_head(parse: Parse, token: int) -> bool:
    """Whether the token matches a head pattern: a part of speech in a certain relation."""
    if _is_possessive(parse, token):
        return parse.pos[token] in ("NOUN", "PROPN", "PRON", "DET") and not is_relative(parse, token)
    if parse.pos[token] == "NUM" and is_predicate(parse, token):
        return True  # UD: "she is one of us"
    if not parse.is_nominal(token) or is_relative(parse, token):
        return False
    first = parse.first_conjunct(token)
    if not parse.is_nominal(first):
        return True  # "he left, and his dog too": a noun joined to a clause
    if parse.relation(first) == "nmod" and first < parse.heads[first]:
        # Before its head, and with no adposition of its own, it is a bare modifier or a title.
        return any(parse.relation(child) == "case" for child in parse.children[first])
    if parse.relation(first) == "expl":
        return parse.tags[first] == "PRP" if parse.tags else True  # "it rains", not "there is"
    return parse.relation(first) in HEAD_RELATIONS or _is_possessive(parse, first)


def merge_crossing(spans: Iterable[Span]) -> list[Span]:
    """Replace spans that cross with their union. The paper merges any overlap, which would erase nesting."""
    merged = in_order(spans)
    while pair := next(((a, b) for a, b in combinations(merged, 2) if a.crosses(b)), None):
        merged = in_order({*merged} - {*pair} | {Span(pair[0].start, pair[1].end)})
    return merged


def _is_possessive(parse: Parse, token: int) -> bool:
    return parse.deps[token].endswith("poss") or bool(parse.feats and "Poss=Yes" in parse.feats[token])


def is_wh_word(parse: Parse, token: int) -> bool:
    """Whether the token is a relative pronoun or a question word, such as "who" or "which"."""
    return bool(
        (parse.tags and parse.tags[token] in ("WDT", "WP", "WP$"))
        or (parse.feats and "PronType=Rel" in parse.feats[token])
    )


def is_relative(parse: Parse, token: int) -> bool:
    """Whether the token only links a relative clause to its noun, as "which" does in "the key which broke".

    A question word is not relative ("[Who] left?"), nor is one that heads a clause ("[what she said]").
    """
    if not is_wh_word(parse, token) or (parse.feats and "PronType=Int" in parse.feats[token]):
        return False
    if any(parse.deps[child].endswith("relcl") for child in parse.children[token]):
        return False
    while token != ROOT and not parse.deps[token].endswith("relcl"):
        token = parse.heads[token]
    return token != ROOT


def is_predicate(parse: Parse, token: int) -> bool:
    return any(parse.relation(child) in ("cop", "nsubj", "csubj") for child in parse.children[token])


def is_later_conjunct(parse: Parse, token: int) -> bool:
    head = parse.heads[token]
    return (
        parse.relation(token) == "conj"
        and head != ROOT
        and parse.is_nominal(head)
        and parse.is_nominal(token)
        and not is_predicate(parse, token)
    )


def later_conjuncts(parse: Parse, head: int) -> list[int]:
    """Return the conjuncts after `head`. UD attaches them all to the first, spaCy each to the one before."""
    conjuncts = [head]
    for conjunct in conjuncts:
        conjuncts += [child for child in parse.children[conjunct] if is_later_conjunct(parse, child)]
    return conjuncts[1:]


def _phrase(parse: Parse, head: int) -> list[int]:
    """Return the head's subtree, without other conjuncts or dependents outside the noun phrase."""
    outside = OUTER_RELATIONS | COORDINATION_RELATIONS | {"punct"}
    if is_predicate(parse, head):
        outside |= CLAUSE_RELATIONS
    tokens = [head]
    for child in parse.children[head]:
        relation = parse.relation(child)
        # The possessive marker stays with its noun: [[John 's] car].
        is_adposition = relation == "case" and (child < head or parse.pos[child] == "ADP")
        if is_adposition and child < head:
            tokens = [head]  # "only in Paris": what precedes the preposition is outside too
        elif relation not in outside and not is_adposition:
            tokens += parse.subtree(child)
    return tokens


def extent(tokens: Sequence[str], parse: Parse, head: int, members: list[int]) -> Span:
    """Return the span over `members`. Edge punctuation is kept only to complete brackets or quotes."""
    words = [token for token in members if token == head or parse.pos[token] not in ("PUNCT", "SPACE")]
    start, end = min(words), max(words) + 1
    while True:
        inside = tokens[start:end]
        if end < len(tokens) and tokens[end] in unclosed(inside):
            end += 1
        elif start and any(tokens[start - 1] == a and _unpaired(inside, b, a) for a, b in PAIRS.items()):
            start -= 1
        else:
            return Span(start, end)


def unclosed(tokens: Sequence[str]) -> set[str]:
    """Return the closing brackets and quotes that the tokens lack."""
    return {closer for opener, closer in PAIRS.items() if _unpaired(tokens, opener, closer)}


def _unpaired(tokens: Sequence[str], mark: str, partner: str) -> bool:
    return tokens.count(mark) % 2 == 1 if mark == partner else tokens.count(mark) > tokens.count(partner)
