"""The NN pipeline of Madge et al. (2019), section 3.2. It needs no parser and no pretrained vectors.

Characters and words go through BiLSTMs. A span is its first and last token, an attention-weighted sum of its
tokens, and its width; a feed-forward network scores it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from detectors.decoding import Scheme
from detectors.detector import Training
from detectors.neural.layers import BiLSTM, output_layer
from detectors.neural.network import Network, Spans
from detectors.neural.training import Recipe, fit
from spans import Sentence

MAX_WIDTH = 30
RECIPE = Recipe(
    epochs=16, patience=5, minibatch_tokens=400, learning_rate=3e-3, weight_decay=0.05, average_epochs=2
)

_UNKNOWN = 0
_LETTERS_READ = 12
_CHARACTER_SIZE, _SPELLING_SIZE, _WORD_SIZE, _HIDDEN, _SPAN_SIZE = 32, 48, 100, 128, 128


class Words(NamedTuple):
    ids: Tensor  # (tokens,)
    # Each word's reversed prefix and its suffix, so that both character LSTMs finish at an edge of the word.
    letters: Tensor  # (tokens, 2, letters read)


class BiLSTMNetwork(Network[Words]):
    def __init__(self, settings: dict[str, Any], labels: list[str]) -> None:
        super().__init__(settings, labels)
        self._word_ids = {word: code for code, word in enumerate(settings["words"], start=1)}
        self._character_ids = {char: code for code, char in enumerate(settings["characters"], start=2)}
        self.characters = nn.Embedding(len(self._character_ids) + 2, _CHARACTER_SIZE)
        self.spelling = nn.ModuleList(
            nn.LSTM(_CHARACTER_SIZE, _SPELLING_SIZE, batch_first=True) for _ in range(2)
        )
        self.words = nn.Embedding(len(self._word_ids) + 1, _WORD_SIZE)
        nn.init.normal_(self.words.weight, std=0.1)
        self.context = nn.ModuleList(
            [BiLSTM(_WORD_SIZE + 2 * _SPELLING_SIZE, _HIDDEN), BiLSTM(2 * _HIDDEN, _HIDDEN)]
        )
        self.dropout = nn.Dropout(0.35)
        self.attention = nn.Linear(2 * _HIDDEN, 1)
        # The first layer over [start, end, attention, width], applied to each token once, not to each span.
        self.parts = nn.Linear(2 * _HIDDEN, 3 * _SPAN_SIZE)
        self.widths = nn.Embedding(self.max_width + 1, _SPAN_SIZE)
        nn.init.normal_(self.widths.weight, std=0.1)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(_SPAN_SIZE, _SPAN_SIZE), nn.ReLU(), output_layer(_SPAN_SIZE, len(labels))
        )

    def featurise(self, sentences: Sequence[Sentence]) -> list[Words]:
        features = []
        for sentence in sentences:
            ids = [self._word_ids.get(_normalise(token), _UNKNOWN) for token in sentence.tokens]
            letters = [[self._letters(token[::-1]), self._letters(token)] for token in sentence.tokens]
            features.append(Words(torch.tensor(ids), torch.tensor(letters)))
        return features

    def forward(self, minibatch: list[Words], spans: Spans) -> Tensor:
        ids, letters = (torch.cat(column).to(self.device) for column in zip(*minibatch, strict=True))
        if self.training:
            ids = ids.masked_fill(torch.rand(len(ids), device=self.device) < 0.2, _UNKNOWN)
        spelling = [
            lstm(self.characters(letters[:, side]))[0][:, -1] for side, lstm in enumerate(self.spelling)
        ]
        tokens = torch.cat([self.words(ids), *spelling], dim=1)
        for layer in self.context:
            tokens = layer(self.dropout(tokens), spans)
        tokens = self.dropout(tokens)

        start, end, value = self.parts(tokens).chunk(3, dim=1)
        # The weights are bounded, so that differences of their running sums stay precise.
        weight = (3 * self.attention(tokens).tanh()).exp()
        weighted = torch.cat([weight, weight * value], dim=1)
        up_to = spans.flat(spans.padded(weighted).cumsum(dim=1))
        sums = up_to.index_select(0, spans.last) - (up_to - weighted).index_select(0, spans.first)
        attended = sums[:, 1:] / sums[:, :1]
        ends = start.index_select(0, spans.first) + end.index_select(0, spans.last)
        scores: Tensor = self.score(ends + attended + self.widths(spans.width))
        return scores

    def _letters(self, token: str) -> list[int]:
        codes = [self._character_ids.get(char, 1) for char in token[-_LETTERS_READ:]]
        return [0] * (_LETTERS_READ - len(codes)) + codes


def train(training: Training) -> BiLSTMNetwork:
    tokens = [token for sentence in training.train for token in sentence.tokens]
    settings = {
        "max_width": MAX_WIDTH,
        "words": _vocabulary(Counter(map(_normalise, tokens))),
        "characters": _vocabulary(Counter("".join(tokens))),
    }
    return fit(lambda: BiLSTMNetwork(settings, training.scheme.labels), training, RECIPE)


def load(folder: Path, settings: dict[str, Any], scheme: Scheme) -> BiLSTMNetwork:
    return BiLSTMNetwork(settings, scheme.labels).restore(folder)


def _normalise(token: str) -> str:
    return re.sub(r"\d", "0", token.lower())


def _vocabulary(counts: Counter[str]) -> list[str]:
    """Build a vocabulary. Items seen once are left out, so that the "unknown" embedding gets trained."""
    return sorted(item for item, count in counts.items() if count > 1)
