"""Shell nouns as a kind of task. `corpora.kinds.TaskKind` says what each member is for."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from corpora import jobs
from corpora.events import Event
from corpora.items.loading import LoadedItem
from corpora.kinds import Aggregated, AnsweredCheck, Census, CheckScore, Export, Preset, Tab, TaskKind
from corpora.models import Player, Run, Task
from shellnouns import (
    KIND,
    answers,
    asking,
    demo,
    exporting,
    gold,
    questions,
    rating,
    results,
    retraining,
    searching,
)
from shellnouns.models import Showing
from spans import InputError, Sentence
from spans.formats import Source


class _Census(Census):
    def summary(self) -> dict[str, Any]:
        from shellnouns import report  # SciPy would add half a second to every command.

        return report.figures(
            self.task, list(results.load(self.task, self.export.run_id, only=self.export.judgement_ids))
        )


class ShellNounKind(TaskKind):
    name, item_noun, subject = KIND, "question", "shell nouns"
    templates, urls = "shellnouns", "shellnouns.urls"
    job_types = (searching.FIND, retraining.TRAIN_RANKER)
    presets = {KIND: Preset("What “this fact” and its like refer to (English)")}
    # The bar is above a half, which is the most that always naming the previous sentence can score.
    defaults = {"judgements_wanted": 8, "trust_bar": 0.6, "glints": False}
    item_writer = searching.SearchAfterImport
    seen_in = (Showing,)
    retraining_page = "answer-again"
    formats = exporting.FORMATS
    census = _Census
    tabs = (
        Tab("Anaphors", ["anaphors", "anaphor"]),
        Tab("Method", ["method"]),
        Tab("Rating", ["ratings"]),
    )

    def react(self, event: Event) -> None:
        searching.react(event)

    def check_options(self, language: str | None, labels: Sequence[str] | None) -> None:
        if language not in (None, "en"):
            raise InputError("a shell-noun task is in English, and this text is not English")
        if labels:
            raise InputError("a shell-noun task has no labels")

    def check_sentence(self, sentence: Sentence, source: Source) -> Sentence:
        return gold.text_alone(sentence, source)

    def load_demo(self) -> None:
        demo.load()

    def play_page(self, request: Any, task: Task) -> HttpResponse:
        return redirect(reverse("answer", args=[task.slug], query=request.GET))

    def score_checks(self, task: Task, answered: Sequence[AnsweredCheck]) -> CheckScore:
        return asking.score_checks(task, answered)

    def run_parameters(self, task: Task) -> dict[str, Any]:
        return {"settled_at": answers.SETTLED_AT, "trust_without_checks": task.trust_bar or 0.5}

    def aggregate(self, task: Task, items: Sequence[LoadedItem], parameters: dict[str, Any]) -> Aggregated:
        return results.aggregate(task, items, parameters["trust_without_checks"])

    def before_publishing(self, task: Task, run: Run) -> None:
        questions.move_on(task, run)

    def compute_report(
        self, task: Task, name: str, run_id: int | None, progress: jobs.Progress
    ) -> dict[str, Any]:
        from shellnouns import report

        return report.dashboard(task, run_id)

    def export_rows(self, task: Task, export: Export) -> Iterator[exporting.Article]:
        return exporting.articles(task, export)

    def adapt_form(self, name: str, form: Any) -> None:
        unused = {"settings": ("overlap", "glints", "policy", "confidence"), "publish": ("layer", "label")}[
            name
        ]
        form.fields = {key: field for key, field in form.fields.items() if key not in unused}
        if name == "settings":
            form.fields["judgements_wanted"].label = "Judgements for each question"
            form.fields["trust_bar"].validators.append(_check_trust_bar)
        else:
            form.fields["threshold"].label = "Least confidence"
            form.fields["threshold"].help_text = "Below it an anaphor has no antecedent. The paper keeps 0.5."

    def console_context(
        self, request: HttpRequest, task: Task, page: str, context: dict[str, Any]
    ) -> dict[str, Any]:
        return {"ratings": rating.comparisons(task)} if page == "dashboard" else {}

    def personal_data(self, player: Player) -> dict[str, Any]:
        shown = player.showings.order_by("pk").values_list(
            "item__task__slug", "item__sentence__tokens", "practice"
        )
        return {
            "questions": [
                {"task": slug, "tokens": tokens, "practice_answer": answer} for slug, tokens, answer in shown
            ]
        }


def _check_trust_bar(bar: float) -> None:
    if 0 < bar <= 0.5:
        raise ValidationError("Always choosing the previous sentence can get 0.5, so set more, or 0.")
