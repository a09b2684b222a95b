"""A task as a file."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from corpora import jobs, kinds, runs
from corpora.loading import LoadedItem, load_items
from corpora.models import Decision, Job, Task
from spans import InputError, Sentence, formats
from spans.batches import batched
from spans.errors import Notices
from spans.formats.writing import Request
from spans.span import spans_from_rows

KEPT_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Choices:
    """A format with room for one layer gets silver, or gold while there is none. The two are never mixed."""

    format: str = "jsonl"
    layer: str | None = None
    label: str = ""
    threshold: float = 0.0

    def request(self, has_silver: bool, notices: Notices) -> Request:
        if not 0 <= self.threshold <= 1:
            raise InputError(f"the threshold is a probability from 0 to 1, not {self.threshold}")
        return formats.request_for(
            self.format, self.layer or ("spans" if has_silver else "gold"), self.label, notices
        )


def checked(task: Task, choices: Choices) -> Choices:
    """With the format's own name. Raises `InputError` unless the task can be written so."""
    format, kind = choices.request(True, Notices()).format, kinds.named(task.kind)
    if kind and format not in kind.FORMATS:
        raise InputError(f"this kind of task is written as {', '.join(kind.FORMATS)}, not as {format}")
    return replace(choices, format=format)


def write(task: Task, choices: Choices, notices: Notices, progress: jobs.Progress) -> Iterator[bytes]:
    if kind := kinds.named(task.kind):
        return kind.write(task, runs.pin_published(task, timezone.now()), checked(task, choices))
    return pieces(task, *prepare(task, choices, notices), progress)


def prepare(task: Task, choices: Choices, notices: Notices) -> tuple[Iterator[Sentence], Request]:
    """Every sentence in corpus order, with its judgements and the published run's silver."""
    run_id = runs.pin_published(task, timezone.now())
    request = choices.request(run_id is not None, notices)
    if run_id is None:
        notices.add("the task has no silver yet, as no judgement has been aggregated")
    return finished(load_items(task, run_id=run_id), choices.threshold), request


def finished(loaded: Iterable[LoadedItem], threshold: float) -> Iterator[Sentence]:
    """The sentences as they are published: experts' decisions over silver, and silver over the threshold."""
    for batch in batched(loaded):
        standing = Decision.objects.filter(standing_on__in=[each.item_id for each in batch])
        decisions = {decision.item_id: decision for decision in standing.select_related("expert")}
        for each in batch:
            sentence = each.sentence
            if each.excluded:
                sentence.extra["excluded_annotations"] = each.excluded
            if decision := decisions.get(each.item_id):
                _overrule(sentence, decision)
            if sentence.role == "adjudicated" and sentence.gold is not None:
                sentence.spans = dict.fromkeys(sentence.gold, 1.0)
            elif sentence.spans and threshold:
                sentence.spans = {span: p for span, p in sentence.spans.items() if p >= threshold}
            yield sentence


def _overrule(sentence: Sentence, decision: Decision) -> None:
    if sentence.gold is not None and sentence.role != "adjudicated":
        sentence.extra["earlier_gold"] = {"role": sentence.role, "spans": sentence.gold}
    sentence.gold, sentence.role = spans_from_rows(decision.spans), "adjudicated"
    expert = decision.expert.username if decision.expert else None
    sentence.extra["adjudicated"] = {"by": expert, "at": decision.created_at.isoformat(timespec="seconds")}


def write_for_download(task: Task, job: Job, progress: jobs.Progress) -> dict[str, Any]:
    choices, notices = checked(task, Choices(**job.arguments["choices"])), Notices()
    if job.arguments.get("refresh"):
        runs.refresh(task)
    draft = file_of(job).with_name(uuid.uuid4().hex)
    draft.parent.mkdir(exist_ok=True)
    with draft.open("wb") as file:
        file.writelines(write(task, choices, notices, progress))
    size = draft.replace(file_of(job)).stat().st_size
    return {"name": file_name(task, choices.format), "size": size, "notices": list(notices)}


def pieces(
    task: Task, sentences: Iterable[Sentence], request: Request, progress: jobs.Progress
) -> Iterator[bytes]:
    def counted() -> Iterator[Sentence]:
        for done, sentence in enumerate(sentences):
            progress(done, max(done, task.sentences_in_play))
            yield sentence

    # doccano and Label Studio refuse a span without a label.
    label = request.label or ("mention" if request.format in ("doccano", "labelstudio") else "")
    return formats.write_as(counted(), replace(request, label=label))


def file_name(task: Task, format: str) -> str:
    chosen = formats.WRITABLE[format]
    return f"{task.slug}-{format}.zip" if chosen.write_files else task.slug + chosen.suffix


def file_of(job: Job) -> Path:
    return Path(settings.EXPORT_FOLDER) / str(job.pk)


def discard_old(now: datetime) -> None:
    for file in Path(settings.EXPORT_FOLDER).glob("*"):
        with suppress(FileNotFoundError):
            if datetime.fromtimestamp(file.stat().st_mtime, UTC) < now - KEPT_FOR:
                file.unlink()
