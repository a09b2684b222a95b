"""A task's documents: a list with their progress, and each one's text with its silver."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from corpora.items import documents
from corpora.models import Task
from game import KIND
from game.console import reading
from research.console.access import task_page, task_path
from research.console.document_search import found_documents
from research.console.paging import Page, number_in

SENTENCES_A_PAGE = 100


@task_page(kind=KIND)
def document_list(request: HttpRequest, task: Task) -> HttpResponse:
    return render(request, "game/console/documents.html", found_documents(request, task))


@task_page(kind=KIND)
def document(request: HttpRequest, task: Task, document_id: int) -> HttpResponse:
    found = get_object_or_404(documents.documents_of(task), pk=document_id)
    (progress,) = documents.progress_of(task, [found])
    page_count = max(-(-progress.sentences // SENTENCES_A_PAGE), 1)
    number = min(number_in(request.GET.get("page")) or _page_with_sentence(request, found.pk), page_count)
    ids = documents.items_of(found.pk).values_list("pk", flat=True)
    lines = reading.lines_of(task, list(ids[(number - 1) * SENTENCES_A_PAGE : number * SENTENCES_A_PAGE]))
    page = Page(list(lines), number, has_more=number < page_count)
    context = {"task": task, "document": found, "progress": progress, "page": page, "page_count": page_count}
    return render(request, "game/console/document.html", context)


def _page_with_sentence(request: HttpRequest, document_id: int) -> int:
    """A sentence's page links to its place in the document by its id."""
    item = documents.items_of(document_id).filter(pk=number_in(request.GET.get("sentence"))).first()
    return documents.items_before(item).count() // SENTENCES_A_PAGE + 1 if item else 1


urlpatterns = [
    task_path("documents/", document_list, "documents"),
    task_path("documents/<int:document_id>/", document, "document"),
]
