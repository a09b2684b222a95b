"""A span task's sentences as they are published, and the figures of its datasheet."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from corpora.db.bulk import id_list
from corpora.items.loading import relabelled
from corpora.kinds import Census, Export
from corpora.models import Decision, EarlierJudgement, LanguageModel, Run, Task
from corpora.results.silver import load_consistent
from corpora.voters.encoders import encoder_of, short_name
from game.learner.state import detector_of
from spans import InputError, Sentence, formats
from spans.batches import batched
from spans.span import Span, spans_from_rows


def sentences(task: Task, export: Export) -> Iterator[Sentence]:
    return formats.selected(_every_sentence(task, export), export.request)


def _every_sentence(task: Task, export: Export) -> Iterator[Sentence]:
    """Each has its judgements. Silver is cut at the threshold, or replaced by a decision."""
    parameters = Run.objects.filter(pk=export.run_id or 0).values_list("parameters", flat=True).first()
    experts = set((parameters or {}).get("experts", ()))
    for chunk in batched(load_consistent(task, export.run_id, export.judgement_ids)):
        current = Decision.objects.filter(standing_on__in=[each.item_id for each in chunk])
        decisions = {decision.item_id: decision for decision in current.select_related("expert")}
        revised = _earlier_judgements(task, [each.item_id for each in chunk])
        for each in chunk:
            sentence = each.sentence
            sentence.extra.pop("expert_annotators", None)  # An imported file cannot make anyone an expert.
            if names := sorted(experts.intersection(sentence.annotations)):
                sentence.extra["expert_annotators"] = names
            _add_by_annotator(sentence, "excluded_annotations", each.excluded)
            _add_by_annotator(sentence, "superseded_annotations", revised.get(each.item_id, {}))
            if decision := decisions.get(each.item_id):
                _record_decision(sentence, decision)
                sentence.gold, sentence.role = each.known_answer, "adjudicated"
            if sentence.role == "adjudicated" and sentence.gold is not None:
                sentence.spans = dict.fromkeys(sentence.gold, 1.0)
            elif sentence.spans and export.threshold:
                sentence.spans = {span: p for span, p in sentence.spans.items() if p >= export.threshold}
            yield sentence


def _earlier_judgements(task: Task, item_ids: list[int]) -> dict[int, dict[str, list[list[Span]]]]:
    """By item and annotator, the judgements that were revised, the oldest first."""
    found: dict[int, dict[str, list[list[Span]]]] = {}
    earlier = EarlierJudgement.objects.filter(item__in=id_list(item_ids)).order_by("pk")
    for item_id, name, rows in earlier.values_list("item", "player__pseudonym", "spans"):
        found.setdefault(item_id, {}).setdefault(name, []).append(relabelled(task, spans_from_rows(rows)))
    return found


def _add_by_annotator(sentence: Sentence, field: str, values: dict[str, Any]) -> None:
    if values:
        imported = sentence.extra.get(field)  # From an export of another task.
        sentence.extra[field] = (imported if isinstance(imported, dict) else {}) | values


def _record_decision(sentence: Sentence, decision: Decision) -> None:
    if sentence.gold is not None and sentence.role != "adjudicated":
        sentence.extra["earlier_gold"] = {"role": sentence.role, "spans": sentence.gold}
    expert = decision.expert.username if decision.expert else None
    sentence.extra["adjudicated"] = {"by": expert, "at": decision.created_at.isoformat(timespec="seconds")}


class SpanCensus(Census):
    """Counts only the layers that the file holds. A file of gold alone owes nothing to the crowd."""

    def __init__(self, task: Task, export: Export) -> None:
        from aggregation.evaluation import Sample

        super().__init__(task, export)
        has_both = formats.WRITABLE[export.request.format].holds_all_layers
        self._has_gold = has_both or export.request.layer == "gold"
        self._has_silver = export.run_id is not None and (has_both or export.request.layer == "spans")
        self._counts, self._assisted = Counter[str](), Counter[str]()
        self._names: dict[str, set[str]] = {
            key: set() for key in ("annotators", "excluded", "detectors", "parsers")
        }
        self._shared, self._doc = Sample(), ""

    def add(self, row: Sentence) -> None:
        is_new_document, self._doc = not self._counts or row.doc != self._doc, row.doc
        self._counts.update(documents=is_new_document, sentences=1, tokens=len(row.tokens))
        self._counts.update(adjudicated_sentences=row.role == "adjudicated")
        if self._has_gold:
            self._counts.update(sentences_with_gold=row.gold is not None, gold_spans=len(row.gold or ()))
        if row.parse and row.parse.parser:
            self._names["parsers"].add(row.parse.parser)
        if self._has_silver:
            self._counts.update(
                sentences_with_silver=row.spans is not None, silver_spans=len(row.spans or ())
            )
            self._counts.update(judgements=len(row.annotations))
            for name in row.assisted.keys() & row.annotations.keys():
                self._assisted[row.assisted[name].detector] += 1
            self._names["annotators"].update(row.annotations)
            self._names["excluded"].update(row.extra.get("excluded_annotations", ()))
            self._names["detectors"].update(row.detectors)
            if len(row.annotations) > 1:
                self._shared.offer(row)

    def summary(self) -> dict[str, Any]:
        from aggregation.evaluation import agreement_of

        counts = {name: int(count) for name, count in self._counts.items()}
        if not counts.get("sentences_with_gold") and not counts.get("sentences_with_silver"):
            raise InputError("there is nothing to publish, as no sentence has spans in this layer")
        found: dict[str, Any] = {name: sorted(self._names[name]) for name in ("detectors", "parsers")}
        if not self._has_silver:
            return found | {"counts": counts, "agreement": None, "run": None, "threshold": 0}
        counts |= {
            "annotators": len(self._names["annotators"]),
            "excluded_annotators": len(self._names["excluded"]),
            "suspect_judgements": self.export.suspect,
        }
        found["assisted_judgements"] = dict(sorted(self._assisted.items()))
        run = Run.objects.values_list("untested_detectors", flat=True)
        found["untested_detectors"] = run.get(pk=self.export.run_id or 0)
        if (learner := detector_of(self.task)) and learner.name in found["detectors"]:
            found["learner"] = {"name": learner.name, "encoder": short_name(encoder_of(self.task))}
        voted = LanguageModel.objects.filter(detector__task=self.task, detector__name__in=found["detectors"])
        models = dict(voted.values_list("detector__name", "answered_by"))
        return found | {"counts": counts, "agreement": agreement_of(self._shared), "language_models": models}
