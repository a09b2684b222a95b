"""Score the Pipeline linker, and whole documents as simulated players link them, on gold mentions."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

import typer

from benchmarks import reporting
from benchmarks.harness.linkers import NOISY, PERFECT, Document, Player
from linking import gold, merging
from linking.answers import Answer, Mention, chains_of, from_chains
from spans import chains
from tileattack.cli.terminal import AsJson


def main(
    data: Annotated[Path, typer.Argument(help="English documents with chains and trees, such as GUM's.")],
    seeds: Annotated[int, typer.Option(min=1, help="How many noisy crowds to average.")] = 3,
    as_json: AsJson = False,
) -> None:
    read = list(gold.read(data))
    english, other = ([Document(*each, language) for each in read] for language in ("en", "xx"))
    linkers = {
        "same_head": _conll(english, list(map(_same_head, english))),
        "string_matches": _conll(other, list(map(_guessed, other))),
        "linker": _conll(english, list(map(_guessed, english))),
    }
    crowds: dict[str, Callable[[int], float]] = {
        "one_perfect": lambda seed: _crowd(english, PERFECT, 1, seed),
        "three_perfect": lambda seed: _crowd(english, PERFECT, 3, seed),
        "perfect_without_find": lambda seed: _crowd(english, replace(PERFECT, searches=0), 3, seed),
        "perfect_with_string_matches": lambda seed: _crowd(other, PERFECT, 3, seed),
        **{f"noisy_{n}": _noisy(english, n) for n in (1, 2, 3, 5)},
    }
    players = {
        name: fmean(map(score, range(seeds if "noisy" in name else 1))) for name, score in crowds.items()
    }
    reporting.show(["Linker", "CoNLL"], linkers.items())
    reporting.show(["Simulated players", "CoNLL"], players.items())
    sizes = {
        "mentions": median(len(each) for document in english for each in document.passages),
        "questions": median(len(each) for document in english for each in document.asked),
    }
    reporting.show(["In the median passage", "Count"], sizes.items())
    reporting.finish({"linkers": linkers, "simulated_players": players, "median_passage": sizes}, as_json)


def _noisy(documents: Sequence[Document], size: int) -> Callable[[int], float]:
    return lambda seed: _crowd(documents, NOISY, size, seed)


def _guessed(document: Document) -> Answer:
    return {mention: guess.reply for mention, guess in document.guesses.items()}


def _same_head(document: Document) -> Answer:
    """Mentions with the same head word are one chain. The heads come from the file's own trees."""
    by_head: dict[str, list[Mention]] = {}
    for mention in document.gold:
        index, (start, end, _) = document.text.locate(mention)
        sentence = document.text.sentences[index]
        heads = sentence.parse.heads if sentence.parse else []
        head = next((at for at in range(start, end) if heads and not start <= heads[at] < end), end - 1)
        by_head.setdefault(sentence.tokens[head].casefold(), []).append(mention)
    return from_chains(by_head.values())


def _crowd(documents: Sequence[Document], player: Player, size: int, seed: int) -> float:
    chance, votes = random.Random(seed), []
    for document in documents:
        plays = [player.play(document, chance) for _ in range(size)]
        names = [f"player {number}" for number in range(size)]
        votes.append(
            [merging.Votes(dict(zip(names, each, strict=True))) for each in zip(*plays, strict=True)]
        )
    merged = merging.merge(votes).documents
    return _conll(documents, [{m: to for each in scored for m, (to, _) in each.items()} for scored in merged])


def _conll(documents: Sequence[Document], found: Sequence[Answer]) -> float:
    pairs = zip(documents, found, strict=True)
    return chains.score(
        (chains_of(answer, each.gold), chains_of(each.gold, each.gold)) for each, answer in pairs
    ).conll


if __name__ == "__main__":
    reporting.run(main)
