"""Making and refreshing a linking task, reading its documents, and deciding its passages."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora.items import documents
from corpora.models import Flag, Item, Task
from corpora.results import adjudication
from linking import KIND, board, checking, origins, passages, reading
from linking.answers import NEW, Mention, to_spans
from linking.console import adjudicating
from linking.entities import name_of
from linking.passages import Before
from research.console.access import task_page, task_path
from research.console.document_search import found_documents
from research.console.marked_text import colour_of
from research.console.paging import Page, number_in
from research.console.upload_forms import free_slug
from spans import InputError

PASSAGES_A_PAGE = 10
_CHAINS_LISTED = 30
_ROLES = {"": "A decision", "check": "A hidden check", "tutorial": "A tutorial step"}


@task_page(owners_only=True, even_archived=True)
@require_POST
def make(request: HttpRequest, task: Task) -> HttpResponse:
    assert isinstance(request.user, User)
    try:
        slug = free_slug(f"{task.slug[:37]}-chains")
        job = origins.queue_making(task, request.user, slug, request.POST.get("mentions", ""))
    except InputError as error:
        messages.error(request, f"No linking task was made: {error}.")
        return redirect("publish", task.slug)
    return redirect("linking-job", task.slug, job.pk)


@task_page(kind=KIND)
@require_POST
def refresh(request: HttpRequest, task: Task) -> HttpResponse:
    assert isinstance(request.user, User)
    try:
        return redirect("linking-job", task.slug, origins.queue_refresh(task, request.user).pk)
    except InputError as error:
        messages.error(request, f"Nothing was changed: {error}.")
        return redirect("dashboard", task.slug)


@task_page()
def job_page(request: HttpRequest, task: Task, job_id: int) -> HttpResponse:
    job = get_object_or_404(task.jobs, pk=job_id, kind__in=[origins.MAKE.name, origins.REFRESH.name])
    return render(request, "linking/console/job.html", {"task": task, "job": job})


@task_page(kind=KIND)
def document_list(request: HttpRequest, task: Task) -> HttpResponse:
    return render(request, "linking/console/documents.html", found_documents(request, task))


@task_page(kind=KIND)
def document(request: HttpRequest, task: Task, document_id: int) -> HttpResponse:
    """With `chain`, only the passages that mention the chain of that number."""
    found = get_object_or_404(documents.documents_of(task), pk=document_id)
    loaded = passages.load(passages.of(task).filter(document=found).defer("likely"), task.published_run_id)
    words = passages.words_in(loaded)
    numbers = reading.numbered(passages.settled_in(loaded), words)
    chains: dict[int, list[Mention]] = {}
    for mention in filter(numbers.get, words):
        chains.setdefault(numbers[mention], []).append(mention)
    if (chosen := number_in(request.GET.get("chain"))) in chains:
        numbers = dict.fromkeys(chains[chosen], chosen)
        loaded = [each for each in loaded if numbers.keys() & each.passage.words.keys()]
    end = (number := max(number_in(request.GET.get("page")), 1)) * PASSAGES_A_PAGE
    shown = [
        (each, reading.marked(passages.text_of(each.passage), numbers))
        for each in loaded[end - PASSAGES_A_PAGE : end]
    ]
    longest = sorted(chains.items(), key=lambda pair: -len(pair[1]))[:_CHAINS_LISTED]
    context = {
        "task": task,
        "document": found,
        "page": Page(shown, number, len(loaded) > end),
        "chain_count": len(chains),
        "chosen": chosen if chosen in chains else 0,
        "chains": [(n, colour_of(n - 1), words[name_of(chain, words)], len(chain)) for n, chain in longest],
    }
    return render(request, "linking/console/document.html", context)


@task_page(kind=KIND, owners_only=True)
def adjudicate(request: HttpRequest, task: Task) -> HttpResponse:
    """`skip` is how many passages of the queue the expert has passed over."""
    skipped = min(number_in(request.GET.get("skip")), 1000)
    for pk in adjudicating.waiting(task, skipped + 1)[skipped:]:
        return redirect(reverse("linking-passage", args=[task.slug, pk], query={"skip": skipped}))
    return render(request, "linking/console/nothing_waiting.html", {"task": task, "skipped": skipped})


@task_page(kind=KIND)
def passage_page(request: HttpRequest, task: Task, item_id: int) -> HttpResponse:
    item, posted, problem = get_object_or_404(task.items.live(), pk=item_id), request.POST, ""
    passage = item.sentence.passage
    try:
        if "undo" in posted:
            adjudication.undo(task, item, number_in(posted.get("undo")))
            return redirect("linking-passage", task.slug, item.pk)
        if request.method == "POST":
            answer = dict.fromkeys(passage.words, NEW) | checking.read(posted.get("answer", ""))
            role = posted.get("role", "")
            hint = posted.get("hint", "") if role == "tutorial" else ""
            adjudication.decide(task, item, to_spans(answer), request.user, role, hint)
            saved_as = _ROLES.get(role, "gold").lower()
            messages.success(
                request, f"Passage {passage.number} of {passage.document.name} is saved as {saved_as}."
            )
            if "skip" in request.GET:
                return redirect(reverse("linking-adjudicate", args=[task.slug], query=request.GET))
            return redirect("linking-passage", task.slug, item.pk)
    except InputError as error:
        problem = str(error)
    (loaded,), before = passages.load([passage], task.published_run_id), Before(task, passage)
    item = loaded.item or item
    draft = before.applying(loaded.best, passage.words)
    passage.asked = [mention for mention in passage.questions if mention not in draft]
    votes = passages.counted_votes([loaded])[passage.sentence_id]
    context = {
        "task": task,
        "item": item,
        "loaded": loaded,
        "passage": board.of(
            passage, passage, draft, before, reverse("linking-search", args=[task.slug, item.pk])
        ),
        "language": task.corpus.html_language,
        "judged": len(votes),
        "disputes": adjudicating.disputes(votes, draft, before.answer, before.words | passage.words),
        "questions": Flag.objects.open().filter(item=item),
        "latest": item.decisions.order_by("pk").last(),
        "roles": _ROLES,
        "role": item.status if item.status in (Item.Status.CHECK, Item.Status.TUTORIAL) else "",
        "skip": number_in(request.GET["skip"]) + 1 if "skip" in request.GET else 0,
        "problem": problem,
    }
    return render(request, "linking/console/passage.html", context, status=400 if problem else 200)


urlpatterns = [
    task_path("linking/", make, "make-linking"),
    task_path("linking/refresh/", refresh, "refresh-mentions"),
    task_path("linking/<int:job_id>/", job_page, "linking-job"),
    task_path("chains/", document_list, "linking-documents"),
    task_path("chains/<int:document_id>/", document, "linking-document"),
    task_path("passages/", adjudicate, "linking-adjudicate"),
    task_path("passages/<int:item_id>/", passage_page, "linking-passage"),
]
