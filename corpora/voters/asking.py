"""The job that asks a language model about a task's sentences, and stores its answers as detections.

A sentence is claimed and counted against the cap before it is sent, so neither a second worker nor a restart
sends it again. Every write here holds the lock on the corpus, as an owner's changes do.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from corpora import jobs
from corpora.crowd.choosing import wanting_detection
from corpora.db import sql
from corpora.events import VotesChanged, announce
from corpora.items.loading import as_played, item_pages, sentence_of
from corpora.models import Corpus, Detection, Detector, Item, Job, LanguageModel, Question, Task
from detectors.llm import Answer, Prompt, Server, ServerError, align, choose_examples
from spans import InputError, Sentence
from spans.overlap import Overlap
from spans.span import scored_to_rows

SENTENCES_A_JOB = 50
AHEAD = 5  # So many unjudged sentences of each difficulty are asked about before they are dealt.
RETRY_AFTER = timedelta(minutes=5)
_MOST_REFUSALS = 3  # In a row. Then the fault is probably not the sentences'.
_EXAMPLE_CANDIDATES = 200


class _Ended(Exception):
    """An owner has removed the model, or asked for all its answers again."""


def switched_on() -> QuerySet[LanguageModel]:
    return (
        LanguageModel.objects.filter(detector__task__deleted_at=None)
        .exclude(detector__mode=Detector.Mode.OFF)
        .exclude(detector__task__state=Task.State.ARCHIVED)
    )


def wanted(model: LanguageModel) -> list[int]:
    """The ids of the items for one job, the most urgent first."""
    is_new, ids = ~Exists(model.questions.filter(item=OuterRef("pk"))), list[int]()
    for items in wanting_detection(model.detector.task, model.detector.name, AHEAD):
        ids += items.filter(is_new).order_by("pk").values_list("pk", flat=True)[: SENTENCES_A_JOB - len(ids)]
    return list(dict.fromkeys(ids))


def _ask(job: Job, progress: jobs.Progress) -> None:
    """A server's failure goes in the model's row, and not in the job's, so that nothing waits for it."""
    ASK.of(job.its_task).filter(state=Job.State.DONE).delete()
    if not (model := switched_on().filter(detector__task=job.its_task).first()):
        return
    try:
        _ask_wanted(model, _agreed_server(model), progress)
    except _Ended:
        pass
    except InputError as error:
        may_pass = not isinstance(error, ServerError) or error.cause is ServerError.Cause.UNAVAILABLE
        due_at = timezone.now() + RETRY_AFTER if may_pass else None
        LanguageModel.objects.filter(pk=model.pk).update(error=str(error), due_at=due_at)


def _agreed_server(model: LanguageModel) -> Server:
    if str(server := Server.from_environment()) != model.server:
        raise InputError(f"the site now uses {server}, not {model.server}; set the cap again to allow that")
    return server


def _ask_wanted(model: LanguageModel, server: Server, progress: jobs.Progress) -> None:
    prompt, ids = _prompt(model), wanted(model)
    if model.error:  # The first may be the cause, and must not hold up the others for ever.
        ids = ids[1:] + ids[:1]
    refused: dict[str, ServerError] = {}  # The latest in a row, by digest.
    for done, item_id in enumerate(ids):
        progress(done, len(ids))
        if not (sentence := _claim(model, item_id)):
            continue
        digest = _digest(sentence)
        try:
            answer = align(sentence, server.ask(prompt.messages(sentence)), prompt.labels, prompt.overlap)
        except ServerError as error:
            if error.cause is not ServerError.Cause.SENTENCE:
                if error.cause is not ServerError.Cause.TIMEOUT:
                    _release(model, digest)
                raise
            _store(model, digest, Answer(None, Counter(refused=1)))
            refused[digest] = error
            if len(refused) == _MOST_REFUSALS:
                break
        else:
            _store(model, digest, answer, answered_by=server.model)
            refused.clear()
    if refused and not model.answered_by:  # It has refused everything, so the settings are at fault.
        for digest in refused:
            _release(model, digest, {"refused": 1})
    if refused and (len(refused) == _MOST_REFUSALS or not model.answered_by):
        raise refused.popitem()[1]


def _prompt(model: LanguageModel) -> Prompt:
    """From the task as it is now. The examples are recorded first, so that the model never votes on them."""
    task, labels = model.detector.task, {}
    for label in task.guide_for_players():
        marked = ", ".join(phrase for example in label["examples"] for phrase in example[1::2])
        labels[label["name"]] = f"{label['definition']}{f' (such as {marked})' * bool(marked)}".strip()
    candidates = _example_candidates(model)
    examples = choose_examples(candidates.values())
    for item_id, sentence in candidates.items():
        if any(sentence is each for each in examples):
            _record_example(model, item_id, _digest(sentence))
    return Prompt(labels, task.guidelines, Overlap(task.overlap), examples)


def _example_candidates(model: LanguageModel) -> dict[int, Sentence]:
    """Sentences with their known answers as gold, by item, with the earlier examples first.

    Evaluation gold is only ever scored against, and the checks are the model's own test.
    """
    task = model.detector.task
    items = Item.objects.live().filter(task=task, retired=False)
    items = items.exclude(gold__isnull=False, role__in=["evaluation", "check"])
    items = items.filter(Q(gold__isnull=False) | Q(status=Item.Status.ADJUDICATED))
    earlier = items.filter(pk__in=model.questions.filter(is_example=True).values("item"))
    first = list(items.order_by("pk").values_list("pk", flat=True)[:_EXAMPLE_CANDIDATES])
    found = {}
    for page in (*item_pages(earlier), *item_pages(Item.objects.filter(pk__in=first))):
        for pk, each in page.items():
            gold = [s for s in as_played(task, each.known_answer or ()) if s.label in (task.labels or [""])]
            found[pk] = replace(each.sentence, gold=Overlap(task.overlap).keep_compatible(gold))
    return found


def _record_example(model: LanguageModel, item_id: int, digest: str) -> None:
    if model.questions.filter(item=item_id, is_example=True).exists():
        return
    with _locked(model):
        model.questions.get_or_create(item_id=item_id, defaults={"digest": digest})
        same_text = model.questions.filter(digest=digest)
        same_text.update(is_example=True)
        items = Item.objects.filter(pk__in=same_text.values("item"))
        if Detection.objects.filter(item__in=items, detector=model.detector.name).update(votes=False):
            announce(VotesChanged(model.detector.task, items, lost=True))


def _claim(model: LanguageModel, item_id: int) -> Sentence | None:
    """The item's sentence, if this worker is to send it. A text that was asked before gets that answer."""
    with _locked(model):
        item = Item.objects.live().select_related("sentence__document").filter(pk=item_id).first()
        if not item or model.questions.filter(item=item).exists():
            return None
        digest = _digest(sentence := sentence_of(item))
        if earlier := model.questions.filter(digest=digest).order_by("pk").first():
            model.questions.create(
                item=item, digest=digest, spans=earlier.spans, is_example=earlier.is_example
            )
            _store_detections(model, model.questions.filter(item=item))
            return None
        if not switched_on().filter(pk=model.pk, asked__lt=F("cap")).update(asked=F("asked") + 1):
            return None
        model.questions.create(item=item, digest=digest)
        return sentence


def _release(model: LanguageModel, digest: str, counts: Mapping[str, int] | None = None) -> None:
    """Take back a claim, and any counts made for it, as the server did no work."""
    with _locked(model):
        model.questions.filter(digest=digest, is_example=False).delete()
        model.asked, model.counts = model.asked - 1, Counter(model.counts) - Counter(counts)
        model.save(update_fields=["asked", "counts"])


def _store(model: LanguageModel, digest: str, answer: Answer, answered_by: str = "") -> None:
    with _locked(model):
        model.counts, model.error = Counter(model.counts) + answer.counts, ""
        if answered_by and answered_by not in model.answered_by:
            model.answered_by.append(answered_by)
        model.save(update_fields=["counts", "error", "answered_by"])
        if answer.spans is not None:
            model.questions.filter(digest=digest).update(spans=scored_to_rows(answer.spans))
            _store_detections(model, model.questions.filter(digest=digest))


def _store_detections(model: LanguageModel, questions: QuerySet[Question]) -> None:
    answered = questions.filter(spans__isnull=False, item__isnull=False).exclude(
        item__status=Item.Status.REMOVED
    )
    detections = [
        Detection(item_id=pk, detector=model.detector.name, spans=spans, votes=not is_example)
        for pk, spans, is_example in answered.values_list("item", "spans", "is_example")
    ]
    Detection.objects.bulk_create(detections, ignore_conflicts=True)
    if detections and Detector.objects.filter(pk=model.detector_id, mode=Detector.Mode.VOTE).exists():
        announce(
            VotesChanged(model.detector.task, Item.objects.filter(pk__in=[d.item_id for d in detections]))
        )


@contextmanager
def _locked(model: LanguageModel) -> Iterator[None]:
    """A transaction in which the model's totals are up to date."""
    with transaction.atomic():
        sql.lock(Corpus, model.detector.task.corpus_id)
        try:
            model.refresh_from_db(fields=["asked", "counts", "answered_by"])
        except LanguageModel.DoesNotExist:
            raise _Ended from None
        yield


def _digest(sentence: Sentence) -> str:
    return hashlib.blake2b(json.dumps(sentence.tokens).encode(), digest_size=16).hexdigest()


ASK = jobs.JobType("llm", "Asking the language model", _ask, "detection")
