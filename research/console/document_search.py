"""The search by name above a list of a task's documents."""

from typing import Any

from django.http import HttpRequest

from corpora.items import documents
from corpora.models import Task
from research.console.paging import page_of


def found_documents(request: HttpRequest, task: Task) -> dict[str, Any]:
    """A page's variables: the `name` that was asked for, the `page`, and its `documents` with progress."""
    name = request.GET.get("q", "").replace("\0", "").strip()[:200]
    page = page_of(request, documents.documents_of(task, name))
    return {"task": task, "name": name, "page": page, "documents": documents.progress_of(task, page.rows)}
