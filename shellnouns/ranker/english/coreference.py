"""Extract training cases from a CoNLL-U treebank's coreference."""

from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

from shellnouns.ranker.cases import Case, Place
from shellnouns.ranker.tree import Tree
from spans import Sentence, formats
from spans.formats.conllu import misc

_SENTENCES_BEFORE = 8
_SENTENCES_AFTER = 1
# Shorter clause mentions are mostly titles and quoted words.
_SHORTEST_CLAUSE = 4


def cases_in(document: Path) -> tuple[list[Case], list[Case]]:
    """Return two lists of cases: clauses that a later phrase refers to, and all other clause mentions.

    The second list teaches only span boundaries: each case is the clause's sentence and a dummy "this".
    """
    sentences = list(formats.read(document))
    anaphoric, others = [], []
    for chain in _chains(document):
        phrases = [mention for mention in chain if not _is_clause(sentences, mention)]
        for clause, following in zip_longest(chain, chain[1:]):
            if clause in phrases:
                continue
            if following in phrases and _is_within_reach(clause, following):
                anaphoric.append(_case(sentences, clause, following))
            elif clause.end - clause.start >= _SHORTEST_CLAUSE:
                noun = _noun(sentences, phrases[0]) if phrases else "thing"
                pair = [sentences[clause.sentence], Sentence(["this"])]
                others.append(Case(pair, Place(1, 0, 1), noun, clause._replace(sentence=0)))
    return anaphoric, others


def _is_within_reach(antecedent: Place, anaphor: Place) -> bool:
    distance = anaphor.sentence - antecedent.sentence
    return distance <= _SENTENCES_BEFORE if distance else antecedent.end <= anaphor.start


def _case(sentences: list[Sentence], antecedent: Place, anaphor: Place) -> Case:
    first = max(0, anaphor.sentence - _SENTENCES_BEFORE)
    return Case(
        sentences[first : anaphor.sentence + _SENTENCES_AFTER + 1],
        anaphor._replace(sentence=anaphor.sentence - first),
        _noun(sentences, anaphor),
        antecedent._replace(sentence=antecedent.sentence - first),
    )


def _noun(sentences: list[Sentence], mention: Place) -> str:
    return sentences[mention.sentence].tokens[_head(sentences, mention)].lower()


def _chains(document: Path) -> list[list[Place]]:
    """Read the coreference chains from the file itself, because `formats.read` keeps only their mentions."""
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
