"""The paper's Tables 2 to 4, on a task's own answers. Training questions and checks are left out."""

from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import Any

from aggregation.agreement.alpha import Alpha, alpha, unitizing_over
from corpora.models import Annotator, Task
from corpora.results.reports import save_annotators
from shellnouns import answers, rating, results
from shellnouns.models import Question, Scheme
from shellnouns.ranker.equivalence import core
from shellnouns.results import Outcome, Result
from spans import Span

Stage = Question.Stage

_DISTANCES = {str(n): str(n) for n in answers.WINDOW} | {answers.NONE: "none", answers.COMBINATION: "more"}


def dashboard(task: Task, run_id: int | None) -> dict[str, Any]:
    everything = list(results.load(task, run_id))
    save_annotators(task, _annotators(task, everything))
    return figures(task, everything)


def figures(task: Task, everything: list[Result]) -> dict[str, Any]:
    asked = [result for result in everything if not result.anaphor.tests_players]
    first, second = (
        [(r.anaphor.noun, o) for r in asked if (o := r.stages.get(stage)) and o.is_complete]
        for stage in Stage
    )
    winners = Counter(outcome.answer.label for _, outcome in first if outcome.answer)
    classes = Scheme.of(task).nouns
    known = [r for r in asked if r.anaphor.gold and _is_over(r)]
    return {
        "counts": {
            "anaphors": len(asked),
            "gold_questions": len(everything) - len(asked),
            "dropped": task.anaphors.exclude(dropped="").count(),
            "through_stage_one": len(first),
            "moved_on": sum(Stage.WORDS in result.stages for result in asked),
            "through_stage_two": len(second),
            "settled": sum(bool(result.antecedent()) for result in asked),
            "judgements": sum(len(o.votes) for result in everything for o in result.outcomes),
        },
        "confidence": [confidence_table(first, classes), confidence_table(second, classes)],
        "distances": [(name, winners[label]) for label, name in _DISTANCES.items()],
        "alphas": [
            _row("Stage one, nominal", alpha([vote.answer.label for vote in o.votes] for _, o in first)),
            *(
                _row(f"Stage two, {name}", value)
                for name, value in alphas_of_words([o for _, o in second]).items()
            ),
        ],
        "gold": {"known": len(known), "right": sum(map(_matches_gold, known))},
        "ratings": rating.comparisons(task),
    }


def confidence_table(outcomes: Sequence[tuple[str, Outcome]], classes: dict[str, str]) -> dict[str, Any]:
    """Shares of each noun's instances in each band, in per cent. The last column is all the nouns."""
    nouns = sorted({noun for noun, _ in outcomes}, key=lambda noun: (classes.get(noun, "~"), noun))
    columns = [[o.confidence or 0 for name, o in outcomes if noun in (name, None)] for noun in [*nouns, None]]
    if not outcomes:
        return {}
    return {
        "nouns": [[noun, classes.get(noun, "")] for noun in nouns] + [["all", ""]],
        "bands": [
            [name, [100 * fmean(answers.band_of(c) == band for c in column) for column in columns]]
            for band, name in enumerate(answers.BANDS)
        ],
        "average": list(map(fmean, columns)),
        "instances": list(map(len, columns)),
    }


def alphas_of_words(outcomes: Sequence[Outcome]) -> dict[str, Alpha]:
    """Agreement on the sets of tokens chosen. A token is identified by its sentence and position."""
    sets: list[list[set[Hashable]]] = []
    stretches = []
    for outcome in outcomes:
        sentence = outcome.question.item.sentence
        chosen = [None if v.answer.label else core(sentence.tokens, *v.answer[:2]) for v in outcome.votes]
        sets.append([{(sentence.pk, token) for token in range(*words or (0, 0))} for words in chosen])
        stretches.append((len(sentence.tokens), [[(*words, "")] if words else [] for words in chosen]))
    coding = {name: alpha(sets, name.lower()) for name in ("nominal", "Jaccard", "Dice")}
    return coding | {"unitizing": unitizing_over(stretches)}


def _row(name: str, found: Alpha) -> dict[str, Any]:
    return {"name": name, "observed": found.observed, "expected": found.expected, "value": found.value}


def _is_over(result: Result) -> bool:
    return bool(result.stages) and all(outcome.is_complete for outcome in result.stages.values())


def _matches_gold(result: Result) -> bool:
    place, gold = result.antecedent(), result.anaphor.gold
    if not place or not gold or place[0] != gold[0]:
        return False
    tokens = result.stages[Stage.WORDS].question.item.sentence.tokens
    return answers.is_right(tokens, Span(place[1], place[2]), Span(gold[1], gold[2]))


def _annotators(task: Task, everything: list[Result]) -> list[Annotator]:
    """`exact` is how often they gave the crowd's answer."""
    judged, compared, agreed = Counter[int](), Counter[int](), Counter[int]()
    for outcome in (outcome for result in everything for outcome in result.outcomes):
        tokens = outcome.question.item.sentence.tokens
        for vote in [*outcome.votes, *outcome.left_out]:
            judged[vote.player_id] += 1
            if outcome.answer:
                compared[vote.player_id] += 1
                agreed[vote.player_id] += answers.identity(tokens, vote.answer) == answers.identity(
                    tokens, outcome.answer
                )
    exact = {pk: agreed[pk] / count for pk, count in compared.items()}
    return [
        Annotator(
            task=task,
            player_id=pk,
            judgements=count,
            exact=exact.get(pk, 0),
            rates={"exact": exact.get(pk)},
        )
        for pk, count in judged.items()
    ]
