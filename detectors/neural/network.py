"""A network that scores every span of a batch, and its use as a detector's model."""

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
    """Every span up to a width, by first token and then by width. Tokens are numbered through the batch."""

    lengths: list[int]
    first: Tensor  # (spans,)
    last: Tensor  # (spans,)
    sentence: Tensor  # (tokens,)
    position: Tensor  # (tokens,), within the sentence
    offset: Tensor  # (tokens,), the number of the one-token span that starts there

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
        """(tokens, size) as (sentences, longest, size)."""
        return nn.utils.rnn.pad_sequence(list(torch.split(tokens, self.lengths)), batch_first=True)

    def flat(self, padded: Tensor) -> Tensor:
        return padded[self.sentence, self.position]


class Network(nn.Module, ABC, Generic[Features]):
    """`settings` is the JSON data from which an untrained twin can be built."""

    inference_batch_tokens = 1024

    def __init__(self, settings: dict[str, Any], labels: list[str]) -> None:
        super().__init__()
        self.settings, self.labels = settings, labels
        self.max_width: int = settings["max_width"]

    @abstractmethod
    def featurise(self, sentences: Sequence[Sentence]) -> list[Features]:
        """The work that does not change between epochs."""

    @abstractmethod
    def forward(self, batch: list[Features], spans: Spans) -> Tensor:
        """Log odds, (spans, labels)."""

    @abstractmethod
    def length(self, features: Features) -> int:
        """How long the sentence is to this network. Batches are of like lengths, to save padding."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def candidates(self, sentences: Sequence[Sentence]) -> list[ScoredSpans]:
        return self.predict(self.featurise(sentences), [len(sentence.tokens) for sentence in sentences])

    def predict(self, features: list[Features], lengths: list[int]) -> list[ScoredSpans]:
        self.eval()
        found: list[ScoredSpans] = [{} for _ in features]
        with torch.inference_mode():
            for batch in self.inference_batches([self.length(each) for each in features]):
                spans = Spans.of([lengths[index] for index in batch], self.max_width, self.device)
                best, label = self([features[index] for index in batch], spans).sigmoid().max(dim=1)
                (kept,) = torch.nonzero(best >= FLOOR, as_tuple=True)
                first, widths = spans.first[kept], spans.width[kept]
                rows, starts = spans.sentence[first], spans.position[first]
                columns = [each.tolist() for each in (rows, starts, widths, label[kept], best[kept])]
                for row, start, width, code, score in zip(*columns, strict=True):
                    found[batch[row]][Span(start, start + width, self.labels[code])] = score
        return found

    def inference_batches(self, lengths: list[int]) -> Iterator[list[int]]:
        by_length = sorted(range(len(lengths)), key=lengths.__getitem__)
        return batches(by_length, lengths, self.inference_batch_tokens)

    def save(self, folder: Path) -> dict[str, Any]:
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        save_file(weights, folder / WEIGHTS)
        return self.settings

    def restore(self, folder: Path) -> Self:
        self.load_state_dict(load_file(folder / WEIGHTS))
        return self.to(best_device())


def batches(order: Sequence[int], lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Runs of `order` that hold about so many tokens."""
    batch: list[int] = []
    size = 0
    for index in order:
        if batch and size + lengths[index] > tokens:
            yield batch
            batch, size = [], 0
        batch.append(index)
        size += lengths[index]
    if batch:
        yield batch
