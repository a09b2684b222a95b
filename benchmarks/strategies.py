"""Does careful play pay best? Simulated strategies, through the real rules, on gold sentences.

Each strategy meets an opponent whose marks are already made, so a probe is answered at once. That is the
file's first detector, as the Pipeline AI. Without one it is a simulated careful player, who finds their own
second thoughts plausible. The spraying strategies are told what the opponent finds plausible.

Each round is then settled against a consensus of three other simulated players, who never see the gold.

If the file has coreference chains, the linking game's strategies are played too.
"""

import random
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from benchmarks import reporting
from benchmarks.harness import linkers
from game import rules
from game.rules import Action, Board, Hand, Move, Refusal
from game.scores.consensus import Voter, consensus
from linking import gold as linking_gold
from spans import InputError, Sentence, Span, entity_ids, formats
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
    plausible: Collection[Span] = ()  # The marks that the opponent would forgive.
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


def spraying(turn: Turn) -> Hand:
    """Careful play, and then every other mark that the opponent finds plausible."""
    careful(turn)
    return turn.move(Action.MARK, turn.plausible)


def spraying_two(turn: Turn) -> Hand:
    """Careful play, and then only as many plausible marks as are free."""
    hand = careful(turn)
    for span in turn.plausible:
        if len(rules.forgiven(hand, turn.opposing, turn.plausible)) < rules.MOST_FORGIVEN:
            turn.move(Action.MARK, [span])
    return hand


def colluding(turn: Turn) -> Hand:
    """Two accounts agree to mark each word, and match on all of them."""
    turn.opposing = turn.move(Action.MARK, (Span(a, a + 1) for a in range(turn.board.length))).marks
    return turn.hand


STRATEGIES: list[Callable[[Turn], Hand]] = [
    careful,
    nothing,
    one_safe_mark,
    everything,
    probing,
    spraying,
    spraying_two,
    colluding,
]


def main(
    file: Annotated[Path, typer.Argument(help="Sentences with gold.")], seed: int = 0, as_json: AsJson = False
) -> None:
    sentences = [sentence for sentence in formats.read(file) if sentence.gold is not None]
    if not sentences:
        raise InputError(f'{file} has no "gold"')
    results = simulate(sentences, random.Random(seed))
    reporting.show(
        ["Simulated strategy", "Settled points", "Settled on gold", "Round points", "Wins, %"],
        [[name, *(f"{column[name]:.2f}" for column in results.values())] for name in results["points"]],
    )
    record: dict[str, Any] = results | {"rounds": len(sentences)}
    if any(map(entity_ids.rows_of, sentences)):
        record["linking"] = points = linkers.strategies(list(linking_gold.read(file)), random.Random(seed))
        reporting.show(
            ["Simulated linking strategy", *points["careful"]],
            [[name, *(f"{each:.2f}" for each in row.values())] for name, row in points.items()],
        )
    reporting.finish(record, as_json)


def simulate(sentences: Iterable[Sentence], chance: random.Random) -> dict[str, dict[str, float]]:
    """For each measure, each strategy's mean over the rounds."""
    rounds: dict[str, list[tuple[int, int, int, int]]] = {strategy.__name__: [] for strategy in STRATEGIES}
    for sentence in sentences:
        board, gold = Board(len(sentence.tokens)), in_order(span.unlabelled() for span in sentence.gold or ())
        opponent, *others = (Turn(board, gold, _ideas(board, gold, chance)) for _ in range(1 + OTHER_PLAYERS))
        opposing, plausible = _marks_and_second_thoughts(sentence, opponent)
        answer = consensus(board, [Voter(careful(other).marks) for other in others], None) or []
        ideas = _ideas(board, gold, chance)
        for strategy in STRATEGIES:
            turn = Turn(board, gold, ideas, opposing, plausible)
            hand = strategy(turn)
            settled, on_gold = (
                rules.points_against(a, hand.marks, len(hand.withdrawn)) for a in (answer, gold)
            )
            won = rules.outcome(hand, turn.opposing, plausible) == rules.Outcome.WON
            points = rules.points(hand, turn.opposing, plausible)
            rounds[strategy.__name__].append((settled, on_gold, points, 100 * won))
    return {
        measure: {name: fmean(row[column] for row in rows) for name, rows in rounds.items()}
        for column, measure in enumerate(["points", "points_on_gold", "round_points", "wins"])
    }


def _marks_and_second_thoughts(sentence: Sentence, simulated: Turn) -> tuple[list[Span], list[Span]]:
    """What the opponent plays, and what else it finds plausible, the likeliest first."""
    if sentence.detectors:
        scores = next(iter(sentence.detectors.values()))
        marks = simulated.board.playable(span.unlabelled() for span in scores if scores[span] >= 0.5)
        proposed = [span.unlabelled() for span in sorted(scores, key=lambda span: -scores[span])]
    else:
        marks = list(careful(simulated).marks)
        proposed = [span for extents in simulated.ideas for span in extents]
    return marks, [span for span in proposed if span not in marks]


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
