"""The base class of the neural kinds: a network that scores every span in a minibatch of sentences."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from detectors.decoding import FLOOR
from spans import Sentence, Span
from spans.span import ScoredSpans

Features = TypeVar("Features")

WEIGHTS = "model.safetensors"


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@dataclass(frozen=True)
class Spans:
    """All spans up to a maximum width, ordered by start, then width. Tokens are indexed per minibatch."""

    lengths: list[int]
    first: Tensor  # (spans,)
    last: Tensor  # (spans,)
    sentence: Tensor  # (tokens,)
    position: Tensor  # (tokens,), within the sentence
    offset: Tensor  # (tokens,), the index of the one-token span that starts there

    @classmethod
    def of(cls, lengths: list[int], max_width: int, device: torch.device) -> "Spans":
        sizes = torch.tensor(lengths, device=device)
        sentence = torch.repeat_interleave(sizes)
        position = torch.arange(len(sentence), device=device) - (sizes.cumsum(0) - sizes)[sentence]
        starting = (sizes[sentence] - position).clamp(max=max_width)
        first, offset = torch.repeat_interleave(starting), starting.cumsum(0) - starting
        last = first + torch.arange(len(first), device=device) - offset[first]
        return cls(lengths, first, last, sentence, position, offset)

    @property
    def width(self) -> Tensor:
        return self.last - self.first + 1

    def padded(self, tokens: Tensor) -> Tensor:
        """Reshape (tokens, size) to (sentences, longest, size). `flat` is the inverse."""
        return nn.utils.rnn.pad_sequence(list(torch.split(tokens, self.lengths)), batch_first=True)

    def flat(self, padded: Tensor) -> Tensor:
        return padded[self.sentence, self.position]


class Network(nn.Module, ABC, Generic[Features]):
    """`settings` is the JSON data that rebuilds the layers. Saved weights use the layers' attribute names."""

    inference_minibatch_tokens = 1024

    def __init__(self, settings: dict[str, Any], labels: list[str]) -> None:
        super().__init__()
        self.settings, self.labels = settings, labels
        self.max_width: int = settings["max_width"]

    @abstractmethod
    def featurise(self, sentences: Sequence[Sentence]) -> list[Features]:
        """Convert sentences to the network's inputs. Training does this once, not in every epoch."""

    @abstractmethod
    def forward(self, minibatch: list[Features], spans: Spans) -> Tensor:
        """Return the spans' scores: by default log odds, of shape (spans, labels)."""

    def probabilities(self, scores: Tensor) -> Tensor:
        """Convert the scores to (spans, labels)."""
        return scores.sigmoid()

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        """The total over the spans. `targets` are probabilities, (spans, labels)."""
        return nn.functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")

    def input_lengths(self, features: list[Features], token_counts: list[int]) -> list[int]:
        """Return each sentence's length as input. Minibatches group similar lengths, to reduce padding."""
        return token_counts

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def candidates(self, sentences: Sequence[Sentence]) -> list[ScoredSpans]:
        return self.predict(self.featurise(sentences), [len(sentence.tokens) for sentence in sentences])

    def predict(self, features: list[Features], lengths: list[int]) -> list[ScoredSpans]:
        self.eval()
        found: list[ScoredSpans] = [{} for _ in features]
        with torch.inference_mode():
            for minibatch in self.inference_batches(self.input_lengths(features, lengths)):
                spans = Spans.of([lengths[index] for index in minibatch], self.max_width, self.device)
                scores = self([features[index] for index in minibatch], spans)
                best, label = self.probabilities(scores).max(dim=1)
                (kept,) = torch.nonzero(best >= FLOOR, as_tuple=True)
                first, widths = spans.first[kept], spans.width[kept]
                rows, starts = spans.sentence[first], spans.position[first]
                columns = [each.tolist() for each in (rows, starts, widths, label[kept], best[kept])]
                for row, start, width, code, score in zip(*columns, strict=True):
                    found[minibatch[row]][Span(start, start + width, self.labels[code])] = score
        return found

    def inference_batches(self, lengths: list[int]) -> Iterator[list[int]]:
        by_length = sorted(range(len(lengths)), key=lengths.__getitem__)
        return minibatches(by_length, lengths, self.inference_minibatch_tokens)

    def save(self, folder: Path) -> dict[str, Any]:
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        save_file(weights, folder / WEIGHTS)
        return self.settings

    def restore(self, folder: Path) -> Self:
        self.load_state_dict(load_file(folder / WEIGHTS))
        return self.to(best_device())


def minibatches(order: Sequence[int], lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Split the sentence indices in `order` into minibatches of up to `tokens` tokens, or one sentence."""
    minibatch: list[int] = []
    size = 0
    for index in order:
        if minibatch and size + lengths[index] > tokens:
            yield minibatch
            minibatch, size = [], 0
        minibatch.append(index)
        size += lengths[index]
    if minibatch:
        yield minibatch
