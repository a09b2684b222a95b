"""Give a notice for each document that another task already has, whatever its file or format was."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from django.contrib.auth.models import User

from corpora.crowd.access import tasks_of
from corpora.importing.options import TaskOptions
from corpora.items.finding import digest_of
from corpora.models import Document
from spans import Sentence
from spans.formats import Source
from spans.matching import opening_text


def notice_copies(chunk: Sequence[Sentence], source: Source, options: TaskOptions) -> None:
    names = {digest_of(opening_text(document)): name for name, document in groupby(chunk, attrgetter("doc"))}
    stored = Document.objects.filter(digest__in=names, is_removed=False, source__finished_at__isnull=False)
    if options.owner_id:  # Do not reveal another team's tasks.
        stored = stored.filter(corpus__tasks__in=tasks_of(User.objects.get(pk=options.owner_id)))
    tasks = dict(stored.exclude(corpus__tasks__slug=options.slug).values_list("digest", "corpus__name"))
    for digest, name in names.items():
        if digest in tasks:
            source.notices.add(
                f'this text is already in the task "{tasks[digest]}"', f'{source.name}, "{name}"'
            )
