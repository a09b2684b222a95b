"""Features of a candidate's role in its sentence, and of its position relative to the anaphor."""

from bisect import bisect_left
from collections.abc import Iterator

from shellnouns.ranker import nouns
from shellnouns.ranker.cases import Place
from shellnouns.ranker.constituents import CLAUSE, NOUN_PHRASE, STRETCH, Constituent
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.mining import shell_of
from shellnouns.ranker.tree import MARKS, Tree

_GAPS = (2, 5, 12, 25)
_COVERAGES = (0.25, 0.5, 0.75)
_DISTANCES = (1, 2, 3, 5, 8)
_SHORTEST_SENTENCE = 4
_OPENING_TOKENS = 3
_DEMONSTRATIVES = nouns.words("this that these those such")
_RELATIVE_PRONOUNS = nouns.words("that which who whom whose where")
_SPEAKER_PRONOUNS = nouns.words("i we you")
_PRONOUNS = nouns.words("it this that they he she")


class Discourse:
    """Computes the context features of one anaphor's candidates."""

    def __init__(self, trees: list[Tree], anaphor: Place, noun: str) -> None:
        self._trees, self._anaphor, self._kind = trees, anaphor, nouns.kind_of(noun)
        self._has_demonstrative = trees[anaphor.sentence].words[anaphor.start] in _DEMONSTRATIVES
        self._echoes = [
            {at for at, word in enumerate(tree.words) if nouns.are_related(word, noun.lower())}
            for tree in trees
        ]
        self._echoes[anaphor.sentence] -= set(range(anaphor.start, anaphor.end))
        self._sentence_features = [list(self._distance(index)) for index in range(len(trees))]

    def context(self, sentence: int, span: Constituent) -> list[str]:
        tree = self._trees[sentence]
        return [
            *self._sentence_features[sentence],
            *_surroundings(tree, span),
            *(_clause(tree, span, self._kind) if span.kind == CLAUSE else ()),
            *(self._echo(sentence, span) if self._kind != nouns.PRONOUN else ()),
            *(self._nearness(tree, span) if sentence == self._anaphor.sentence else ()),
        ]

    def _distance(self, index: int) -> Iterator[str]:
        here = self._anaphor.sentence
        if index > here:
            yield "in a later sentence"
        elif index == here:
            yield "in the same sentence"
            if not self._has_demonstrative:
                yield "in the same sentence, without a demonstrative"
        else:
            # Very short sentences, such as "Yes." and headings, do not count towards the distance.
            between = sum(sum(tree.is_word) >= _SHORTEST_SENTENCE for tree in self._trees[index + 1 : here])
            yield from (f"beyond {count} sentences" for count in _DISTANCES if between >= count)
            if between and not self._has_demonstrative:
                yield "further back, without a demonstrative"
            if not between and self._anaphor.start <= _OPENING_TOKENS:
                yield "just before an opening anaphor"
        if self._trees[index].is_question:
            yield "asked, for a question" if self._kind == "question" else "asked, for no question"

    def _echo(self, sentence: int, span: Constituent) -> Iterator[str]:
        """Yield features of echoes: words with the noun's root, as in "agreed to X. This agreement"."""
        tree, echoes = self._trees[sentence], self._echoes[sentence]
        if echoes:
            yield "echo in the sentence"
        if not echoes or span.kind != CLAUSE:
            return
        if span.head in echoes:
            embeds = tree.having(span.head, "complement") or tree.having(span.head, "open")
            yield "echo heads it and embeds" if embeds else "echo heads it"
        elif any(span.start <= echo < span.end for echo in echoes):
            yield "echo inside"
        elif echoes.intersection(tree.governors(span.head)):
            yield "echo governs it"

    def _nearness(self, tree: Tree, span: Constituent) -> Iterator[str]:
        between = range(span.end, self._anaphor.start)
        contains_anaphor = span.kind != NOUN_PHRASE and tree.extents[span.head][1] > self._anaphor.start
        separated = any(tree.is_pause(at) or tree.roles[at] == "coordinator" for at in between)
        if span.end > self._anaphor.start:
            yield "after the anaphor"
        elif span.kind == STRETCH or (contains_anaphor and not separated):
            yield "the anaphor is its own argument"
        else:
            yield f"gap {bisect_left(_GAPS, len(between))}"
            next_word = tree.trimmed(span.end, self._anaphor.end)[0]
            is_adjacent = not any(at in between for at in tree.predicates)
            if span.kind == CLAUSE and is_adjacent and tree.roles[next_word] == "coordinator":
                yield "is joined to the anaphor's clause"


def _surroundings(tree: Tree, span: Constituent) -> Iterator[str]:
    start, end = core(tree.tokens, span.start, span.end)
    opens, closes = core(tree.tokens, *tree.trimmed(0, len(tree.tokens)))
    yield from (f"covers {share:.0%}" for share in _COVERAGES if end - start >= share * (closes - opens))
    if start <= opens and end >= closes:
        yield "whole sentence"
    yield from ["after nothing"] if start <= opens else _neighbour("after", tree, start - 1)
    yield from ["before nothing"] if end >= closes else _neighbour("before", tree, end)
    yield f"opens with tag {tree.tag(span.start)}"
    if (first := tree.words[span.start]) in _SPEAKER_PRONOUNS | _PRONOUNS:
        yield "opens with a speaker" if first in _SPEAKER_PRONOUNS else "opens with a pronoun"
    heads = tree.parse.heads
    if sum(tree.is_word[at] and not span.start <= heads[at] < span.end for at in range(start, end)) > 1:
        yield "joins several subtrees"


def _neighbour(side: str, tree: Tree, token: int) -> Iterator[str]:
    word, role = tree.words[token], tree.roles[token]
    if word in MARKS:
        yield f"{side} {MARKS[word]}"
    elif role == "coordinator" or (role == "marker" and word in ("that", "to")):
        yield f"{side} {word if role == 'marker' else role}"
    else:
        yield from (f"{side} a word", f"{side} tag {tree.tag(token)}")


def _clause(tree: Tree, span: Constituent, kind: str) -> Iterator[str]:
    head, role = span.head, _role(tree, tree.parse.first_conjunct(span.head))
    yield from (f"is {role}", f"is {role} for {kind}", f"is headed by tag {tree.tag(head)}")
    yield from (f"deeper than {depth}" for depth in range(min(3, tree.depth(head))))
    if tree.roles[head] == "conjunct":
        yield f"is a later {'clause' if tree.having(head, 'subject') else 'verb phrase'}"
    if tree.words[span.start] in _RELATIVE_PRONOUNS and (role == "relative" or tree.tag(span.start) == "WDT"):
        yield "opens with a relative pronoun"
    if tree.is_copular(head):
        yield f"is copular for {kind}"
    for auxiliary in tree.having(head, "auxiliary"):
        if tree.parse.pos[auxiliary] == "PART" or tree.tag(auxiliary) == "MD":
            yield "is modal" if tree.tag(auxiliary) == "MD" else "is negated"
    if nouns.is_reporting(tree.words[head]):
        yield "is a report"
    if any(nouns.is_reporting(tree.words[word]) for word in tree.governors(head)):
        yield "is reported"
    if shell_of(tree, head) is not None:
        yield "is a noun's content"
    for child in tree.dependents[head]:
        if (inner := tree.roles[child]) in ("complement", "open") and span.start <= child < span.end:
            yield from (f"embeds {inner}", f"embeds {inner} for {kind}")
            if tree.is_copular(head) and shell_of(tree, child) is not None:
                yield "embeds a noun's content"


def _role(tree: Tree, head: int) -> str:
    role = tree.roles[head]
    if role == "attribute" and tree.markers(head) & {"that", "whether"}:
        return "complement"
    if role == "complement" and head < tree.parse.heads[head]:
        return "fronted complement"
    if role == "adverbial" and not tree.having(head, "subject") and tree.is_pause(tree.extents[head][0] - 1):
        return "afterthought"
    return role
