"""Score ways of merging a crowd's coreference chains, from one worker a passage up to all of them."""

import json
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from aggregation.chains import Linker, Passage, aggregate_chains
from benchmarks import reporting
from linking import answers, merging
from linking.linker import pair_probabilities
from linking.text import Text
from spans import Sentence, chains
from tileattack.cli.terminal import AsJson

Found = list[list[list[int]]]  # Each passage's chains.


def main(
    file: Annotated[Path, typer.Argument(help='Passages with "annotations" and "gold".')],
    seeds: Annotated[int, typer.Option(min=1, help="How many orders of the workers to average.")] = 5,
    as_json: AsJson = False,
) -> None:
    records = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    passages, gold = list(map(Passage.from_record, records)), [each["gold"] for each in records]

    def mean_score(method: Callable[[list[Passage]], Found], workers: int) -> float:
        return fmean(_conll(method(_thinned(passages, workers, seed)), gold) for seed in range(seeds))

    results = {}
    for workers in range(1, max(len(each.annotations) for each in passages) + 1):
        by_votes = [mean_score(partial(_voted, least), workers) for least in range(1, workers + 1)]
        results[workers] = {
            "majority": by_votes[workers // 2],
            "best_threshold": max(by_votes),
            "as_replies": mean_score(_as_replies, workers),
            "without_linker": mean_score(partial(_merged, None), workers),
            "model": mean_score(partial(_merged, pair_probabilities), workers),
        }
    header = [
        "Workers",
        "Majority links",
        "The best threshold",
        "As replies in a site",
        "Without the linker",
        "TileAttack",
    ]
    reporting.show(header, ([workers, *row.values()] for workers, row in results.items()))
    reporting.finish({"conll": results}, as_json)


def _thinned(passages: list[Passage], workers: int, seed: int) -> list[Passage]:
    """With the same seed, a larger draw holds the smaller one."""
    rng = random.Random(seed)
    orders = (rng.sample(sorted(each.annotations.items()), len(each.annotations)) for each in passages)
    return [
        replace(each, annotations=dict(order[:workers])) for each, order in zip(passages, orders, strict=True)
    ]


def _merged(linker: Linker | None, passages: list[Passage]) -> Found:
    return [each.chains for each in aggregate_chains(passages, linker=linker).passages]


def _as_replies(passages: list[Passage]) -> Found:
    """What a linking task would make of them, had each worker linked every mention to the one before."""
    texts = (Text(list(map(Sentence, each.sentences))) for each in passages)
    places = [
        [text.mention(at, span) for at, *span in each.mentions]
        for text, each in zip(texts, passages, strict=True)
    ]
    documents = []
    for each, mentions in zip(passages, places, strict=True):
        replies = {
            name: dict.fromkeys(mentions, answers.NEW)
            | answers.from_chains([mentions[i] for i in chain] for chain in own)
            for name, own in each.annotations.items()
        }
        documents.append([merging.Votes(replies)])
    merged = (
        {m: reply for m, (reply, _) in scored.items()} for (scored,) in merging.merge(documents).documents
    )
    return [
        [list(map(mentions.index, chain)) for chain in answers.chains_of(answer, set(mentions))]
        for answer, mentions in zip(merged, places, strict=True)
    ]


def _voted(least: int, passages: list[Passage]) -> Found:
    """The links with enough votes, closed transitively."""
    votes = (
        Counter(
            pair
            for own in each.annotations.values()
            for chain in own
            for pair in combinations(sorted(chain), 2)
        )
        for each in passages
    )
    return [chains.joined(pair for pair, count in each.items() if count >= least) for each in votes]


def _conll(found: Found, gold: Found) -> float:
    """Over the mentions that the gold has."""
    pairs = []
    for ours, theirs in zip(found, gold, strict=True):
        known = {mention for chain in theirs for mention in chain}
        pairs.append(([[mention for mention in chain if mention in known] for chain in ours], theirs))
    return chains.score(pairs).conll


if __name__ == "__main__":
    reporting.run(main)
