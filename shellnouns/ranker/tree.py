"""A view of a parse that maps Universal Dependencies and spaCy's English labels to one set of roles."""

import re
from functools import cached_property

from shellnouns.ranker.equivalence import is_punctuation
from spans import Sentence
from spans.parse import ROOT

_ROLES = {
    "subject": "nsubj nsubjpass csubj csubjpass expl",
    "auxiliary": "aux auxpass cop neg",
    "marker": "mark",
    "coordinator": "cc preconj",
    "object": "obj dobj iobj dative attr acomp oprd prt agent pobj",
    "complement": "ccomp",
    "open": "xcomp",
    "adverbial": "advcl pcomp",
    "phrase": "obl prep nmod npadvmod",
    "adverb": "advmod",
    "filler": "discourse intj vocative reparandum",
    "conjunct": "conj",
    "relative": "relcl",
    "attribute": "acl",
    "aside": "parataxis appos dep list meta dislocated",
    "modifier": "det amod compound poss nummod case flat fixed predet quantmod",
    "root": "root",
}
_ROLE_OF = {relation: role for role, relations in _ROLES.items() for relation in relations.split()}
_KINDS_OF_MARK = {
    "comma": ",",
    "stop": ". ! ? ... …",
    "colon": ":",
    "break": "; -- — –",
    "bracket": "( [",
    "closing bracket": ") ]",
    "quote": '" “ ” ‘',
}
MARKS = {mark: kind for kind, marks in _KINDS_OF_MARK.items() for mark in marks.split()}
_CITATION = re.compile(r"\[[\d ,–-]+\]|\([^()]*[^\W\d][^()]*\b(?:1[5-9]|20)\d\d[a-z]?\b[^()]*\)")
_QUESTION_WORDS = frozenset({"whether", "why", "how", "what", "who", "where"})


class Tree:
    def __init__(self, sentence: Sentence) -> None:
        assert sentence.parse is not None
        self.parse = sentence.parse
        self.tokens = sentence.tokens
        self.words = [token.lower() for token in sentence.tokens]
        cited = _citations(sentence.tokens)
        self.is_word = [not is_punctuation(token) and at not in cited for at, token in enumerate(self.tokens)]
        self.roles = [self._role(token) for token in range(len(self.tokens))]
        # Parsers attach punctuation and citations almost anywhere, so these never count as dependents.
        self.extents = [self.trimmed(first, last + 1) for first, last in self.parse.edges]
        self.dependents = [
            [child for child in children if self.is_word[self.extents[child][0]]]
            for children in self.parse.children
        ]

    def trimmed(self, start: int, end: int) -> tuple[int, int]:
        """Strip punctuation and citations from the edges of a range, unless it contains nothing else."""
        first = next((at for at in range(start, end) if self.is_word[at]), None)
        if first is None:
            return start, end
        return first, next(at for at in reversed(range(first, end)) if self.is_word[at]) + 1

    def depth(self, head: int) -> int:
        """Count the clauses above this one. Conjuncts have the same depth as each other."""
        depth, token = 0, head
        while (parent := self.parse.heads[token]) != ROOT:
            depth += self.roles[token] != "conjunct" and self.is_predicate(parent)
            token = parent
        return depth

    @cached_property
    def predicates(self) -> list[int]:
        """The heads of clauses, the highest first."""
        found = filter(self.is_predicate, range(len(self.tokens)))
        return sorted(found, key=self.parse.depths.__getitem__)

    @cached_property
    def is_question(self) -> bool:
        return any("?" in token for token in self.tokens[self.trimmed(0, len(self.tokens))[1] - 1 :])

    def is_predicate(self, token: int) -> bool:
        if self.roles[token] in ("auxiliary", "marker", "modifier") or not self.is_word[token]:
            return False
        if self.parse.pos[token] in ("VERB", "AUX"):
            return self.parse.relation(token) != "prep"
        return bool(self.having(token, "subject") or self._copulas(token))

    def is_pause(self, position: int) -> bool:
        return 0 <= position < len(self.tokens) and self.tokens[position] in MARKS

    def having(self, head: int, role: str) -> list[int]:
        return [child for child in self.dependents[head] if self.roles[child] == role]

    def is_copular(self, head: int) -> bool:
        return self.parse.pos[head] == "AUX" or bool(self._copulas(head))

    def tag(self, token: int) -> str:
        return self.parse.tags[token] if self.parse.tags else self.parse.pos[token]

    def markers(self, head: int) -> set[str]:
        """Return the words that introduce a clause, such as "that", "to", "whether", "why"."""
        return {
            self.words[child]
            for child in self.dependents[head]
            if child < head
            and (self.roles[child] == "marker" or self.words[child] in _QUESTION_WORDS or self._is_to(child))
        }

    def form(self, head: int) -> str:
        """Classify a clause as "question", "infinitive", "statement", "gerund" or "bare"."""
        markers = self.markers(head)
        is_main_clause = self.roles[self.parse.first_conjunct(head)] == "root"
        if markers & _QUESTION_WORDS or (self.is_question and is_main_clause):
            return "question"
        if "to" in markers:
            return "infinitive"
        if self.having(head, "subject"):
            return "statement"
        verb = min([head, *self.having(head, "auxiliary")])
        return "gerund" if self.words[verb].endswith("ing") else "bare"

    def governors(self, head: int) -> list[int]:
        """Return a clause's governors: "claimed" in "claimed that X", "claim" in "the claim is that X"."""
        parent = self.parse.heads[self.parse.first_conjunct(head)]
        if parent != ROOT and self.parse.pos[parent] == "ADP":
            parent = self.parse.heads[parent]
        if parent == ROOT:
            return []
        arguments = self.having(parent, "subject") if self.is_copular(parent) else []
        return [parent, *arguments, *self.having(parent, "object")]

    def _copulas(self, head: int) -> list[int]:
        return [child for child in self.dependents[head] if self.parse.relation(child) == "cop"]

    def _is_to(self, token: int) -> bool:
        return self.words[token] == "to" and self.parse.relation(token) in ("aux", "mark")

    def _role(self, token: int) -> str:
        if self.parse.heads[token] == ROOT:
            return "root"
        if self.parse.deps[token].endswith(":relcl"):
            return "relative"
        if self._is_to(token):
            return "marker"
        if self.words[token] in ("not", "n't", "n’t"):
            return "auxiliary"
        return _ROLE_OF.get(self.parse.relation(token), "aside")


def _citations(tokens: list[str]) -> set[int]:
    """Return the indices of the tokens in citations, such as "[12]" and "(Okafor, 2019)"."""
    cited: set[int] = set()
    opened = 0
    for at, token in enumerate(tokens):
        opened = at if token.startswith(("(", "[")) else opened
        if token.endswith((")", "]")) and _CITATION.fullmatch(" ".join(tokens[opened : at + 1])):
            cited.update(range(opened, at + 1))
    return cited
