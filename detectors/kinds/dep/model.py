"""The DEP pipeline of Madge et al. (2019), section 3.1, with its patterns mined from gold.

A head pattern is a part of speech and a relation, refined by a little context. The paper gives each head its
maximal subtree. Here the gold also teaches which children a mention leaves out, and whether a whole
coordination is a mention. A span's score is the fraction of its pattern's spans that were gold in training.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from detectors import paper_scheme
from detectors.decoding import FLOOR, Scheme
from detectors.detector import Training
from spans import InputError, Parse, Sentence, Span, language
from spans.parse import ROOT
from spans.span import ScoredSpans

# A pattern's rate is smoothed towards that of its next coarser form, with this many pseudo-counts.
_SHRINKAGE = 4


@dataclass
class Rates:
    """How often each pattern was correct. A pattern is a list of features; back-off drops the last first."""

    counts: dict[str, str] = field(default_factory=dict)  # "NOUN nsubj" to "correct/seen"

    @classmethod
    def count(cls, cases: list[tuple[list[str], bool]]) -> "Rates":
        seen, correct = Counter[str](), Counter[str]()
        for features, is_correct in cases:
            for key in _backoff_keys(features):
                seen[key] += 1
                correct[key] += is_correct
        return cls({key: f"{correct[key]}/{seen[key]}" for key in sorted(seen) if seen[key] > 1})

    def rate(self, features: list[str], unseen: float) -> float:
        rate = unseen
        for key in _backoff_keys(features):
            if key not in self.counts:
                break
            correct, seen = map(int, self.counts[key].split("/"))
            rate = (correct + _SHRINKAGE * rate) / (seen + _SHRINKAGE)
        return rate


@dataclass
class Patterns:
    """Predicts which children a mention includes, which tokens head a mention, and the mention's label."""

    children: Rates
    heads: Rates = field(default_factory=Rates)
    labels: dict[str, str] = field(default_factory=dict)

    def proposals(self, tokens: Sequence[str], parse: Parse) -> Iterator[tuple[Span, list[str]]]:
        """Yield the phrase that each token heads and any coordination that it begins, with features."""
        for head in range(len(tokens)):
            phrase = self._phrase(parse, head)
            conjuncts = paper_scheme.later_conjuncts(parse, head)
            own = [head, *(token for token in phrase if token < min(conjuncts, default=len(tokens)))]
            span = paper_scheme.extent(tokens, parse, head, own)
            yield span, _head_features(parse, head, span, "phrase")
            if conjuncts:
                whole = phrase + [token for conjunct in conjuncts for token in self._phrase(parse, conjunct)]
                span = paper_scheme.extent(tokens, parse, head, whole)
                yield span, _head_features(parse, head, span, "coordination")

    def _phrase(self, parse: Parse, head: int) -> list[int]:
        tokens = [head]
        for child in parse.children[head]:
            if parse.relation(child) not in paper_scheme.COORDINATION_RELATIONS and (
                self.children.rate(_child_features(parse, child), unseen=0.6) >= 0.5
            ):
                tokens += parse.subtree(child)
        return tokens


@dataclass
class DepModel:
    language: str
    default_label: str
    patterns: dict[str, Patterns]  # By the set of dependency labels.

    def candidates(self, sentences: Sequence[Sentence]) -> list[ScoredSpans]:
        found = []
        for sentence, parse in zip(sentences, self._parses(sentences), strict=True):
            patterns = self.patterns[_label_set(parse)]
            spans: ScoredSpans = {}
            for span, features in patterns.proposals(sentence.tokens, parse):
                labels = (patterns.labels.get(key) for key in reversed(_backoff_keys(features)))
                labelled = span._replace(label=next(filter(None, labels), self.default_label))
                if (score := patterns.heads.rate(features, unseen=0.1)) >= max(FLOOR, spans.get(labelled, 0)):
                    spans[labelled] = score
            found.append(spans)
        return found

    def save(self, folder: Path) -> dict[str, Any]:
        return asdict(self)

    def _parses(self, sentences: Sequence[Sentence]) -> list[Parse]:
        """Use each sentence's own parse if the model knows its label set, and otherwise parse with spaCy."""
        usable = [s.parse if s.parse and _label_set(s.parse) in self.patterns else None for s in sentences]
        unparsed = [sentence for sentence, parse in zip(sentences, usable, strict=True) if not parse]
        fresh = iter(_parse(unparsed, self.language))
        parses = [parse or next(fresh) for parse in usable]
        if any(_label_set(parse) not in self.patterns for parse in parses):
            raise InputError(
                f"this detector knows only {' and '.join(self.patterns)} labels, which the installed "
                "parser does not give; pass a file with a parse of that kind"
            )
        return parses


def train(training: Training) -> DepModel:
    _parse([sentence for sentence in training.train if sentence.parse is None], training.language)
    trees: dict[str, list[tuple[Sentence, Parse]]] = defaultdict(list)
    for sentence in training.train:
        assert sentence.parse is not None
        trees[_label_set(sentence.parse)].append((sentence, sentence.parse))
    labels = Counter(span.label for sentence in training.train for span in sentence.gold or ())
    patterns = {label_set: _mine(parsed) for label_set, parsed in trees.items()}
    return DepModel(training.language, labels.most_common(1)[0][0], patterns)


def load(folder: Path, saved: dict[str, Any], scheme: Scheme) -> DepModel:
    patterns = {
        name: Patterns(Rates(**mined["children"]), Rates(**mined["heads"]), mined["labels"])
        for name, mined in saved["patterns"].items()
    }
    return DepModel(saved["language"], saved["default_label"], patterns)


def _mine(trees: list[tuple[Sentence, Parse]]) -> Patterns:
    children = []
    for sentence, parse in trees:
        for span in sentence.gold or ():
            head = min(range(span.start, span.end), key=parse.depths.__getitem__)
            for child in parse.children[head]:
                children.append((_child_features(parse, child), span.start <= child < span.end))
    patterns = Patterns(Rates.count(children))

    heads, labels = [], defaultdict[str, Counter[str]](Counter)
    for sentence, parse in trees:
        gold = {span.unlabelled(): span.label for span in sentence.gold or ()}
        for span, features in patterns.proposals(sentence.tokens, parse):
            heads.append((features, span in gold))
            if gold.get(span):
                for key in _backoff_keys(features):
                    labels[key][gold[span]] += 1
    patterns.heads = Rates.count(heads)
    patterns.labels = {key: seen.most_common(1)[0][0] for key, seen in labels.items() if seen.total() > 2}
    return patterns


def _head_features(parse: Parse, head: int, span: Span, extent: str) -> list[str]:
    first = parse.first_conjunct(head)
    parent = parse.heads[first]
    size = "word" if span.width == 1 else "short" if span.width <= 8 else "long"
    relation = parse.deps[first] + ("+conj" if first != head else "")
    parent_pos = "-" if parent == ROOT else parse.pos[parent]
    features = [f"{extent} {parse.pos[head]}", relation, _tag(parse, head), size, parent_pos]
    if paper_scheme.is_wh_word(parse, head):
        # It comes last, so a saved detector without this feature backs off to the patterns that it has.
        features.append("relative" if paper_scheme.is_relative(parse, head) else "question")
    return features


def _child_features(parse: Parse, child: int) -> list[str]:
    head = parse.heads[child]
    side = "before" if child < head else "after"
    role = "predicate" if paper_scheme.is_predicate(parse, head) else "argument"
    between = range(min(child, head), max(child, head))
    siblings_between = {parse.relation(token) for token in parse.children[head] if token in between}
    separation = "parted" if siblings_between & {"punct", "case", "cop"} else "joined"
    return [f"{parse.deps[child]} {side}", role, separation, _tag(parse, child), parse.pos[head]]


def _tag(parse: Parse, token: int) -> str:
    return parse.tags[token] if parse.tags else parse.pos[token]


def _backoff_keys(features: list[str]) -> list[str]:
    return [" ".join(features[:count]) for count in range(1, len(features) + 1)]


def _label_set(parse: Parse) -> str:
    """Name the parse's set of dependency labels. Of spaCy's models, only English and German are not UD."""
    if parse.parser.startswith("de_core"):
        return "spacy-de"
    if parse.parser.startswith("en_core") or not {"pobj", "dobj", "prep", "attr"}.isdisjoint(parse.deps):
        return "spacy-en"
    return "universal"


def _parse(sentences: list[Sentence], code: str) -> list[Parse]:
    if not sentences:
        return []
    model = language.installed_model(code)
    if model is None:
        raise InputError(f"the kind dep needs a parse, but {language.how_to_install(code)}")
    parses = [analysis.parse for analysis in language.analyse(sentences, model)]
    for sentence, parse in zip(sentences, parses, strict=True):
        sentence.parse = sentence.parse or parse
    return parses
