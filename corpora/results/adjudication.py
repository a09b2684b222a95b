"""What an expert saves for a sentence: a decision, or gold. Each save is a `Decision`, and can be undone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.db import transaction

from corpora import kinds
from corpora.items import editing
from corpora.items.loading import LoadedItem, as_played
from corpora.models import Decision, Import, Item, Task
from corpora.models.items import NO_GOLD
from corpora.results import queues
from spans import InputError, Sentence
from spans.overlap import Overlap
from spans.span import ScoredSpans, Span, in_order

GOLD_ROLES = ("tutorial", "check", "evaluation", "training")
MOST_TUTORIAL_STEPS = 12
LONGEST_HINT = 500
MOST_SPANS = 500


class Draft(NamedTuple):
    """The spans that an expert starts from."""

    source: str  # "decision", "gold", "silver", "detector", or empty if there is nothing to start from.
    spans: list[Span]
    unfit: list[Span]  # Those of the source that the task's present labels or overlap rule forbid.


def doubt_about(probability: float | None, marks: int, judges: int) -> float:
    """How near a span is to a toss-up, from 0 to 0.5. Without a probability, its share of votes is used."""
    return min(marks / (judges + 2) if probability is None else 1 - probability, 0.5)


def sharpest_doubt(sentence: Sentence, silver: ScoredSpans) -> float:
    """The highest `doubt_about` any span: the least probable one kept, or the most marked one dropped."""
    dropped = [span for answer in sentence.annotations.values() for span in answer if span not in silver]
    most_marks = max(Counter(dropped).values()) if dropped else 0
    least_probability = min(silver.values(), default=1)
    return max(doubt_about(p, most_marks, len(sentence.annotations)) for p in (least_probability, None))


def waiting(task: Task, position: int = 0, role: str = "") -> Item | None:
    """The item at this position in the queue for gold of this role, or without a role for decisions."""
    chosen = queues.upcoming(task, role, position + 1)[position:]
    return Item.objects.select_related("sentence__document", "decision").filter(pk__in=chosen).first()


def draft(task: Task, item: Item, loaded: LoadedItem) -> Draft:
    """The known answer, or else silver, or else a detector's spans. It is never evaluation gold."""
    sentence = loaded.sentence
    if item.decision_id or (item.gold is not None and item.role != "evaluation"):
        source, spans = "decision" if item.decision_id else "gold", loaded.known_answer or []
    elif sentence.spans is not None:
        source, spans = "silver", list(sentence.spans)
    elif sentence.detectors:
        found = sentence.detectors.get(task.best_detector, next(iter(sentence.detectors.values())))
        source, spans = "detector", [span for span, score in found.items() if score >= 0.5]
    else:
        source, spans = "", []
    spans = as_played(task, spans)
    fit = Overlap(task.overlap).keep_compatible(span for span in spans if span.label in (task.labels or [""]))
    return Draft(source, fit, [span for span in spans if span not in fit])


def decide(
    task: Task, item: Item, spans: Sequence[Span], expert: Any, role: str = "", hint: str = ""
) -> Decision:
    """Save an expert's answer as gold of this role, or without a role as the item's decision.

    A decision leaves any gold as it is, as evaluating without the hard sentences would flatter.
    """
    _check_role_and_hint(role, hint := hint.strip())
    # Asked before taking the lock, as it may read all the task's items.
    is_sampled = role == "evaluation" and item.pk in queues.upcoming(task, role, queues.SAMPLE_HEAD)
    with _locked(task, item, for_gold=bool(role)) as item:
        # The expert's page may have been opened before a label was renamed.
        spans = [span._replace(label=task.present_label(span.label)) for span in spans]
        kinds.of(task).check_answer(task, item, spans)
        _check_suits(task, item, role, is_sampled=is_sampled)
        values: dict[str, Any] = {}
        if role:
            gold = [list(span) for span in in_order(spans)]
            values = {"gold": gold, "role": role, "hint": hint, "gold_source_id": None}
        if role != "evaluation":
            values["decision_id"] = None  # An earlier decision would override the new gold.
        before = {name: getattr(item, name) for name in values}
        saved = item.decisions.create(spans=in_order(spans), expert=expert, role=role, before=before)
        editing.revise(task, item.pk, **(values if role else {"decision_id": saved.pk}))
    return saved


def undo(task: Task, item: Item, decision_id: int | None = None) -> bool:
    """Take back the item's latest save, and return whether there was one to take back.

    With `decision_id` only that save is taken back, so repeating the call does nothing.
    """
    saves = Decision.objects.filter(item=item).order_by("pk")
    if not (saved := (saves if decision_id is None else saves.filter(pk=decision_id)).last()):
        return False
    with _locked(task, item, for_gold=bool(saved.role)) as item:
        if not saves.filter(pk=saved.pk).exists():
            return False
        if saves.filter(pk__gt=saved.pk).exists():
            raise InputError("this sentence has been saved again since; undo that first, on its own page")
        if saved.role and (item.gold, item.role, item.gold_source_id) != (saved.spans, saved.role, None):
            raise InputError("an import has replaced this sentence's gold since; undo that import first")
        before = saved.before or {"decision": saves.filter(pk__lt=saved.pk, role="").last()}
        if Import.objects.filter(pk=before.get("gold_source_id") or 0, undone_at__isnull=False).exists():
            before |= NO_GOLD  # The gold that this save replaced has been taken back since.
        editing.revise(task, item.pk, **before)
        saved.delete()
    return True


def set_retired(task: Task, item: Item, retired: bool) -> None:
    """A retired sentence is no longer dealt. It keeps its judgements, and stays in exports."""
    with _locked(task, item, for_gold=False) as item:
        if item.status != Item.Status.TUTORIAL:
            editing.revise(task, item.pk, retired=retired)


@contextmanager
def _locked(task: Task, item: Item, *, for_gold: bool) -> Iterator[Item]:
    """A transaction that yields the item as it is now. Gold cannot change during an import."""
    with editing.exclusive_edit(task) if for_gold else transaction.atomic():
        row = Item.objects.filter(pk=item.pk, task=task)
        row.lock()
        if not (current := row.live().select_related("sentence").first()):
            raise InputError("this sentence has been corrected or removed")
        yield current


def _check_role_and_hint(role: str, hint: str) -> None:
    if role and role not in GOLD_ROLES:
        raise InputError(f'"{role}" is not a role that can be saved; choose from {", ".join(GOLD_ROLES)}')
    if hint and role != "tutorial":
        raise InputError("only a tutorial step has a hint")
    if len(hint) > LONGEST_HINT:
        raise InputError(f"a hint has at most {LONGEST_HINT} characters, and this one has {len(hint)}")
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in hint):
        raise InputError("the hint holds a null character or half a surrogate pair")


def check_spans(task: Task, item: Item, spans: Sequence[Span]) -> None:
    """An answer that comes whole must follow the same rules as a player's marks."""
    length, overlap = len(item.sentence.tokens), Overlap(task.overlap)
    if len(spans) > (most := max(MOST_SPANS, length)):
        raise InputError(f"an answer has at most {most} spans")
    for index, span in enumerate(spans):
        name = f"the span [{span.start}, {span.end}]"
        if not 0 <= span.start < span.end <= length:
            raise InputError(f"{name} is not in this sentence, which has {length} tokens")
        if span.label not in (task.labels or [""]):
            allowed = f"choose from {', '.join(task.labels)}" if task.labels else "this task has no labels"
            raise InputError(f"{name} has the label {span.label!r}; {allowed}")
        for other in spans[:index]:
            if other[:2] == span[:2]:
                raise InputError(f"{name} is given twice")
            if overlap.forbids(span, other):
                raise InputError(f"{name} overlaps [{other.start}, {other.end}], and this task is {overlap}")


def _check_suits(task: Task, item: Item, role: str, *, is_sampled: bool) -> None:
    if role == "evaluation" and item.gold is not None:
        raise InputError("this sentence has gold already")
    if role == "evaluation" and not is_sampled:
        raise InputError(
            f"evaluation gold is only for the next {queues.SAMPLE_HEAD} sentences of the random sample, "
            "and this is not one of them"
        )
    if role in ("check", "tutorial") and item.retired:
        raise InputError("this sentence is out of play, so no player would see it; put it back first")
    is_new_step = role == "tutorial" and item.status != Item.Status.TUTORIAL
    if is_new_step and queues.count_gold(task, role).made >= MOST_TUTORIAL_STEPS:
        raise InputError(f"the tutorial is full, with {MOST_TUTORIAL_STEPS} steps")
