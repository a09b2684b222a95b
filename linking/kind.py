"""Linking as a kind of task. `corpora.kinds.TaskKind` says what each member is for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse

from corpora import jobs
from corpora.events import AnswerChanged, Event
from corpora.items.loading import LoadedItem
from corpora.kinds import Aggregated, AnsweredCheck, Census, CheckScore, Export, Preset, Tab, TaskKind
from corpora.models import Document, Item, Player, Task
from corpora.results import changes
from linking import (
    KIND,
    aggregating,
    building,
    checking,
    demo,
    exporting,
    origins,
    tutorial,
    views,
    workbench_views,
)
from linking.models import Origin, Round
from linking.rules import Outcome
from spans import InputError, Sentence, Span
from spans.formats import Source

_UNUSED_FIELDS = {
    "settings": ("overlap", "policy", "confidence"),
    "publish": ("label",),
    "workbench": ("suggestions",),
}


class _Census(Census):
    def summary(self) -> dict[str, Any]:
        from linking.report import Figures  # SciPy would add half a second to every command.

        origin = Origin.objects.filter(task=self.task).first()
        source = origin and {"task": origin.source.title, "layer": origin.get_layer_display()}
        return Figures(self.task, self.export.run_id, self.export.judgement_ids).as_data() | {
            "mentions_from": source
        }


class LinkingKind(TaskKind):
    name, item_noun, subject = KIND, "passage", "coreference"
    templates, urls = "linking", "linking.urls"
    job_types = (building.BUILD, origins.MAKE, origins.REFRESH)
    presets = {KIND: Preset("Coreference chains, on the mentions that the files have")}
    defaults = {"judgements_wanted": 3, "trust_bar": 0.5, "check_share": 0.1}
    item_writer = building.BuildAfterImport
    seen_in = (Round,)
    retraining_page = "linking-tutorial"
    has_workbench = True
    formats = exporting.FORMATS
    census = _Census
    document_page, adjudication_page = "linking-document", "linking-adjudicate"
    profile_card, next_step_card = "linking/_profile.html", "linking/console/_make.html"
    tabs = (
        Tab("Documents", ["linking-documents", document_page]),
        Tab("Adjudicate", [adjudication_page, "linking-passage"], to_change=True),
        Tab("Workbench", ["workbench"]),
    )

    def react(self, event: Event) -> None:
        """An expert's chains decide which links into their passage agree, so later passages may change."""
        if isinstance(event, AnswerChanged):
            changes.ask_for_refit(event.task)

    def check_options(self, language: str | None, labels: Sequence[str] | None) -> None:
        if labels:
            raise InputError("a linking task has no labels of its own")

    def check_sentence(self, sentence: Sentence, source: Source) -> Sentence:
        return building.as_stored(sentence, source)

    def reusable_texts(self, task: Task) -> Iterator[Sentence]:
        for sentence in super().reusable_texts(task):
            yield replace(sentence, extra={k: v for k, v in sentence.extra.items() if k != building.IMPORTED})

    def load_demo(self) -> None:
        demo.load()

    def play_page(self, request: Any, task: Task) -> HttpResponse:
        return views.play(request, task)

    def score_checks(self, task: Task, answered: Sequence[AnsweredCheck]) -> CheckScore:
        return checking.score_checks(task, answered)

    def workbench_page(self, request: HttpRequest, task: Task, user: Any, document: Document) -> HttpResponse:
        return workbench_views.document(request, task, user, document)

    def check_answer(self, task: Task, item: Item, answer: Sequence[Span]) -> None:
        checking.check_decision(task, item, answer)

    def run_parameters(self, task: Task) -> dict[str, Any]:
        return {}

    def aggregate(self, task: Task, items: Sequence[LoadedItem], parameters: dict[str, Any]) -> Aggregated:
        return aggregating.aggregate(task, items)

    def compute_report(
        self, task: Task, name: str, run_id: int | None, progress: jobs.Progress
    ) -> dict[str, Any]:
        from linking import report

        return report.dashboard(task, run_id)

    def export_rows(self, task: Task, export: Export) -> Iterator[Sentence]:
        return exporting.sentences(task, export)

    def adapt_form(self, name: str, form: Any) -> None:
        form.fields = {key: field for key, field in form.fields.items() if key not in _UNUSED_FIELDS[name]}
        if name == "settings":
            form.fields["judgements_wanted"].label = "Judgements for each passage"
        elif name == "publish":
            form.fields["threshold"].help_text = "Links below it are cut. Higher gives shorter, surer chains."

    def console_context(
        self, request: HttpRequest, task: Task, page: str, context: dict[str, Any]
    ) -> dict[str, Any]:
        if page != "dashboard":
            return {}
        return {
            "origin": Origin.objects.filter(task=task).select_related("source").first(),
            "checks": task.items.checks().count(),
            "steps": tutorial.items_of(task).count(),
        }

    def personal_data(self, player: Player) -> dict[str, Any]:
        played = player.linking_rounds.exclude(item__status__in=Item.GONE).select_related("item__task")
        fields = ("mentions", "moves", "opponent", "started_at", "finished_at", "outcome", "points")
        return {
            "linking_rounds": [
                {"task": each.item.task.slug} | {name: getattr(each, name) for name in fields}
                for each in played.order_by("pk")
            ]
        }

    def profile_context(self, player: Player, today: date) -> dict[str, Any]:
        played = player.linking_rounds.filter(preview=False, finished_at__isnull=False)
        totals = played.exclude(item__status__in=Item.GONE).values("item__task__slug", "item__task__title")
        return {
            "linking": totals.annotate(
                total=Sum("points"),
                rounds=Count("pk", filter=~Q(outcome=Outcome.SKIPPED)),
                won=Count("pk", filter=Q(outcome=Outcome.WON)),
            ).order_by("item__task__title")
        }
