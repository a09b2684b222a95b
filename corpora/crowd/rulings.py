"""Groups of suspect annotators, and an owner's rulings on them: exclude a group, clear it, or undo that."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet

from corpora.crowd import suspects, trust
from corpora.db import sql
from corpora.db.bulk import id_list
from corpora.models import Corpus, Ruling, Task, Trust
from spans import InputError


class Reason(NamedTuple):
    title: str
    explanation: str


REASONS = {
    suspects.FAST: Reason(
        "too fast",
        "Many answers came faster than anyone can read the sentence, and nothing shows that they are right.",
    ),
    suspects.BLIND: Reason(
        "ignoring the text",
        "The marks ignore the text or agree with nobody else’s, so the model gives them no weight.",
    ),
    suspects.COPY: Reason(
        "copied answers",
        "The marks repeat another annotator’s, mistakes included, so the model gives them no weight. "
        "That annotator still counts, and is not listed here.",
    ),
}


class Group(NamedTuple):
    name: str
    members: Counter[str]  # How many suspect judgements each has, by pseudonym.

    @property
    def reason(self) -> Reason:
        return reason_of(self.name)

    @property
    def judgements(self) -> int:
        return self.members.total()

    @property
    def annotators(self) -> list[str]:
        return [name for name, _ in self.members.most_common()]


def reason_of(group: str) -> Reason:
    return REASONS[suspects.reason_for(group)]


def groups(task: Task) -> list[Group]:
    """Those that await a ruling, with the most judgements first."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    rows = suspects.of(task).values_list("suspect", "player__pseudonym").annotate(Count("pk"))
    for group, name, count in sorted(rows):
        found[str(group)][name] = count
    return sorted(map(Group, found, found.values()), key=lambda group: -group.judgements)


def suspect_work(found: Iterable[Group], pseudonym: str) -> dict[str, int]:
    """How many of one annotator's judgements are suspect, by the title of the reason."""
    counts = Counter[str]()
    for group in found:
        counts[group.reason.title] += group.members[pseudonym]
    return dict(+counts)


def standing(task: Task) -> QuerySet[Any]:
    """The rulings that still apply to somebody, the latest first. Each has the number of its `annotators`."""
    return task.rulings.annotate(annotators=Count("members")).filter(annotators__gt=0).order_by("-pk")


def rule(task: Task, group: str, *, excludes: bool) -> Ruling:
    """Exclude all who are in the group now, or else clear them, so that their work is never suspect."""
    with suspects.reviewed_afterwards(task) as vouched:
        sql.lock(Corpus, task.corpus_id)
        suspected = suspects.of(task).values_list("suspect", "player").distinct()
        players = sorted(player for name, player in suspected if name == group)
        Trust.objects.bulk_create((Trust(task=task, player_id=pk) for pk in players), ignore_conflicts=True)
        records = task.trusts.filter(player__in=id_list(players), state=Trust.State.TRUSTED, is_expert=False)
        if not (members := _locked(records)):
            raise InputError(f"there is no group {group!r} among the suspects now")
        ruling = task.rulings.create(group=group, excludes=excludes)
        task.trusts.filter(player__in=id_list(members)).update(ruling=ruling)
        if excludes:
            trust.exclude_all(task, members)
        else:
            vouched += members
    return ruling


def undo(task: Task, ruling_id: int) -> None:
    """Someone whom an owner has since included or excluded by name stays as they are."""
    with suspects.reviewed_afterwards(task) as vouched:
        sql.lock(Corpus, task.corpus_id)
        if not (ruling := task.rulings.filter(pk=ruling_id).first()):
            raise InputError(f"there is no ruling {ruling_id} to undo")
        members = _locked(ruling.members.all())
        ruling.delete()
        if ruling.excludes:
            trust.readmit_all(task, members)
        else:
            vouched += members


def _locked(records: QuerySet[Trust]) -> list[int]:
    """Returns the players' ids."""
    return list(records.select_for_update(no_key=True).order_by("player").values_list("player", flat=True))
