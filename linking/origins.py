"""Make a linking task from a span task, refresh its mentions, and flag the wrong ones there."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from corpora import jobs, kinds
from corpora.crowd import access, judging
from corpora.db.bulk import pages
from corpora.importing import Imported, TaskOptions, import_files
from corpora.items import editing
from corpora.items.documents import documents_of, items_of
from corpora.items.loading import load_items
from corpora.models import Document, Item, Job, Membership, Player, Task
from corpora.results import freshness, runs
from corpora.revising import replacing
from linking import KIND, building, passages
from linking.answers import NOT_A_PHRASE, Answer, Mention
from linking.models import Origin, Passage
from linking.text import Text
from spans import InputError, Notices, Sentence, formats
from spans.carrying import SpanMap
from spans.formats import Source
from spans.wording import amounts

Layer = Origin.Layer


def options_for(source: Task, slug: str, layer: str, owner_id: int | None, **more: Any) -> TaskOptions:
    """Raises `InputError` unless such a task can be made. It is as private as its source."""
    if not kinds.of(source).items_are_sentences:
        raise InputError(f'the task "{source.slug}" is no span task, so it has no mentions to link')
    if layer not in Layer.values:
        raise InputError(f'"{layer}" is no source of mentions; choose from {", ".join(Layer.values)}')
    if Task.objects.filter(slug=slug).exclude(state=Task.State.IMPORTING).exists():
        raise InputError(f'the name "{slug}" is taken; choose another')
    usual = {"title": f"{source.title:.190}: chains", "audience": source.audience}
    given: dict[str, Any] = usual | {name: value for name, value in more.items() if value is not None}
    language = source.corpus.language
    options = TaskOptions(slug, language=language, kind=KIND, owner_id=owner_id, must_be_new=True, **given)
    options.check(None)
    return options


def make(source: Task, options: TaskOptions, layer: str, progress: jobs.Progress = jobs.no_progress) -> Task:
    def record(imported: Imported) -> None:
        Origin.objects.create(task=imported.task, source=source, layer=layer)
        Task.objects.filter(pk=imported.task.pk).update(countries=source.countries)
        for member in source.members.all():
            imported.task.members.get_or_create(user_id=member.user_id, defaults={"role": member.role})

    sentences = (each for _, found in _documents(source, layer) for each in found)
    if (imported := import_sentences(sentences, options, progress, record)) is None:
        wanted = Layer(layer).label.lower().replace(", then", " or")
        raise InputError(f'the task "{source.slug}" has no mentions yet in its {wanted}')
    return imported.task


def import_sentences(
    sentences: Iterable[Sentence],
    options: TaskOptions,
    progress: jobs.Progress = jobs.no_progress,
    on_finish: Any = lambda imported: None,
) -> Imported | None:
    """Import them, and make their passages. Returns `None` if there are none."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "mentions.jsonl")).open("wb") as file:
            file.writelines(formats.write(sentences, "jsonl"))
        if not path.stat().st_size:
            return None
        imported = import_files([Source(path, format="jsonl")], options, progress, on_finish)
    jobs.complete(building.BUILD.of(imported.task), progress)
    imported.task.refresh_from_db()
    return imported


def origin_of(task: Task, user: User | None = None) -> Origin:
    """Raises `InputError` unless the task can be refreshed, by this user if there is one."""
    if not (origin := Origin.objects.filter(task=task).select_related("source__corpus").first()):
        raise InputError(f'the task "{task.slug}" was not made from a span task')
    if origin.source.deleted_at:
        raise InputError("the span task that this one was made from has been deleted")
    if user and not access.role_in(origin.source, user):
        raise InputError("only the team of the span task can take mentions from it")
    return origin


def refresh(task: Task, notices: Notices, progress: jobs.Progress = jobs.no_progress) -> str:
    """Take the span task's present mentions and its new documents, and say what changed.

    It goes document by document, so a refresh that was cut short is finished by the next.
    """
    with editing.exclusive_edit(task):
        origin = origin_of(task)
    jobs.complete(building.BUILD.of(task), progress)
    counts, own = Counter[str](), {each.name: each for each in documents_of(task)}
    total = documents_of(origin.source).count()

    def new_sentences() -> Iterator[Sentence]:
        for done, (name, found) in enumerate(_documents(origin.source, origin.layer, keeping=own)):
            if document := own.pop(name, None):
                counts.update(_refresh_document(task, document, found, notices))
            else:
                yield from found
            progress(done, total)

    added = import_sentences(new_sentences(), TaskOptions(task.slug), progress)
    for name in own:
        notices.add("a document that the span task lacks keeps its mentions; you can remove it", name)
    Origin.objects.filter(pk=origin.pk).update(refreshed_at=timezone.now())
    changes = [
        ("Added {}.", {"document": added.documents if added else 0, "mention": counts["added"]}),
        ("Removed {}.", {"mention": counts["removed"]}),
        ("Relabelled {}.", {"mention": counts["relabelled"]}),
        ("Opened {} again, for the new mentions.", {"judged passage": counts["reopened"]}),
    ]
    said = [words.format(amount) for words, numbers in changes if (amount := amounts(numbers))]
    return " ".join(said) or "The mentions have not changed."


def flag_phrases(passage: Passage, player: Player, answer: Answer, before: Answer, now: datetime) -> None:
    """Tell the span task which mentions a player calls no phrase. `before` is an answer that this revises."""
    doubted = [
        mention for each in (answer, before) for mention, reply in each.items() if reply == NOT_A_PHRASE
    ]
    if not doubted or not (origin := Origin.objects.filter(task=passage.task_id).first()):
        return
    text, name = passages.text_of(passage), passage.document.name
    items = origin.source.items.filter(sentence__document__name=name).exclude(status=Item.Status.REMOVED)
    for index in sorted({text.locate(mention)[0] for mention in doubted}):
        sentence = text.sentences[index]
        wrong = [m for m in answer if answer[m] == NOT_A_PHRASE and text.locate(m)[0] == index]
        same = items.filter(sentence__text=sentence.text)
        if item := same.filter(sentence__number=sentence.number).first() or same.first():
            for current in replacing.current_versions(item.pk):
                judging.flag_phrases(current, player, list(map(text.words, wrong)), now)


def _documents(source: Task, layer: str, keeping: Iterable[str] = ()) -> Iterator[tuple[str, list[Sentence]]]:
    """Each document that has mentions, or is named in `keeping`. Its sentences have them as their gold."""
    run_id, names = runs.pin_published(source, timezone.now()), set(keeping)
    for document in (each for page in pages(documents_of(source)) for each in page):
        items, sentences = items_of(document.pk), []
        decided = set(items.exclude(decision=None).values_list("pk", flat=True))
        for each in load_items(source, run_id=run_id, among=items):
            found, marks = each.sentence, each.known_answer
            if layer == Layer.SILVER and each.item_id not in decided and found.role != "adjudicated":
                marks = None
            if marks is None and layer != Layer.GOLD and found.spans is not None:
                marks = list(found.spans)
            sentences.append(building.with_only_gold(found, marks))
        is_lesson = not items.exclude(status=Item.Status.TUTORIAL).exists()
        if document.name in names or (any(each.gold for each in sentences) and not is_lesson):
            yield document.name, sentences


def _refresh_document(
    task: Task, document: Document, given: list[Sentence], notices: Notices
) -> dict[str, int]:
    """The text here never changes, so the mentions of a corrected sentence are moved onto its old tokens."""
    text, before = building.read(document), building.labels_of(document)
    labels: dict[Mention, str] = {}
    theirs, ours = ([tuple(each.tokens) for each in some] for some in (given, text.sentences))
    for change, a, b, c, d in SequenceMatcher(None, theirs, ours, autojunk=False).get_opcodes():
        if change != "equal":
            cause = "the span task's text has changed, and this task keeps the old one"
            notices.add(f"{cause}; to get the new text, remove the document here and refresh", document.name)
        if change == "insert":
            gone = Text(text.sentences[c:d], text.starts[c])
            labels |= {mention: before[mention] for mention in gone.within(before)}
        elif change != "delete":
            marks = [dict.fromkeys(each.gold or (), 1.0) for each in given[a:b]]
            for index, spans in enumerate(SpanMap(given[a:b], text.sentences[c:d]).scores(marks), c):
                for span in list(spans)[: building.MOST_MENTIONS]:
                    labels.setdefault(text.mention(index, span), span.label)
    if labels == before:
        return {}
    return {
        "added": len(labels.keys() - before.keys()),
        "removed": len(before.keys() - labels.keys()),
        "relabelled": sum(before.get(mention, label) != label for mention, label in labels.items()),
        "reopened": building.set_mentions(task, document, text, labels),
    }


def queue_making(source: Task, user: User, slug: str, layer: str, **more: Any) -> Job:
    if not (user.is_staff and access.role_in(source, user) == Membership.Role.OWNER):
        raise InputError("that takes an owner of the span task whose account may make tasks")
    options_for(source, slug, layer, user.pk, **more)
    return MAKE.enqueue(source, user_id=user.pk, slug=slug, layer=layer, more=more)


def queue_refresh(task: Task, user: User) -> Job:
    origin_of(task, user)
    return REFRESH.enqueue(task, user_id=user.pk)


def _make_in_job(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    source, slug, layer = job.its_task, job.arguments["slug"], job.arguments["layer"]
    # An earlier attempt may have made it, and died before it could say so.
    if job.attempts == 1 or not source.linked_in.filter(task__slug=slug).exists():
        options = options_for(source, slug, layer, job.user_id, **job.arguments["more"])
        if layer != Layer.GOLD:
            freshness.refresh_in_job(source, progress)
        make(source, options, layer, progress)
    return {"task": slug, "summary": "The linking task is ready."}


def _refresh_in_job(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    origin, notices = origin_of(job.its_task), Notices()
    if origin.layer != Layer.GOLD:
        freshness.refresh_in_job(origin.source, progress)
    return {"summary": refresh(job.its_task, notices, progress), "notices": list(notices)}


MAKE = jobs.JobType("link", "Making a linking task", _make_in_job, queue="files", read_only=True)
REFRESH = jobs.JobType("mentions", "Refreshing the mentions", _refresh_in_job, "files", changes_votes=True)
