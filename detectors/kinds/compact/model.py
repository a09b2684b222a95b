"""A small span scorer over a spaCy pipeline's token vectors, tags and tree.

Words are hashed into a fixed table, so a saved model holds no training text.
"""

from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import torch
from torch import Tensor, nn

from detectors.decoding import Scheme
from detectors.detector import Training
from detectors.neural.layers import BiLSTM, RivalScorer
from detectors.neural.network import Network, Spans
from detectors.neural.training import Recipe, choose_max_width, fit
from spans import InputError, Parse, Sentence, language
from spans.parse import ROOT

RECIPE = Recipe(
    epochs=10, patience=4, minibatch_tokens=400, learning_rate=4e-3, weight_decay=0.1, average_epochs=2
)

_BUCKETS, _TOKEN_SIZE, _HIDDEN, _SPAN_SIZE = 8192, 80, 80, 48
_MAX_EXITS = 4


class Analysed(NamedTuple):
    vectors: Tensor  # (tokens, the pipeline's width)
    hashes: Tensor  # (tokens, features)
    tree: Tensor  # (tokens, 4): the offsets to the parent and to the subtree's two edges, and the depth


class CompactNetwork(Network[Analysed]):
    def __init__(self, settings: dict[str, Any], labels: list[str]) -> None:
        super().__init__(settings, labels)
        self.hashed = nn.EmbeddingBag(_BUCKETS, _TOKEN_SIZE, mode="sum")
        nn.init.normal_(self.hashed.weight, std=0.02)
        self.vectors = nn.Sequential(nn.Dropout(0.15), nn.Linear(settings["vector_size"], _TOKEN_SIZE))
        self.parent = nn.Linear(_TOKEN_SIZE, _TOKEN_SIZE)
        self.context = nn.ModuleList([BiLSTM(_TOKEN_SIZE, _HIDDEN), BiLSTM(2 * _HIDDEN, _HIDDEN)])
        self.dropout = nn.Dropout(0.3)
        self.head = nn.Linear(2 * _HIDDEN, _SPAN_SIZE)
        self.fit_to_tree = nn.Embedding(_MAX_EXITS * 4 * 4, _SPAN_SIZE)
        nn.init.normal_(self.fit_to_tree.weight, std=0.1)
        self.scorer = RivalScorer(2 * _HIDDEN, _SPAN_SIZE, len(labels), self.max_width)

    def featurise(self, sentences: Sequence[Sentence]) -> list[Analysed]:
        features = []
        analyses = language.analyse(sentences, self.settings["pipeline"])
        for sentence, (parse, vectors) in zip(sentences, analyses, strict=True):
            sentence.parse = sentence.parse or parse
            hashes, tree = torch.tensor(_hashes(sentence.tokens, parse)), torch.tensor(_tree(parse))
            features.append(Analysed(torch.from_numpy(vectors), hashes, tree))
        return features

    def forward(self, minibatch: list[Analysed], spans: Spans) -> Tensor:
        vectors, hashes, tree = (torch.cat(column).to(self.device) for column in zip(*minibatch, strict=True))
        here = torch.arange(len(tree), device=self.device)
        parent, left, right = (here + tree[:, column] for column in range(3))
        kept = (torch.rand(hashes.shape, device=self.device) > 0.25) / 0.75 if self.training else None
        tokens = self.vectors(vectors) + self.hashed(hashes, per_sample_weights=kept)
        tokens = tokens + self.parent(tokens.relu()).index_select(0, parent)
        for layer in self.context:
            tokens = layer(self.dropout(tokens), spans)
        tokens = self.dropout(tokens)

        head, exits = _heads_and_exits(parent, tree[:, 3], spans)
        # Whether the span overshoots, meets or falls short of each edge of its head's subtree.
        short_left = (spans.first - left[head]).clamp(-1, 2) + 1
        short_right = (right[head] - spans.last).clamp(-1, 2) + 1
        shape = ((exits.clamp(max=_MAX_EXITS) - 1) * 4 + short_left) * 4 + short_right
        from_tree = self.head(tokens).index_select(0, head) + self.fit_to_tree(shape)
        scores: Tensor = self.scorer(tokens, spans, from_tree)
        return scores


def train(training: Training) -> CompactNetwork:
    pipeline = language.installed_model(training.language)
    if pipeline is None:
        raise InputError(f"the kind compact needs a parser, but {language.how_to_install(training.language)}")
    vectors = language.analyse(training.train[:1], pipeline)[0].vectors
    if not vectors.size:
        raise InputError(f"the kind compact needs token vectors, which {pipeline} does not give")
    settings = {
        "max_width": choose_max_width(training.train),
        "pipeline": pipeline,
        "pipeline_version": version(pipeline),
        "vector_size": vectors.shape[1],
    }
    return fit(lambda: CompactNetwork(settings, training.scheme.labels), training, RECIPE)


def load(folder: Path, settings: dict[str, Any], scheme: Scheme) -> CompactNetwork:
    pipeline, wanted = settings["pipeline"], settings["pipeline_version"]
    try:
        installed = version(pipeline)
    except PackageNotFoundError:
        installed = None
    # Another version's vectors would have the right shape, but silently give wrong scores.
    if installed != wanted:
        raise InputError(
            f"this detector reads the vectors of {pipeline} {wanted}; "
            f"get that with: python -m spacy download {pipeline}-{wanted} --direct"
        )
    return CompactNetwork(settings, scheme.labels).restore(folder)


def _heads_and_exits(parent: Tensor, depth: Tensor, spans: Spans) -> tuple[Tensor, Tensor]:
    """Return each span's highest token, and its number of exits: tokens whose parent is outside the span."""
    tokens, reach = len(parent), spans.last - spans.first
    here = torch.arange(tokens, device=parent.device)
    steps = torch.arange(int(reach.max()) + 1, device=parent.device)
    band = (here[:, None] + steps).clamp(max=tokens - 1)  # (tokens, widths): each span's last token
    head = (depth * tokens + here)[band].cummin(dim=1).values % tokens

    length = (parent - here).abs()
    fits = (length > 0) & (length < len(steps))
    arcs = torch.zeros_like(band).index_put_(
        (torch.maximum(parent, here)[fits], length[fits]), torch.ones_like(length[fits]), accumulate=True
    )
    inside = arcs.cumsum(dim=1)[band, steps].cumsum(dim=1)
    return head[spans.first, reach], reach + 1 - inside[spans.first, reach]


def _tree(parse: Parse) -> list[tuple[int, int, int, int]]:
    return [
        (0 if head == ROOT else head - token, left - token, right - token, parse.depths[token])
        for token, (head, (left, right)) in enumerate(zip(parse.heads, parse.edges, strict=True))
    ]


def _hashes(tokens: list[str], parse: Parse) -> list[tuple[int, ...]]:
    rows = zip(tokens, parse.tags, parse.deps, parse.heads, strict=True)
    return [
        _word_hashes(word) + _syntax_hashes(tag, dep, "" if head == ROOT else parse.pos[head], head < token)
        for token, (word, tag, dep, head) in enumerate(rows)
    ]


@lru_cache(maxsize=1 << 16)
def _word_hashes(word: str) -> tuple[int, ...]:
    lower = word.lower()
    shape = ("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word[:4])
    return _buckets(f"word {lower}", f"suffix {lower[-3:]}", "shape " + "".join(shape))


@lru_cache(maxsize=1 << 16)
def _syntax_hashes(tag: str, dep: str, head_pos: str, follows_head: bool) -> tuple[int, ...]:
    return _buckets(f"tag {tag}", f"dep {dep}", f"both {tag} {dep}", f"arc {dep} {head_pos} {follows_head}")


def _buckets(*features: str) -> tuple[int, ...]:
    return tuple(crc32(feature.encode()) % _BUCKETS for feature in features)
