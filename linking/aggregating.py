"""A run of a linking task."""

from collections import defaultdict
from collections.abc import Sequence

from corpora.items.loading import LoadedItem
from corpora.kinds import Aggregated, Prediction
from corpora.models import Task
from linking import merging, passages
from linking.answers import Answer, from_rows
from spans import Span

METHOD = "weighted-replies"


def aggregate(task: Task, items: Sequence[LoadedItem]) -> Aggregated:
    """All the items of a passage get the same silver, from all their judgements."""
    sentence_of = dict(task.items.values_list("pk", "sentence"))
    answers: dict[int, dict[str, Answer]] = defaultdict(dict)
    for item in sorted(items, key=lambda each: each.item_id):
        own = answers[sentence_of[item.item_id]]
        for name, spans in item.sentence.annotations.items():
            own[name] = own.get(name, {}) | from_rows(spans)
    ids, votes = [], []
    for _, loaded in passages.documents(task, None, judged_only=True):
        ids += [each.passage.sentence_id for each in loaded]
        votes.append([merging.Votes(answers[each.passage.sentence_id], each.known) for each in loaded])
    merged = merging.merge(votes)
    predictions = {
        pk: Prediction(
            {Span(*mention, str(reply)): sure for mention, (reply, sure) in scored.items()},
            sum(1 - sure for _, sure in scored.values()),
        )
        for pk, scored in zip(ids, (each for document in merged.documents for each in document), strict=True)
    }
    removed = Prediction({}, 0)  # For a document that was removed during the run.
    rates = {name: {"weight": weight} for name, weight in merged.weights.items()}
    return Aggregated(METHOD, rates, [predictions.get(sentence_of[each.item_id], removed) for each in items])
