"""One seeded training loop for every neural kind. It keeps the epoch that does best on dev."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel

from detectors.decoding import tune
from detectors.detector import Report, Training
from detectors.neural.network import Network, Spans, batches, best_device
from spans import Sentence

N = TypeVar("N", bound=Network[Any])

_WARM_UP = 0.06
# A small corpus is passed through several times an epoch, or it would stop before it had learned.
_FEWEST_STEPS_AN_EPOCH = 20


@dataclass(frozen=True)
class Recipe:
    epochs: int
    patience: int
    batch_tokens: int
    learning_rate: float
    encoder_learning_rate: float | None = None
    weight_decay: float = 0.01
    # Evaluate and keep a moving average of the weights, over about this many epochs.
    average_epochs: float = 0


def widest_worth_scoring(sentences: Sequence[Sentence]) -> int:
    """A width that holds all but one gold span in a thousand."""
    widths = sorted(span.width for sentence in sentences for span in sentence.gold or ())
    return max(16, widths[int(0.999 * len(widths))])


def fit(build: Callable[[], N], training: Training, recipe: Recipe) -> N:
    torch.manual_seed(training.seed)
    chance = random.Random(training.seed)
    network = build().to(best_device())
    features, dev_features = network.featurise(training.train), network.featurise(training.dev)
    lengths, dev_lengths = ([len(s.tokens) for s in part] for part in (training.train, training.dev))
    sizes = [network.length(each) for each in features]
    epochs = [_epoch(sizes, recipe.batch_tokens, chance) for _ in range(training.epochs or recipe.epochs)]
    steps = sum(map(len, epochs))

    optimiser = _optimiser(network, recipe)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / (_WARM_UP * steps), 1, (steps - step) / ((1 - _WARM_UP) * steps)),
    )
    average = (
        _moving_average(network, recipe.average_epochs * len(epochs[0])) if recipe.average_epochs else None
    )
    judged: Any = average.module if average else network
    best_f1, best_epoch, best_weights, step = -1.0, 0, {}, 0

    for epoch, plan in enumerate(epochs, start=1):
        network.train()
        for batch in plan:
            spans = Spans.of([lengths[index] for index in batch], network.max_width, network.device)
            log_odds = network([features[index] for index in batch], spans)
            targets = _targets([training.train[index] for index in batch], spans, network)
            loss = binary_cross_entropy_with_logits(log_odds, targets, reduction="sum") / recipe.batch_tokens
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            if average:
                average.update_parameters(network)
            training.report(Report(step := step + 1, steps, epoch))

        _, f1 = tune(training.scheme, judged.predict(dev_features, dev_lengths), training.dev)
        training.report(Report(step, steps, epoch, f1))
        if f1 > best_f1:
            best_f1, best_epoch = f1, epoch
            best_weights = {name: tensor.cpu().clone() for name, tensor in judged.state_dict().items()}
        if best_f1 == 100 or (best_f1 > 0 and epoch - best_epoch >= recipe.patience):
            break
    network.load_state_dict(best_weights)
    return network


def _epoch(lengths: list[int], batch_tokens: int, chance: random.Random) -> list[list[int]]:
    """Shuffled batches of sentences that are nearly alike in length."""
    plan: list[list[int]] = []
    while len(plan) < _FEWEST_STEPS_AN_EPOCH:
        order = sorted(range(len(lengths)), key=lambda index: lengths[index] * chance.uniform(0.96, 1.04))
        plan += batches(order, lengths, batch_tokens)
    chance.shuffle(plan)
    return plan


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


def _targets(sentences: Sequence[Sentence], spans: Spans, network: Network[Any]) -> Tensor:
    targets = torch.zeros(len(spans.first), len(network.labels))
    offsets, base = spans.offset.tolist(), 0
    for sentence in sentences:
        for span in sentence.gold or ():
            if span.width <= network.max_width:
                targets[offsets[base + span.start] + span.width - 1, network.labels.index(span.label)] = 1
        base += len(sentence.tokens)
    return targets.to(network.device)
