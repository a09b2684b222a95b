"""Experts: annotators whose judgements the crowd does not overturn, and whose work always counts."""

from corpora import kinds
from corpora.crowd import suspects, trust
from corpora.events import SettingsChanged, announce
from corpora.models import Player, Task
from spans import InputError

_CHANGED = frozenset({"experts"})


def names(task: Task) -> list[str]:
    """Their pseudonyms, sorted."""
    return sorted(task.trusts.filter(is_expert=True).values_list("player__pseudonym", flat=True))


def set_expert(task: Task, player: Player, is_expert: bool) -> None:
    """Marking someone counts all their work again. Unmarking them puts them back under the checks."""
    if not kinds.of(task).has_experts:
        raise InputError(f"a {task.kind} task has no experts")
    with suspects.reviewed_afterwards(task) as vouched:
        record = trust.locked_record(task, player)
        if record.is_expert == is_expert:
            return
        record.is_expert = is_expert
        (trust.pardon if is_expert else trust.rescore)(task, record)
        vouched.append(player.pk)
        announce(SettingsChanged(task, _CHANGED))


def announce_new_name(player: Player) -> None:
    """A fitted model knows its experts by pseudonym. The caller holds a transaction."""
    for task in Task.objects.filter(trusts__player=player, trusts__is_expert=True).order_by("pk"):
        announce(SettingsChanged(task, _CHANGED))
