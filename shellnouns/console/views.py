"""Review the anaphors, give gold, choose the nouns and the ranker, and have experts rate the result."""

import random
import uuid
from collections import Counter

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from corpora.crowd.trust import FEWEST_CHECKS
from corpora.importing import TaskOptions, uploads
from corpora.items.loading import texts_of
from corpora.models import Job, Sentence, Task
from research.console.access import task_page
from research.console.paging import number_in, page_of
from shellnouns import KIND, answers, finding, forms, gold, questions, rating, results, retraining, searching
from shellnouns.console.forms import CasesForm, JudgeForm, SampleForm, SchemeForm
from shellnouns.models import Anaphor, Sampled, Scheme
from shellnouns.passages import Passage
from spans import InputError, Notices, Span, formats

_REASONS = finding.REASONS | {
    Anaphor.UNLISTED: "no longer on the list",
    Anaphor.BY_OWNER: "an owner dropped it",
}
_LISTS = {"kept": Q(dropped=""), "dropped": ~Q(dropped=""), "gold": Q(gold__isnull=False)}


@task_page(kind=KIND)
def anaphors(request: HttpRequest, task: Task) -> HttpResponse:
    if request.method == "POST":
        chosen = request.POST.get("drop") or request.POST.get("keep")
        anaphor = get_object_or_404(task.anaphors, pk=number_in(chosen))
        questions.revise(task, anaphor, dropped=Anaphor.BY_OWNER if "drop" in request.POST else "")
        return redirect(request.get_full_path())
    shown = request.GET["show"] if request.GET.get("show") in _LISTS else "kept"
    page = page_of(request, task.anaphors.filter(_LISTS[shown]).order_by("pk"))
    texts = dict(texts_of(Sentence.objects.filter(pk__in=[anaphor.sentence_id for anaphor in page.rows])))
    rows = [
        {"result": result, "reason": _REASONS.get(result.anaphor.dropped), "doc": passage.sentences[0].doc}
        | {"pieces": passage.pieces(0)}
        for result in results.load(
            task, task.published_run_id, task.anaphors.filter(pk__in=[a.pk for a in page.rows])
        )
        for passage in [Passage.within(result.anaphor, texts)]
    ]
    counts = task.anaphors.aggregate(
        **{f"{name}_count": Count("pk", filter=rule) for name, rule in _LISTS.items()}
    )
    context = {
        "task": task,
        "page": page,
        "rows": rows,
        "shown": shown,
        "lists": list(zip(_LISTS, counts.values(), strict=True)),
    }
    return render(request, "shellnouns/console/anaphors.html", context)


@task_page(kind=KIND)
def anaphor_page(request: HttpRequest, task: Task, anaphor_id: int) -> HttpResponse:
    anaphor, error = get_object_or_404(task.anaphors, pk=anaphor_id), None
    passage = Passage.around(anaphor)
    if request.method == "POST":
        try:
            if (role := request.POST.get("role", "")) not in Anaphor.Role.values:
                raise InputError("Choose what the gold is for.")
            questions.revise(task, anaphor, gold=forms.read_place(passage, request.POST.dict()), role=role)
            return redirect(request.path)
        except InputError as cause:
            error = cause
    result = next(results.load(task, task.published_run_id, task.anaphors.filter(pk=anaphor.pk)))
    antecedent = result.antecedent(0)
    context = {
        "task": task,
        "anaphor": anaphor,
        "reason": _REASONS.get(anaphor.dropped),
        "passage": passage,
        "paragraphs": passage.paragraphs(antecedent or anaphor.gold),
        "window": passage.paragraphs(offsets=answers.WINDOW),
        "antecedent": antecedent,
        "gold": anaphor.gold and passage.holds(anaphor.gold) and passage.text_of(anaphor.gold),
        "stages": [(outcome, _tally(passage, outcome)) for outcome in result.outcomes],
        "roles": Anaphor.Role.choices,
        "error": error,
    }
    return render(request, "shellnouns/console/anaphor.html", context)


@task_page(kind=KIND)
def method(request: HttpRequest, task: Task) -> HttpResponse:
    scheme = Scheme.of(task)
    form = SchemeForm(request.POST if "search" in request.POST else None, scheme)
    cases = CasesForm(request.POST, request.FILES) if "add" in request.POST else CasesForm()
    is_training = retraining.TRAIN_RANKER.of(task).filter(state__in=Job.ACTIVE).exists()
    if cases.is_valid() and (job := _import_cases(request, task, cases)):
        return redirect("import", job.pk)
    if form.is_valid():
        searching.change_scheme(task, **form.cleaned_data)
    elif "train" in request.POST and not is_training:
        retraining.TRAIN_RANKER.enqueue(task)
    elif "shipped" in request.POST:
        searching.change_scheme(task, ranker_folder="", training={})
    else:
        context = {"task": task, "scheme": scheme, "form": form, "cases": cases, "gold": _gold_counts(task)}
        context["jobs"] = (searching.FIND.of(task) | retraining.TRAIN_RANKER.of(task)).order_by("-pk")[:1]
        return render(request, "shellnouns/console/method.html", context)
    return redirect(request.path)


@task_page(kind=KIND)
def ratings(request: HttpRequest, task: Task) -> HttpResponse:
    sample = SampleForm(request.POST if "each_noun" in request.POST else None)
    judge = JudgeForm(request.POST if "name" in request.POST else None)
    if sample.is_valid():
        if rating.draw(task, task.published_run_id, sample.cleaned_data["each_noun"], random.SystemRandom()):
            return redirect(request.path)
        sample.add_error(
            "each_noun", "Nothing was added. No more answers have settled, or each noun has that many."
        )
    if "judge" in request.POST or judge.is_valid():
        try:
            _change_judges(task, request.POST, judge)
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    drawn = Sampled.objects.of(task).values_list("anaphor__noun").annotate(Count("pk"))
    context = {
        "task": task,
        "sample": sample,
        "judge": judge,
        "drawn": drawn.order_by("anaphor__noun"),
        "total": sum(count for _, count in drawn),
        "judges": task.judges.annotate(
            rated=Count("ratings", filter=Q(ratings__sampled__in=Sampled.objects.of(task)))
        ).order_by("pk"),
        "address": request.build_absolute_uri(reverse("rate")),
        "ratings": rating.comparisons(task),
    }
    return render(request, "shellnouns/console/ratings.html", context)


def _change_judges(task: Task, given: QueryDict, form: JudgeForm) -> None:
    if "judge" not in given:
        return rating.add_judge(task, form.cleaned_data["name"])
    judge = get_object_or_404(task.judges, pk=number_in(given.get("judge")))
    if "remove" in given or "restore" in given:
        return rating.set_removed(judge, "remove" in given)
    if "revoke" in given:
        return rating.replace_link(judge)
    if not form.is_valid():
        raise InputError("A judge's name has 1 to 50 characters.")
    return rating.rename_judge(task, judge, form.cleaned_data["name"])


def _tally(passage: Passage, outcome: results.Outcome) -> list[tuple[str, int]]:
    def in_words(answer: Span) -> str:
        if answer.label in (answers.NONE, answers.COMBINATION):
            return answer.label.capitalize()
        if answer.label:
            return passage.sentences[int(answer.label)].text.strip()
        return passage.text_of([outcome.question.offset, answer.start, answer.end])

    return Counter(in_words(vote.answer) for vote in outcome.votes).most_common()


def _gold_counts(task: Task) -> dict[str, object]:
    rows = task.anaphors.filter(dropped="", gold__isnull=False).values_list("role", "gold")
    counts = Counter(
        (role, answers.distance_class(answers.label_for(place[0]))) for role, place in rows if place
    )
    table = [
        (name.partition(":")[0], [counts[role, distance] for distance in ("previous", "same", "other")])
        for role, name in Anaphor.Role.choices
    ]
    previous, others = counts["check", "previous"], counts["check", "same"] + counts["check", "other"]
    return {"table": table, "is_short": others + min(previous, others) < FEWEST_CHECKS}


def _import_cases(request: HttpRequest, task: Task, form: CasesForm) -> Job | None:
    given, upload, notices = form.cleaned_data["cases"], uuid.uuid4().hex, Notices()
    try:
        uploads.store_piece(upload, "cases.jsonl", 0, given.chunks())
        source = formats.Source(uploads.folder_of(upload) / "cases.jsonl", given.name, notices=notices)
        native = list(formats.write(gold.from_cases(source, form.cleaned_data["role"]), "jsonl"))
        uploads.store_piece(upload, "cases.jsonl", 0, native)
    except InputError as error:
        form.add_error("cases", str(error))
        return None
    for notice in notices:
        messages.info(request, notice)
    return uploads.queue(uploads.IMPORT, upload, TaskOptions(task.slug, owner_id=request.user.pk), {})
