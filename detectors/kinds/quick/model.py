"""A small head that scores spans from a frozen encoder's token vectors and attention links."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from detectors.decoding import Scheme
from detectors.detector import Training, TrainingProgress
from detectors.kinds.quick import default_encoder
from detectors.kinds.quick.encoder import STEP, frozen_encoder
from detectors.neural.layers import RivalScorer
from detectors.neural.network import Network, Spans
from detectors.neural.training import Recipe, choose_max_width, fit
from spans import InputError, Sentence

RECIPE = Recipe(epochs=10, patience=10, minibatch_tokens=300, learning_rate=2e-3, weight_decay=0.05)
_FEWEST_STEPS_PER_EPOCH, _MOST_STEPS_PER_EPOCH = 10, 50
_MOST_WIDTH = 100  # Memory grows with a sentence's length times this.
_HIDDEN, _VECTOR_DROPOUT, _LINK_DROPOUT = 48, 0.7, 0.2
# Labels are scored by a linear map, which would overfit at the pace of the other layers.
_LABEL_SCALE = 0.1
# A head that has seen fewer tokens underrates new spans, so its odds are multiplied by this over its tokens.
_SMALL_CORPUS_TOKENS = 3000
_HAS_BFLOAT16 = any(torch.cpu.get_capabilities().get(each) for each in ("avx512_bf16", "amx_bf16"))


class QuickNetwork(Network[Tensor]):
    """It asks whether a span is marked at all, and then which label it has.

    So all labels share their examples of boundaries, which matters most with few sentences.
    """

    def __init__(self, settings: dict[str, Any], labels: list[str]) -> None:
        super().__init__(settings, labels)
        self.scorer = RivalScorer(settings["size"], _HIDDEN, 1, self.max_width)
        self.around = nn.Linear(settings["size"], 3 * _HIDDEN)
        self.linked = nn.Linear(4 * settings["links"], _HIDDEN)
        self.labelling = nn.Linear(settings["size"], 3 * len(labels))
        nn.init.zeros_(self.labelling.weight)

    def featurise(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        return frozen_encoder(self.settings["encoder"]).encode(sentences)

    def forward(self, minibatch: list[Tensor], spans: Spans) -> Tensor:
        """(spans, 1 + labels): the log odds of being marked, and then each label's score."""
        size, links = self.settings["size"], self.settings["links"]
        stored = torch.cat(minibatch).to(self.device)
        vectors, offsets, strengths = torch.split(stored, [size, links, links], dim=1)
        # bfloat16 about halves the time of training, but only on a CPU that has instructions for it.
        is_halved = self.training and _HAS_BFLOAT16 and self.device.type == "cpu"
        dtype = torch.bfloat16 if is_halved else torch.float32
        tokens = self._unpacked(vectors, _VECTOR_DROPOUT, dtype)
        inward = _inward_links(offsets, self._unpacked(strengths, _LINK_DROPOUT, dtype), spans)
        with torch.autocast("cpu", torch.bfloat16, enabled=is_halved):
            ends, around = self.scorer.ends(tokens).float(), self.around(tokens).float()
            linked, labelling = self.linked(inward).float(), self.labelling(tokens).float()

        inside, before, after = around.chunk(3, dim=1)
        before, after = _from_neighbours(before, after, spans)
        context = _at_ends(before, after, spans) + _mean_over(inside, spans) + linked
        opening, closing, within = labelling.chunk(3, dim=1)
        labels = _LABEL_SCALE * (_at_ends(opening, closing, spans) + 2 * _mean_over(within, spans))
        return torch.cat([self.scorer.score(ends, spans, context), labels], dim=1)

    def probabilities(self, scores: Tensor) -> Tensor:
        return (scores[:, :1] + float(self.settings["boost"])).sigmoid() * scores[:, 1:].softmax(dim=1)

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        is_marked = targets.sum(dim=1).clamp(max=1)
        marking = binary_cross_entropy_with_logits(scores[:, 0], is_marked, reduction="sum")
        return marking - (targets * scores[:, 1:].log_softmax(dim=1)).sum()

    def _unpacked(self, stored: Tensor, dropout: float, dtype: torch.dtype) -> Tensor:
        """Convert bytes to numbers. Dropout draws eight random bytes at once, which beats torch's own."""
        if not self.training:
            return stored.to(dtype) * STEP
        words = torch.empty(stored.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        noise = words.view(torch.uint8)[: stored.numel()].view(stored.shape).to(self.device)
        return (stored * (noise >= round(256 * dropout))).to(dtype) * (STEP / (1 - dropout))


def _at_ends(opening: Tensor, closing: Tensor, spans: Spans) -> Tensor:
    return opening.index_select(0, spans.first) + closing.index_select(0, spans.last)


def _mean_over(tokens: Tensor, spans: Spans) -> Tensor:
    sums = pad(tokens.cumsum(0), (0, 0, 1, 0))
    return _at_ends(-sums, sums[1:], spans) / spans.width[:, None]


def _from_neighbours(before: Tensor, after: Tensor, spans: Spans) -> tuple[Tensor, Tensor]:
    """Give each token the `before` of the token before it and the `after` of the next, or zeros if none."""
    is_inner = (spans.position > 0)[:, None]
    return before.roll(1, 0) * is_inner, (after * is_inner).roll(-1, 0)


def _inward_links(offsets: Tensor, strengths: Tensor, spans: Spans) -> Tensor:
    """(spans, 4 * links): the strength of each link of four tokens if it points into the span, or else 0.

    They are the span's first and last token, and its two neighbours.
    """
    # How far into the span a link points. Read as unsigned, a link that points away is 128 or more.
    depth_before, depth_after = _from_neighbours(offsets - 1, -offsets - 1, spans)
    before, after = _from_neighbours(strengths, strengths, spans)

    def by_span(first: Tensor, before: Tensor, last: Tensor, after: Tensor) -> Tensor:
        opening, closing = torch.cat([first, before], dim=1), torch.cat([last, after], dim=1)
        return torch.cat([opening.index_select(0, spans.first), closing.index_select(0, spans.last)], dim=1)

    depth = by_span(offsets, depth_before, -offsets, depth_after).view(torch.uint8)
    width = spans.width.to(torch.uint8)[:, None]
    return by_span(strengths, before, strengths, after) * (depth < width)


def train(training: Training) -> QuickNetwork:
    name = training.encoder or default_encoder(training.language)
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    encoder = frozen_encoder(name)
    training = _without_surplus(training)
    tokens = sum(len(sentence.tokens) for sentence in training.train)
    settings = {
        "boost": max(math.log(_SMALL_CORPUS_TOKENS / tokens), 0),
        "encoder": name,
        "fingerprint": encoder.fingerprint,
        "size": encoder.size,
        "links": encoder.links,
        "max_width": min(choose_max_width(training.train), _MOST_WIDTH),
    }
    encoded = encoder.encode(training.train, lambda: training.report(TrainingProgress(0, 1, 1)))
    # A small corpus is learned sooner. Its steps grow with the square root of its tokens.
    steps = round(math.sqrt(tokens) / 2)
    recipe = replace(RECIPE, steps_per_epoch=min(max(steps, _FEWEST_STEPS_PER_EPOCH), _MOST_STEPS_PER_EPOCH))
    return fit(lambda: QuickNetwork(settings, training.scheme.labels), training, recipe, encoded)


def _without_surplus(training: Training) -> Training:
    """Draw only as many sentences as training will read, so a large corpus costs no more time or memory."""
    wanted = (training.epochs or RECIPE.epochs) * _MOST_STEPS_PER_EPOCH * RECIPE.minibatch_tokens
    given, kept = training.train, []
    order = random.Random(training.seed).sample(range(len(given)), len(given))
    # One sentence with spans goes first, in case they are rare.
    order.insert(0, order.pop(next(at for at, index in enumerate(order) if given[index].gold)))
    for index in order:
        if wanted <= 0:
            break
        kept.append(index)
        wanted -= len(given[index].tokens)
    kept.sort()
    soft_targets = training.soft_targets and [training.soft_targets[index] for index in kept]
    return replace(training, train=[given[index] for index in kept], soft_targets=soft_targets)


def load(folder: Path, settings: dict[str, Any], scheme: Scheme) -> QuickNetwork:
    if frozen_encoder(settings["encoder"]).fingerprint != settings["fingerprint"]:
        raise InputError(
            f'the encoder "{settings["encoder"]}" has changed since {folder} was trained; train it again'
        )
    return QuickNetwork(settings, scheme.labels).restore(folder)
