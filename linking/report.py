"""The figures of a linking task's dashboard and datasheet."""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Any

from aggregation.chains import Passage, measure_agreement
from aggregation.chains.passages import Mention as Place
from corpora.models import Annotator, Judgement, Run, Task
from corpora.results import reports
from linking import passages, rules
from linking.answers import (
    NOT_A_PHRASE,
    Answer,
    Mention,
    Reply,
    chains_of,
    first_mentions,
    from_rows,
    in_order,
)
from linking.passages import Loaded
from spans import chains

_MOST_FOR_AGREEMENT = 300  # Passages.
_COUNTS = (
    *("documents", "passages", "passages_with_chains", "decided_passages", "mentions", "asked_mentions"),
    *("chains", "linked_mentions", "not_phrases", "judgements"),
)


class Figures:
    """Collected document by document."""

    def __init__(self, task: Task, run_id: int | None, only: Container[int] | None = None) -> None:
        self.counts, self.matches = Counter[str](), defaultdict[str, Counter[bool]](Counter)
        self.judged, self._voters = Counter[str](), set[str]()
        self._shared: list[Passage] = []
        self._against_gold = defaultdict[str, list[tuple[list[list[Mention]], list[list[Mention]]]]](list)
        for _, loaded in passages.documents(task, run_id):
            judgements = passages.judgements_on(loaded)
            votes = passages.counted_votes(loaded, only)
            settled = passages.settled_in(loaded)
            self._count(loaded, settled)
            stored = judgements.values_list("pk", "left_out")
            self.counts.update(judgements=sum(not out if only is None else pk in only for pk, out in stored))
            self._compare(loaded, passages.votes(judgements), votes, settled)
            self._evaluate(loaded)

    def as_data(self) -> dict[str, Any]:
        counts = {name: self.counts[name] for name in _COUNTS} | {"annotators": len(self._voters)}
        scores = {name: chains.score(pairs) for name, pairs in self._against_gold.items()}
        evaluation = {name: score._asdict() | {"conll": score.conll} for name, score in scores.items()}
        return {
            "counts": counts,
            "agreement": self._agreement(),
            "evaluation": evaluation,
            "evaluated_passages": self.counts["evaluated"],
        }

    def _count(self, loaded: Sequence[Loaded], settled: Answer) -> None:
        mentions = passages.words_in(loaded)
        linked = [chain for chain in chains_of(settled, mentions) if len(chain) > 1]
        self.counts.update(
            documents=1,
            passages=len(loaded),
            passages_with_chains=sum(bool(each.settled) for each in loaded),
            decided_passages=sum(each.known is not None for each in loaded),
            mentions=len(mentions),
            asked_mentions=sum(len(each.passage.asked) for each in loaded),
            chains=len(linked),
            linked_mentions=sum(map(len, linked)),
            not_phrases=sum(settled.get(mention) == NOT_A_PHRASE for mention in mentions),
        )

    def _compare(
        self,
        loaded: Sequence[Loaded],
        everyone: Mapping[int, dict[str, Answer]],
        counted: Mapping[int, dict[str, Answer]],
        settled: Answer,
    ) -> None:
        """An answer is compared with the result only where that rests on more than itself."""
        first = first_mentions(settled)
        for each in loaded:
            votes = counted[each.passage.sentence_id]
            self._voters.update(votes)
            for name, answer in everyone[each.passage.sentence_id].items():
                self.judged[name] += 1
                if each.known is not None or votes.keys() - {name}:
                    self.matches[name].update(rules.matches(answer, each.settled, first).values())
            if len(votes) > 1:
                common = in_order(set(each.passage.words).intersection(*votes.values()))
                own = {
                    name: [list(map(common.index, chain)) for chain in chains_of(answer, common)]
                    for name, answer in votes.items()
                }
                self._shared.append(Passage([], [Place(0, *mention) for mention in common], own))

    def _evaluate(self, loaded: Sequence[Loaded]) -> None:
        """On the passages that have both evaluation gold and silver."""
        scored = [
            each
            for each in loaded
            if each.item and each.item.role == "evaluation" and each.gold and each.silver
        ]
        mentions = passages.words_in(scored)
        gold, silver, pipeline = (dict[Mention, Reply]() for _ in range(3))
        for each in loaded:
            gold |= each.gold or {}
            silver |= each.silver or each.known or {}
            pipeline |= from_rows(each.passage.pipeline)
        self.counts.update(evaluated=len(scored))
        for name, answer in {"silver": silver, "pipeline": pipeline}.items() if scored else ():
            self._against_gold[name].append((chains_of(answer, mentions), chains_of(gold, mentions)))

    def _agreement(self) -> dict[str, Any] | None:
        if not self._shared:
            return None
        found = measure_agreement(
            random.Random(0).sample(self._shared, min(len(self._shared), _MOST_FOR_AGREEMENT))
        )
        return {"passages": found.passages, "conll": found.pairwise.conll, "alpha": found.alpha.value}


def dashboard(task: Task, run_id: int | None) -> dict[str, Any]:
    figures = Figures(task, run_id)
    rates = Run.objects.filter(pk=run_id or 0).values_list("annotators", flat=True).first() or {}
    players = dict(
        Judgement.objects.filter(item__task=task).values_list("player__pseudonym", "player").distinct()
    )
    records = []
    for name in figures.judged.keys() & players.keys():
        matches = figures.matches[name]
        exact = matches[True] / matches.total() if matches else None
        own = {"judgements": figures.judged[name], "rates": rates.get(name, {}) | {"exact": exact}}
        records.append(Annotator(task=task, player_id=players[name], exact=exact or 0, **own))
    reports.save_annotators(task, records)
    return figures.as_data()
