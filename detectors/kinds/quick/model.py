"""A small span scorer on a frozen encoder's token vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from detectors.decoding import Scheme
from detectors.detector import Training, TrainingProgress
from detectors.kinds.quick import default_encoder
from detectors.kinds.quick.encoder import STEP, frozen_encoder
from detectors.neural.layers import RivalScorer
from detectors.neural.network import Network, Spans
from detectors.neural.training import Recipe, choose_max_width, fit
from spans import InputError, Sentence

RECIPE = Recipe(
    epochs=10, patience=10, minibatch_tokens=300, learning_rate=2e-3, weight_decay=0.05, steps_per_epoch=40
)
_HIDDEN, _DROPOUT = 64, 0.7


class QuickNetwork(Network[Tensor]):
    def __init__(self, settings: dict[str, Any], labels: list[str]) -> None:
        super().__init__(settings, labels)
        self.scorer = RivalScorer(settings["size"], _HIDDEN, len(labels), self.max_width)
        self.around = nn.Linear(settings["size"], 3 * _HIDDEN)

    def featurise(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        return frozen_encoder(self.settings["encoder"]).vectors(sentences)

    def forward(self, minibatch: list[Tensor], spans: Spans) -> Tensor:
        """Beside its ends, a span is described by its mean and its two neighbours."""
        tokens = nn.functional.dropout(torch.cat(minibatch).to(self.device) * STEP, _DROPOUT, self.training)
        inside, before, after = self.around(tokens).chunk(3, dim=1)
        sums = torch.cat([inside.new_zeros(1, _HIDDEN), inside.cumsum(0)])
        mean = (sums.index_select(0, spans.last + 1) - sums.index_select(0, spans.first)) / spans.width[
            :, None
        ]
        is_inner = (spans.position > 0)[:, None]
        before, after = before.roll(1, 0) * is_inner, (after * is_inner).roll(-1, 0)
        extra = mean + before.index_select(0, spans.first) + after.index_select(0, spans.last)
        scores: Tensor = self.scorer(tokens, spans, extra)
        return scores


def train(training: Training) -> QuickNetwork:
    name = training.encoder or default_encoder(training.language)
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    encoder = frozen_encoder(name)
    settings = {
        "encoder": name,
        "fingerprint": encoder.fingerprint,
        "size": encoder.size,
        "max_width": choose_max_width(training.train),
    }
    vectors = encoder.vectors(training.train, lambda: training.report(TrainingProgress(0, 1, 1)))
    return fit(lambda: QuickNetwork(settings, training.scheme.labels), training, RECIPE, vectors)


def load(folder: Path, settings: dict[str, Any], scheme: Scheme) -> QuickNetwork:
    if frozen_encoder(settings["encoder"]).fingerprint != settings["fingerprint"]:
        raise InputError(
            f'the encoder "{settings["encoder"]}" has changed since {folder} was trained; train it again'
        )
    return QuickNetwork(settings, scheme.labels).restore(folder)
