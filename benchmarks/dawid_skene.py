"""Time categorical Dawid-Skene against crowd-kit's, on the same simulated votes and number of iterations."""

from typing import Annotated

import numpy as np
import typer

import aggregation
from aggregation.arrays import Ints
from benchmarks import reporting
from spans import InputError
from tileattack.cli.terminal import AsJson

VOTES_PER_ITEM = 5
VOTES_PER_ANNOTATOR = 2000
# With this prior, the variational update equals crowd-kit's maximum-likelihood update to first order.
LIKE_MAXIMUM_LIKELIHOOD = (0.5, 0.5)


def main(
    votes: Annotated[int, typer.Option(min=1000)] = 2_200_000,
    iterations: Annotated[int, typer.Option(min=1)] = 50,
    as_json: AsJson = False,
) -> None:
    rows = simulate(votes)
    table = reporting.peer("pandas").DataFrame(rows, columns=["task", "worker", "label"])
    model = reporting.peer("crowdkit.aggregation").DawidSkene(n_iter=iterations, tol=-np.inf)

    ours, our_seconds = reporting.cpu_seconds(
        lambda: aggregation.dawid_skene(
            rows, prior=LIKE_MAXIMUM_LIKELIHOOD, max_iterations=iterations, tolerance=0
        )
    )
    theirs, their_seconds = reporting.cpu_seconds(lambda: model.fit_predict_proba(table))
    posteriors = theirs.loc[ours.items, ours.labels].to_numpy()
    record = {
        "votes": len(rows),
        "iterations": ours.iterations,
        "cpu_seconds": our_seconds,
        "crowd_kit_cpu_seconds": their_seconds,
        "speedup": their_seconds / our_seconds,
        "same_answers": float(np.mean(posteriors.argmax(axis=1) == ours.posteriors.argmax(axis=1))),
        "largest_difference": float(np.abs(posteriors - ours.posteriors).max()),
    }
    if len(model.loss_history_) != ours.iterations or record["largest_difference"] > 0.01:
        raise InputError(f"the two fits do not agree, so their times cannot be compared: {record}")
    reporting.show(
        ["Measure", "Value"], [(k, f"{v:.3g}" if isinstance(v, float) else v) for k, v in record.items()]
    )
    reporting.finish(record, as_json)


def simulate(votes: int) -> Ints:
    """(item, annotator, label) rows, shuffled. Each annotator has an accuracy of their own."""
    rng = np.random.default_rng(0)
    items, annotators = votes // VOTES_PER_ITEM, max(2 * VOTES_PER_ITEM, votes // VOTES_PER_ANNOTATOR)
    item = np.repeat(np.arange(items), VOTES_PER_ITEM)
    steps = rng.integers(1, annotators // VOTES_PER_ITEM, size=(items, VOTES_PER_ITEM)).cumsum(axis=1)
    annotator = ((rng.integers(annotators, size=(items, 1)) + steps) % annotators).ravel()
    truth = rng.random(items) < 0.4
    is_right = rng.random(len(item)) < rng.uniform(0.55, 0.95, annotators)[annotator]
    return rng.permutation(np.column_stack([item, annotator, truth[item] == is_right]))


if __name__ == "__main__":
    reporting.run(main)
