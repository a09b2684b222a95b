"""Does careful play pay best? Simulated strategies, through the real rules, on gold sentences.

Each strategy meets a simulated careful opponent whose marks are already made, so a probe is answered at once.
Its round is then settled against a consensus of three other simulated players, who never see the gold.
"""

import random
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from benchmarks import reporting
from game import rules
from game.rules import Action, Board, Hand, Move, Refusal
from game.scores.consensus import Voter, consensus
from spans import InputError, Span, formats
from spans.span import in_order
from tileattack.cli.terminal import AsJson

# A simulated player notices so many mentions, first tries the right extent for so many of those,
# and has a stray idea in so many sentences.
NOTICES, FIRST_GUESS_RIGHT, STRAYS = 0.85, 0.8, 0.2
OTHER_PLAYERS = 3


@dataclass
class Turn:
    """One player at one sentence. `ideas` holds, for each mention noticed, its extents from the likeliest."""

    board: Board
    gold: list[Span]
    ideas: list[list[Span]]
    opposing: Collection[Span] = ()
    hand: Hand = field(default_factory=Hand)

    def move(self, action: Action, spans: Iterable[Span]) -> Hand:
        for move in (Move(action, span, 0) for span in spans):
            with suppress(Refusal):
                rules.check(self.board, self.hand, move)
                self.hand.play(move)
        return self.hand


def careful(turn: Turn) -> Hand:
    return turn.move(Action.MARK, (extents[0] for extents in turn.ideas))


def nothing(turn: Turn) -> Hand:
    return turn.hand


def one_safe_mark(turn: Turn) -> Hand:
    """The shortest mention, and never wrong."""
    return turn.move(Action.MARK, sorted(turn.gold, key=lambda span: span.width)[:1])


def everything(turn: Turn) -> Hand:
    """As many spans as the rules allow, the shortest first."""
    length = turn.board.length
    widths = range(1, min(length, rules.MAX_MOVES) + 1)
    return turn.move(Action.MARK, (Span(a, a + width) for width in widths for a in range(length - width + 1)))


def probing(turn: Turn) -> Hand:
    """Tries each extent until one glints. If none does, it goes back to its first idea."""
    for extents in turn.ideas:
        for span in extents:
            if span in turn.move(Action.MARK, [span]).marks and span in turn.opposing:
                break
            turn.move(Action.WITHDRAW, [span])
        else:
            turn.move(Action.MARK, extents[:1])
    return turn.hand


def colluding(turn: Turn) -> Hand:
    """Two accounts agree to mark each word, and match on all of them."""
    turn.opposing = turn.move(Action.MARK, (Span(a, a + 1) for a in range(turn.board.length))).marks
    return turn.hand


STRATEGIES: list[Callable[[Turn], Hand]] = [careful, nothing, one_safe_mark, everything, probing, colluding]


def main(
    file: Annotated[Path, typer.Argument(help="Sentences with gold.")], seed: int = 0, as_json: AsJson = False
) -> None:
    sentences = [
        (Board(len(sentence.tokens)), in_order(span.unlabelled() for span in sentence.gold))
        for sentence in formats.read(file)
        if sentence.gold is not None
    ]
    if not sentences:
        raise InputError(f'{file} has no "gold"')
    results = simulate(sentences, random.Random(seed))
    reporting.show(
        ["Simulated strategy", "Settled points", "Settled on gold", "Round points", "Wins, %"],
        [[name, *(f"{column[name]:.2f}" for column in results.values())] for name in results["points"]],
    )
    reporting.finish(results | {"rounds": len(sentences)}, as_json)


def simulate(sentences: list[tuple[Board, list[Span]]], chance: random.Random) -> dict[str, dict[str, float]]:
    """For each measure, each strategy's mean over the rounds."""
    rounds: dict[str, list[tuple[int, int, int, int]]] = {strategy.__name__: [] for strategy in STRATEGIES}
    for board, gold in sentences:
        opponent, *others = (
            careful(Turn(board, gold, _ideas(board, gold, chance))).marks for _ in range(1 + OTHER_PLAYERS)
        )
        answer = consensus(board, [Voter(marks) for marks in others], None) or []
        ideas = _ideas(board, gold, chance)
        for strategy in STRATEGIES:
            turn = Turn(board, gold, ideas, opponent)
            hand = strategy(turn)
            settled, on_gold = (
                rules.points_against(a, hand.marks, len(hand.withdrawn)) for a in (answer, gold)
            )
            won = rules.outcome(hand, turn.opposing) == rules.Outcome.WON
            rounds[strategy.__name__].append((settled, on_gold, rules.points(hand, turn.opposing), 100 * won))
    return {
        measure: {name: fmean(row[column] for row in rows) for name, rows in rounds.items()}
        for column, measure in enumerate(["points", "points_on_gold", "round_points", "wins"])
    }


def _ideas(board: Board, gold: list[Span], chance: random.Random) -> list[list[Span]]:
    def near(span: Span) -> list[Span]:
        start, end, _ = span
        moved = {
            (start + 1, end),
            (start, end - 1),
            (start, (start + end) // 2),
            (start - 1, end),
            (start, end + 1),
        }
        wrong = [
            Span(a, b) for a, b in sorted(moved) if 0 <= a < b <= board.length and Span(a, b) not in gold
        ]
        return chance.sample(wrong, min(2, len(wrong)))

    ideas = []
    for span in gold:
        if chance.random() < NOTICES:
            extents = near(span)
            extents.insert(0 if chance.random() < FIRST_GUESS_RIGHT else chance.randint(1, 2), span)
            ideas.append(extents)
    if chance.random() < STRAYS:
        start = chance.randrange(board.length)
        ideas.append([Span(start, start + 1), *near(Span(start, start + 1))])
    return ideas


if __name__ == "__main__":
    reporting.run(main)
