"""Cases from a CoNLL-U treebank's coreference: each clause that the next mention of its entity refers to."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from shellnouns.ranker.cases import Case, Place
from shellnouns.ranker.tree import Tree
from spans import Sentence, formats
from spans.formats.conllu import misc

_SENTENCES_BEFORE = 8
_SENTENCES_AFTER = 1


def cases_in(document: Path) -> Iterator[Case]:
    sentences = list(formats.read(document))
    for chain in _chains(document):
        for antecedent, anaphor in pairwise(chain):
            if not _is_clause(sentences, antecedent) or _is_clause(sentences, anaphor):
                continue
            first = max(0, anaphor.sentence - _SENTENCES_BEFORE)
            nested = anaphor.sentence == antecedent.sentence and anaphor.start < antecedent.end
            if antecedent.sentence >= first and not nested:
                yield Case(
                    sentences[first : anaphor.sentence + _SENTENCES_AFTER + 1],
                    anaphor._replace(sentence=anaphor.sentence - first),
                    sentences[anaphor.sentence].tokens[_head(sentences, anaphor)].lower(),
                    antecedent._replace(sentence=antecedent.sentence - first),
                )


def _chains(document: Path) -> list[list[Place]]:
    """The format's reader keeps mentions but not which belong together, so the brackets are read again."""
    chains, opened = defaultdict[str, list[Place]](list), defaultdict[str, list[tuple[int, int]]](list)
    sentence = -1
    for line in document.read_text(encoding="utf-8").splitlines():
        columns = line.split("\t")
        if not columns[0].isdigit():
            continue
        token = int(columns[0]) - 1
        sentence += token == 0
        entities = misc.attributes(columns[-1]).get("Entity")
        for bracket in misc.brackets(entities, misc.ENTITY_FIELDS) if entities else ():
            if bracket.opens:
                opened[bracket.entity].append((sentence, token))
            if bracket.closes and opened[bracket.entity]:
                opened_in, start = opened[bracket.entity].pop()
                if opened_in == sentence:
                    chains[bracket.entity].append(Place(sentence, start, token + 1))
    return [sorted(chain) for chain in chains.values()]


def _head(sentences: list[Sentence], mention: Place) -> int:
    parse = sentences[mention.sentence].parse
    assert parse is not None
    return min(range(mention.start, mention.end), key=parse.depths.__getitem__)


def _is_clause(sentences: list[Sentence], mention: Place) -> bool:
    tree, head = Tree(sentences[mention.sentence]), _head(sentences, mention)
    copular = any(mention.start <= child < mention.end for child in tree.having(head, "auxiliary"))
    return tree.is_predicate(head) and (tree.parse.pos[head] in ("VERB", "AUX") or copular)
