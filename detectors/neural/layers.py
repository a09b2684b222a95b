"""Layers that more than one kind uses."""

import torch
from torch import Tensor, nn

from detectors.neural.network import Spans

# Few spans are mentions. Starting at that base rate spares the first steps from having to learn it.
_INITIAL_LOG_ODDS = -4.0


def output_layer(size: int, labels: int) -> nn.Linear:
    layer = nn.Linear(size, labels)
    nn.init.constant_(layer.bias, _INITIAL_LOG_ODDS)
    return layer


class BiLSTM(nn.Module):
    """A bidirectional LSTM on padded sentences, which on a CPU is much faster than a packed `nn.LSTM`."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(inputs, hidden, batch_first=True)
        self.backward = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, tokens: Tensor, spans: Spans) -> Tensor:
        """Map (tokens, inputs) to (tokens, 2 * hidden)."""
        lengths = torch.tensor(spans.lengths, device=tokens.device)[spans.sentence]
        mirrored = torch.arange(len(tokens), device=tokens.device) + lengths - 1 - 2 * spans.position
        onward = spans.flat(self.onward(spans.padded(tokens))[0])
        backward = spans.flat(self.backward(spans.padded(tokens[mirrored]))[0])[mirrored]
        return torch.cat([onward, backward], dim=1)


class RivalScorer(nn.Module):
    """Scores a span from its two ends, then rescores it against its rivals: the spans that share an end.

    Most wrong long mentions share an end with the right one. So the second pass sees a max-pool over the
    spans that start on the same token, and another over those that end on the same token.
    """

    def __init__(self, inputs: int, hidden: int, labels: int, max_width: int) -> None:
        super().__init__()
        self.ends = nn.Linear(inputs, 4 * hidden)
        self.widths = nn.Embedding(max_width + 1, hidden)
        nn.init.normal_(self.widths.weight, std=0.1)
        self.pair = nn.Linear(hidden, hidden, bias=False)
        self.starting_rivals = nn.Linear(hidden, hidden, bias=False)
        self.ending_rivals = nn.Linear(hidden, hidden, bias=False)
        self.second_look = nn.Linear(hidden, hidden)
        self.output = output_layer(hidden, labels)

    def forward(self, tokens: Tensor, spans: Spans, extra: Tensor | None = None) -> Tensor:
        return self.score(self.ends(tokens), spans, extra)

    def score(self, ends: Tensor, spans: Spans, extra: Tensor | None) -> Tensor:
        """`ends` is the output of `self.ends`. `extra`, (spans, hidden), describes the spans further."""
        first, last = spans.first, spans.last
        opening, closing = ends.chunk(2, dim=1)
        start, start_key = opening.index_select(0, first).chunk(2, dim=1)
        end, end_key = closing.index_select(0, last).chunk(2, dim=1)
        hidden = start + end + self.pair(start_key * end_key) + self.widths(spans.width)
        hidden = torch.relu(hidden if extra is None else hidden + extra)  # (spans, hidden)

        def max_pool_by(token: Tensor) -> Tensor:
            index = token[:, None].expand_as(hidden)
            return hidden.new_zeros(len(ends), hidden.shape[1]).scatter_reduce(0, index, hidden, "amax")

        rivals = self.starting_rivals(max_pool_by(first)).index_select(0, first)
        rivals = rivals + self.ending_rivals(max_pool_by(last)).index_select(0, last)
        scores: Tensor = self.output(hidden + torch.relu(self.second_look(hidden) + rivals))
        return scores
