"""Train the shipped linker on a folder of documents with coreference chains."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer

from linking import answers, gold
from linking.linker.english import ROLES, SHIPPED
from linking.linker.english.features import Case, cases

WIDTH, EPOCHS, DROPOUT, FEATURE_DROPOUT = 48, 8, 0.2, 0.3
FEWEST_DOCUMENTS = 12  # A feature in fewer is left out, so no rare word of the texts is kept.


class Document(NamedTuple):
    """Mentions are rows, and candidates are columns. The first column stands for "new"."""

    own: torch.Tensor  # (roles, mentions, features)
    pairs: torch.Tensor  # (pairs, features)
    later: torch.Tensor  # For each pair, its two mentions and its column.
    earlier: torch.Tensor
    column: torch.Tensor
    is_right: torch.Tensor  # (mentions, columns)


def train(folder: Path) -> None:
    torch.manual_seed(0)
    read = [(list(cases(text, list(answer))), answer) for text, answer in gold.read(folder)]
    counts = Counter(name for found, _ in read for name in _names(found))
    names = ["", *sorted(name for name, count in counts.items() if count >= FEWEST_DOCUMENTS)]
    rows = {name: row for row, name in enumerate(names)}
    documents = [_encoded(found, answer, rows) for found, answer in read]
    hidden = torch.nn.EmbeddingBag(len(names), WIDTH, mode="sum", padding_idx=0)
    hidden.weight.data *= 0.03
    output = torch.nn.Parameter(torch.randn(WIDTH) * 0.2)
    optimiser = torch.optim.AdamW([hidden.weight, output], lr=0.004, weight_decay=0.4)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, EPOCHS * len(documents))
    for _ in range(EPOCHS):
        for index in torch.randperm(len(documents)).tolist():
            optimiser.zero_grad()
            _loss(documents[index], hidden, output).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
    weights = hidden.weight.detach().half().numpy()
    np.savez_compressed(SHIPPED, names=names, hidden=weights, output=output.detach().numpy())
    typer.echo(
        f"{len(read)} documents, {sum(len(each) for each, _ in read):,} mentions, {len(names):,} features."
    )


def _names(found: list[Case]) -> set[str]:
    own = {role + name for case in found for name in case.features for role in ROLES}
    return own.union(*(pair for case in found for pair in case.pairs))


def _encoded(found: list[Case], answer: answers.Answer, rows: dict[str, int]) -> Document:
    first = answers.first_mentions(answer)
    entities = [first[mention] for mention in answer]
    places = [
        (at, other, column) for at, c in enumerate(found) for column, other in enumerate(c.candidates, 1)
    ]
    later, earlier, column = torch.tensor(places).T
    is_right = torch.zeros(len(found), int(column.max()) + 1, dtype=torch.bool)
    is_right[later, column] = torch.tensor([entities[at] == entities[other] for at, other, _ in places])
    is_right[:, 0] = ~is_right.any(dim=1)
    own = [[[rows.get(role + name, 0) for name in case.features] for case in found] for role in ROLES]
    pairs = [[rows.get(name, 0) for name in pair] for case in found for pair in case.pairs]
    return Document(torch.tensor(own), torch.tensor(pairs), later, earlier, column, is_right)


def _loss(document: Document, hidden: torch.nn.EmbeddingBag, output: torch.Tensor) -> torch.Tensor:
    """Minus the log probability of choosing any right antecedent."""

    def score(sums: torch.Tensor) -> torch.Tensor:
        return sums.relu() @ torch.dropout(output, DROPOUT, train=True)

    kept = document.own * (torch.rand(document.own.shape) > FEATURE_DROPOUT)
    later, earlier, alone = (hidden(each) / (1 - FEATURE_DROPOUT) for each in kept)
    scores = torch.full(document.is_right.shape, -1e9)
    scores[:, 0] = score(alone)
    scores[document.later, document.column] = score(
        hidden(document.pairs) + later[document.later] + earlier[document.earlier]
    )
    return (scores.logsumexp(1) - scores.masked_fill(~document.is_right, -1e9).logsumexp(1)).mean()


if __name__ == "__main__":
    typer.run(train)
