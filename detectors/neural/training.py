"""One seeded training loop for every neural kind. It keeps the epoch that does best on dev."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import AveragedModel

from detectors.decoding import tune
from detectors.detector import Training, TrainingProgress
from detectors.neural.network import Network, Spans, best_device, minibatches
from spans import Sentence
from spans.span import ScoredSpans

N = TypeVar("N", bound=Network[Any])

_WARM_UP = 0.06
# An epoch repeats a small corpus up to this many steps; otherwise training would stop before it learned.
_MIN_STEPS_PER_EPOCH = 20


@dataclass(frozen=True)
class Recipe:
    epochs: int
    patience: int
    minibatch_tokens: int
    learning_rate: float
    encoder_learning_rate: float | None = None
    weight_decay: float = 0.01
    # Evaluate and keep a moving average of the weights, over about this many epochs.
    average_epochs: float = 0
    # If given, an epoch has exactly this many steps, whatever the size of the corpus.
    steps_per_epoch: int | None = None


def choose_max_width(sentences: Sequence[Sentence]) -> int:
    """Return the widest span to score: enough for 99.9% of the gold spans, and at least 16 tokens."""
    widths = sorted(span.width for sentence in sentences for span in sentence.gold or ())
    return max(16, widths[int(0.999 * len(widths))])


def fit(build: Callable[[], N], training: Training, recipe: Recipe, features: list[Any] | None = None) -> N:
    """`features` are those of the training sentences, if the caller has them already."""
    torch.manual_seed(training.seed)
    rng = random.Random(training.seed)
    network = build().to(best_device())
    features, dev_features = features or network.featurise(training.train), network.featurise(training.dev)
    lengths, dev_lengths = ([len(s.tokens) for s in part] for part in (training.train, training.dev))
    wanted = training.soft_targets or [dict.fromkeys(each.gold or (), 1.0) for each in training.train]
    sizes = network.input_lengths(features, lengths)
    epochs = [_plan_epoch(sizes, recipe, rng) for _ in range(training.epochs or recipe.epochs)]
    steps = sum(map(len, epochs))

    optimiser = _optimiser(network, recipe)
    warm_up, decay = _WARM_UP * steps, (1 - _WARM_UP) * steps
    schedule = LambdaLR(optimiser, lambda step: min((step + 1) / warm_up, 1, (steps - step) / decay))
    averaged_steps = recipe.average_epochs * len(epochs[0])
    average = _moving_average(network, averaged_steps) if averaged_steps else None
    evaluated: Any = average.module if average else network
    best_f1, best_epoch, best_weights, step = -1.0, 0, {}, 0

    for epoch, plan in enumerate(epochs, start=1):
        network.train()
        for minibatch in plan:
            spans = Spans.of([lengths[index] for index in minibatch], network.max_width, network.device)
            scores = network([features[index] for index in minibatch], spans)
            targets = _targets([wanted[index] for index in minibatch], spans, network)
            loss = network.loss(scores, targets)
            optimiser.zero_grad()
            torch.autograd.backward(loss / recipe.minibatch_tokens)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            if average:
                average.update_parameters(network)
            training.report(TrainingProgress(step := step + 1, steps, epoch))

        if not training.dev:
            continue
        _, f1 = tune(training.scheme, evaluated.predict(dev_features, dev_lengths), training.dev)
        training.report(TrainingProgress(step, steps, epoch, f1))
        if f1 > best_f1:
            best_f1, best_epoch = f1, epoch
            best_weights = {name: tensor.cpu().clone() for name, tensor in evaluated.state_dict().items()}
        if best_f1 == 100 or (best_f1 > 0 and epoch - best_epoch >= recipe.patience):
            break
    network.load_state_dict(best_weights or evaluated.state_dict())
    return network


def _plan_epoch(lengths: list[int], recipe: Recipe, rng: random.Random) -> list[list[int]]:
    """Plan one epoch: shuffled minibatches of sentence indices, each of nearly equal lengths."""
    plan: list[list[int]] = []
    while len(plan) < (recipe.steps_per_epoch or _MIN_STEPS_PER_EPOCH):
        order = sorted(range(len(lengths)), key=lambda index: lengths[index] * rng.uniform(0.96, 1.04))
        plan += minibatches(order, lengths, recipe.minibatch_tokens)
    rng.shuffle(plan)
    return plan[: recipe.steps_per_epoch]


def _optimiser(network: Network[Any], recipe: Recipe) -> torch.optim.Optimizer:
    rates: dict[float, list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            rate = recipe.encoder_learning_rate if name.startswith("encoder.") else None
            rates.setdefault(rate or recipe.learning_rate, []).append(parameter)
    groups = [{"params": parameters, "lr": rate} for rate, parameters in rates.items()]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, betas=(0.9, 0.98), fused=True)


def _moving_average(network: Network[Any], steps: float) -> AveragedModel:
    def update(average: Tensor, current: Tensor, seen: Tensor | int) -> Tensor:
        return average.lerp(current, max(1 / steps, 9 / (10 + int(seen))))

    return AveragedModel(network, avg_fn=update)


def _targets(wanted: Sequence[ScoredSpans], spans: Spans, network: Network[Any]) -> Tensor:
    targets = torch.zeros(len(spans.first), len(network.labels))
    offsets, base = spans.offset.tolist(), 0
    for probabilities, length in zip(wanted, spans.lengths, strict=True):
        for span, probability in probabilities.items():
            if span.width <= network.max_width:
                row = offsets[base + span.start] + span.width - 1
                targets[row, network.labels.index(span.label)] = probability
        base += length
    return targets.to(network.device)
