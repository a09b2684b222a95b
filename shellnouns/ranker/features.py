"""How a candidate is described. A feature is a name that it has or lacks."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from shellnouns.ranker import nouns
from shellnouns.ranker.cases import Place
from shellnouns.ranker.constituents import CLAUSE, Constituent, unclosed
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.tree import Tree

_LENGTHS = (1, 2, 4, 8, 16, 32, 48)
_GAPS = (2, 5, 12, 25)
_MARKS = {
    "comma": ",",
    "stop": ". ! ? ... …",
    "colon": ":",
    "break": "; -- — –",
    "bracket": "( [",
    "closing bracket": ") ]",
    "quote": '" “ ” ‘',
}
_MARK_OF = {mark: name for name, marks in _MARKS.items() for mark in marks.split()}
_SHORTEST_SENTENCE = 4


def content(tree: Tree, span: Constituent, noun: str) -> list[str]:
    """What the candidate is in itself. This alone carries over from "the fact that X" to "X. This fact"."""
    start, end = core(tree.tokens, span.start, span.end)
    form = _form(tree, span)
    features = [
        f"form {form}",
        f"form {form} for {nouns.kind_of(noun)}",
        f"form {form} for noun {nouns.singular(noun)}",
        f"length {bisect_left(_LENGTHS, end - start)}",
        f"ends in {tree.parse.pos[end - 1]}",
    ]
    features += {f"holds {_MARK_OF[token]}" for token in tree.tokens[start:end] if token in _MARK_OF}
    if unclosed(tree.tokens[span.start : span.end]) & {")", "]"}:
        features.append("leaves a bracket open")
    if span.kind == CLAUSE:
        features += sorted({*_left_edge(tree, span.head, start), *_right_edge(tree, span.head, end)})
    return sorted(features)


def _form(tree: Tree, span: Constituent) -> str:
    if span.kind != CLAUSE:
        return span.kind
    subjects = tree.having(span.head, "subject")
    return "verb phrase" if subjects and subjects[0] < span.start <= span.head else tree.form(span.head)


def _left_edge(tree: Tree, head: int, start: int) -> Iterator[str]:
    before = [child for child in tree.dependents[head] if child < head]
    subject = min(tree.having(head, "subject"), default=head)
    for child in before:
        role, first = tree.roles[child], tree.extents[child][0]
        if core(tree.tokens, first, head + 1)[0] > child and role != "subject":
            continue  # It makes no difference to the core.
        kept = child >= start or core(tree.tokens, first, head + 1)[0] >= start
        if role == "marker":
            role = "whether" if tree.words[child] == "whether" else role
        elif role not in ("subject", "auxiliary"):
            role = f"{'fronted' if child < subject else 'inner'} {role}"
        yield f"{'keeps' if kept else 'drops'} {role}"
    if 0 < start <= head and tree.roles[start - 1] == "auxiliary" and tree.roles[start] == "auxiliary":
        yield "parts auxiliaries"


def _right_edge(tree: Tree, head: int, end: int) -> Iterator[str]:
    whole = core(tree.tokens, head, tree.extents[head][1])[1]
    yield "ends with its clause" if end == whole else "overruns" if end > whole else "stops short"
    for child in tree.dependents[head]:
        role = tree.roles[child]
        if child < head or role == "coordinator":
            continue
        first, last = core(tree.tokens, *tree.extents[child])
        if role == "conjunct" and tree.having(child, "subject"):
            role = "conjoined clause"
        elif role in ("adverbial", "phrase", "conjunct") and _follows_a_pause(tree, first):
            role = f"loose {role}"
        if first < end < last:
            yield "cuts a dependent"
            yield f"cuts before {_role_at(tree, end)}"
        yield f"{'keeps' if first < end else 'drops'} {role}"


def _follows_a_pause(tree: Tree, start: int) -> bool:
    return any(token in _MARK_OF for token in tree.tokens[max(0, start - 2) : start])


def _role_at(tree: Tree, position: int) -> str:
    """The role of the largest phrase that opens with the next word."""
    token = first = next((at for at in range(position, len(tree.tokens)) if tree.is_word[at]), position)
    while (head := tree.parse.heads[token]) >= first and tree.extents[head][0] >= position:
        token = head
    return "conjunct" if tree.roles[token] == "coordinator" else tree.roles[token]


@dataclass
class Discourse:
    """An anaphor among its sentences."""

    trees: list[Tree]
    anaphor: Place
    noun: str

    def __post_init__(self) -> None:
        self.noun = self.noun.lower()
        self._kind = nouns.kind_of(self.noun)
        self._echoes = [
            {at for at, word in enumerate(tree.words) if nouns.are_related(word, self.noun)}
            if self._kind != nouns.PRONOUN
            else set()
            for tree in self.trees
        ]
        self._echoes[self.anaphor.sentence] -= set(range(self.anaphor.start, self.anaphor.end))
        self._of_sentence = [list(self._sentence(index)) for index in range(len(self.trees))]

    def context(self, sentence: int, span: Constituent) -> list[str]:
        """Where the candidate stands, in its sentence and towards the anaphor."""
        tree = self.trees[sentence]
        return [
            *self._of_sentence[sentence],
            *_surroundings(tree, span),
            *self._attachment(tree, span),
            *self._echo(sentence, span),
            *self._nearness(sentence, span),
        ]

    def _sentence(self, index: int) -> Iterator[str]:
        tree, here = self.trees[index], self.anaphor.sentence
        if index > here:
            yield "in a later sentence"
        elif index == here:
            yield "in the same sentence"
        else:
            # "Yes." and headings do not push an antecedent out of reach.
            between = sum(sum(other.is_word) >= _SHORTEST_SENTENCE for other in self.trees[index + 1 : here])
            yield from (f"beyond {count} sentences" for count in (1, 2, 3, 5, 8) if between >= count)
            if self.anaphor.start <= 3 and not between:
                yield "just before an opening anaphor"
        if tree.is_question:
            yield "asked, for a question" if self._kind == "question" else "asked, for no question"

    def _attachment(self, tree: Tree, span: Constituent) -> Iterator[str]:
        if span.kind != CLAUSE:
            return
        first = tree.parse.first_conjunct(span.head)
        role = tree.roles[first]
        if role == "attribute" and tree.markers(first) & {"that", "whether"}:
            role = "complement"
        elif role == "complement" and first < tree.parse.heads[first]:
            role = "fronted complement"
        named = "pronoun" if self._kind == nouns.PRONOUN else "noun"
        yield from (f"is {role}", f"is {role} for {named}", f"is {role} for {self._kind} kind")
        if first != span.head:
            yield "is a later conjunct" + " with a subject" * bool(tree.having(span.head, "subject"))
        if tree.is_copular(span.head):
            yield f"is copular for {named}"
        for inner in ("complement", "open"):
            if any(span.start <= child < span.end for child in tree.having(span.head, inner)):
                yield from (f"embeds {inner}", f"embeds {inner} for {self._kind}")

    def _echo(self, sentence: int, span: Constituent) -> Iterator[str]:
        """The noun often repeats a word near its antecedent: "agreed to X. This agreement"."""
        tree, echoes = self.trees[sentence], self._echoes[sentence]
        if not echoes:
            return
        yield "echo in the sentence"
        if span.kind != CLAUSE:
            return
        if span.head in echoes:
            embeds = tree.having(span.head, "complement") or tree.having(span.head, "open")
            yield "echo heads it and embeds" if embeds else "echo heads it"
        elif any(span.start <= echo < span.end for echo in echoes):
            yield "echo inside"
        elif echoes.intersection(tree.governors(span.head)):
            yield "echo governs it"

    def _nearness(self, sentence: int, span: Constituent) -> Iterator[str]:
        if sentence != self.anaphor.sentence:
            return
        if span.end > self.anaphor.start:
            yield "after the anaphor"
            return
        yield f"gap {bisect_left(_GAPS, self.anaphor.start - span.end)}"
        if span.kind == CLAUSE and self.trees[sentence].extents[span.head][1] > self.anaphor.start:
            yield "its clause holds the anaphor"
            if not any(
                self._parts(self.trees[sentence], span.head, child)
                for child in range(span.end, self.anaphor.end)
            ):
                yield "the anaphor is its own argument"

    @staticmethod
    def _parts(tree: Tree, head: int, token: int) -> bool:
        return tree.roles[token] == "coordinator" or tree.tokens[token] in _MARK_OF


def _surroundings(tree: Tree, span: Constituent) -> Iterator[str]:
    start, end = core(tree.tokens, span.start, span.end)
    opens, closes = core(tree.tokens, 0, len(tree.tokens))
    yield "after " + ("nothing" if start <= opens else _neighbour(tree, start - 1))
    yield "before " + ("nothing" if end >= closes else _neighbour(tree, end))
    if start <= opens and end >= closes:
        yield "whole sentence"


def _neighbour(tree: Tree, token: int) -> str:
    word = tree.words[token]
    if word in ("that", "to"):
        return word
    return _MARK_OF.get(word) or ("coordinator" if tree.roles[token] == "coordinator" else "a word")
