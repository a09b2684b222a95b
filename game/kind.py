"""The span game as a kind of task. `corpora.kinds.TaskKind` says what each member is for."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from django.http import HttpRequest, HttpResponse

from corpora import jobs
from corpora.crowd import experts
from corpora.events import Event
from corpora.items.loading import LoadedItem, as_played, item_pages
from corpora.kinds import (
    Aggregated,
    AnsweredCheck,
    CheckScore,
    Export,
    Outline,
    Predictor,
    Preset,
    Tab,
    TaskKind,
)
from corpora.models import Appeal, Document, Item, Player, Report, Task
from corpora.models.items import Items
from corpora.results import adjudication, freshness, reports
from corpora.voters import asking, detection, gazetteers, sharing, training
from game import KIND, demo, personal_data, tutorial, views
from game.console import evaluation_page
from game.console.first_steps import first_steps
from game.console.outlook import days_left, outlook
from game.learner import scheduling
from game.learner import state as learner_state
from game.learner.status import status_of
from game.models import Seat
from game.results import aggregating, engagement, exporting, figures, importing
from game.rounds import sets
from game.scores import history, leaderboard, progress, settling
from game.workbench import views as workbench_views
from spans import Sentence, Span, formats

_NAME_LABELS = ("PER", "LOC", "ORG", "MISC")


class SpanKind(TaskKind):
    name, item_noun, subject = KIND, "sentence", "noun phrases"
    templates, urls = "game", "game.urls"
    job_types = (
        detection.DETECT,
        training.TRAIN,
        gazetteers.LOAD,
        asking.ASK,
        sharing.PREDICTIONS,
        settling.SETTLE_ALL,
        *scheduling.JOB_TYPES,
    )
    presets = {
        "phrases": Preset("Noun phrases, nested"),
        "names": Preset(f"Named entities, flat: {', '.join(_NAME_LABELS)}", _NAME_LABELS, Task.Overlap.FLAT),
        "own": Preset("Spans with my own labels", labels=None),
    }
    has_labels = has_experts = has_workbench = can_learn = items_are_sentences = True
    item_writer = importing.SentenceItems
    seen_in = (Seat,)  # A skipped round leaves a seat, but no judgement.
    retraining_page = "tutorial"
    formats = formats.WRITABLE
    census = exporting.SpanCensus
    document_page, adjudication_page = "document", "adjudicate"
    profile_card = "game/_history.html"
    tabs = (
        Tab("Evaluation", ["evaluation"]),
        Tab("Sentences", ["sentences", "sentence", "correct", "replay", "documents", "document"]),
        Tab("Adjudicate", ["adjudicate", "decide"], to_change=True),
        Tab("Detectors", ["detectors", "other-voters"]),
        Tab("Workbench", ["workbench"]),
    )

    def react(self, event: Event) -> None:
        settling.react(event)
        learner_state.react(event)
        gazetteers.react(event)

    def set_up(self, task: Task, imported_detectors: Collection[str]) -> None:
        importing.add_shipped_detectors(task, imported_detectors)

    def reusable_texts(self, task: Task) -> Iterator[Sentence]:
        items = Item.objects.live().filter(task=task).exclude(status=Item.Status.TUTORIAL)
        texts = (each.sentence for page in item_pages(items) for each in page.values())
        return (replace(sentence, gold=None, role="evaluation") for sentence in texts)

    def before_deleting(self, items: Items) -> None:
        leaderboard.forget(items)

    def load_demo(self) -> None:
        demo.load()

    def play_page(self, request: Any, task: Task) -> HttpResponse:
        return views.play(request, task)

    def score_checks(self, task: Task, answered: Sequence[AnsweredCheck]) -> CheckScore:
        """F1. A withdrawn mark counts as a wrong one, or trying marks until one glints would earn trust."""
        right = possible = 0
        for check in answered:
            known = as_played(task, check.known_answer)
            right += 2 * sum(span in known for span in check.answer)
            possible += len(check.answer) + check.withdrawn + len(known)
        return CheckScore(right, possible)

    def workbench_page(self, request: HttpRequest, task: Task, user: Any, document: Document) -> HttpResponse:
        return workbench_views.document(request, task, user, document)

    def check_answer(self, task: Task, item: Item, answer: Sequence[Span]) -> None:
        adjudication.check_spans(task, item, answer)

    def run_parameters(self, task: Task) -> dict[str, Any]:
        names = experts.names(task)
        return {"seed": 0, "overlap": task.overlap} | ({"experts": names} if names else {})

    def sample_size(self) -> int:
        return aggregating.sample_size()

    def sample(self, outlines: Iterable[Outline]) -> list[Outline]:
        return aggregating.sample(outlines)

    def aggregate(self, task: Task, items: Sequence[LoadedItem], parameters: dict[str, Any]) -> Aggregated:
        return aggregating.aggregate(items, parameters)

    def load_model(self, saved: bytes) -> Predictor:
        return aggregating.load_model(saved)

    def compute_report(
        self, task: Task, name: str, run_id: int | None, progress: jobs.Progress
    ) -> dict[str, Any]:
        compute = {Report.DASHBOARD: figures.dashboard, figures.EVALUATION: figures.evaluation}[name]
        return compute(task, run_id, progress)

    def report_file(self, task: Task, progress: jobs.Progress) -> str:
        freshness.refresh_here(task, progress)
        evaluation, dashboard = (
            reports.compute(task, name, progress) for name in (figures.EVALUATION, Report.DASHBOARD)
        )
        return evaluation_page.as_html(
            task.title, evaluation.data, figures.exported_agreement(dashboard.data)
        )

    def export_rows(self, task: Task, export: Export) -> Iterator[Sentence]:
        return exporting.sentences(task, export)

    def console_context(
        self, request: HttpRequest, task: Task, page: str, context: dict[str, Any]
    ) -> dict[str, Any]:
        if page == "dashboard":
            steps: dict[str, Any] = {"first_steps": first_steps(task) if vars(request)["may_change"] else []}
            steps |= {"learner": status_of(task)} if task.learns else {}
            live = steps | {"appeals": Appeal.objects.of_task(task).open().count()}
            if not (report := context["report"]):
                return live
            return live | {
                "tutorial": engagement.tutorial_counts(task),
                "days_left": days_left(task, report.data),
                "outlook": outlook(task, report.data, request.GET.get("goal", "")),
            }
        if page == "task_settings":
            checks = Item.objects.checks().filter(task=task)[:1000].count()
            own_steps = tutorial.items_of(task)[: tutorial.MOST_STEPS].count()
            return {"checks": checks, "steps": own_steps, "borrows_tutorial": tutorial.is_borrowed(task)}
        return {}

    def personal_data(self, player: Player) -> dict[str, Any]:
        return personal_data.collect(player)

    def erase_player(self, player: Player) -> None:
        personal_data.erase(player)

    def profile_context(self, player: Player, today: date) -> dict[str, Any]:
        # The template calls these, so asking only whether someone has played does not pay for them.
        past = {
            "ranks": lambda: history.ranks(player),
            "changes": lambda: history.changes(player, KIND),
            "rounds": lambda: history.past_rounds(history.past_seats(player)[: sets.SIZE]),
        }
        return {"profile": progress.profile(player, today), "history": past}
