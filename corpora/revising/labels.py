"""Add, rename, merge and define a task's labels. No stored span is rewritten.

`Task.former_labels` gives the present name of each earlier one, and whatever reads spans applies it. A name
that has been used therefore never gets another meaning.

`Task.label_guide` holds each label's "definition" and "examples". A merged label keeps its entry, which gains
"merged": the label's position and former names, for undoing the merge.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

from corpora import kinds, managing
from corpora.items import editing
from corpora.models import Task
from corpora.voters import detection
from spans import InputError

LONGEST_NAME, LONGEST_DEFINITION, LONGEST_EXAMPLE, MOST_EXAMPLES = 50, 2000, 300, 20

# Control characters other than tabs and line breaks, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Label(NamedTuple):
    name: str
    definition: str
    examples: list[str]
    former_names: list[str]  # The empty name stands for marks that were made before the task had labels.
    merged: list[str]  # Those of the former names that `unmerge` can make labels again.


def listed(task: Task) -> list[Label]:
    _check_kind(task)
    undoable = [name for name in _merges(task) if not _merged_with(task, name)]
    return [
        Label(
            name,
            entry.get("definition", ""),
            entry.get("examples", []),
            former := _former_names(task, name),
            [each for each in former if each in undoable],
        )
        for name in task.labels
        for entry in [task.label_guide.get(name, {})]
    ]


def warning_before_adding(task: Task) -> str:
    """What a user must be told before adding a label. It is empty unless that would be the task's first."""
    if listed(task):
        return ""
    warning = "The first label is given to every mark that has none, and a task cannot go back to no labels."
    if detection.shipped_of(task):
        warning += " The shipped detectors find only unlabelled noun phrases, so their votes are removed."
    return warning


def add(task: Task, name: str, definition: str = "", examples: Sequence[str] = ()) -> None:
    """Show `warning_before_adding` first."""
    with _changing(task):
        name = _new_name(task, name)
        if not task.labels:
            detection.remove_shipped(task)
        former = task.former_labels if task.labels else {"": name}
        _store(task, [*task.labels, name], former, task.label_guide | {name: _entry(definition, examples)})


def define(
    task: Task, name: str, definition: str | None = None, examples: Sequence[str] | None = None
) -> None:
    """Set what players are told about a label. What is left as `None` stays as it is."""
    with _changing(task):
        label = listed(task)[_position(task, name)]
        entry = _entry(
            label.definition if definition is None else definition,
            label.examples if examples is None else examples,
        )
        managing.change_settings(task, label_guide=task.label_guide | {name: entry})


def rename(task: Task, name: str, new_name: str) -> None:
    """The new name may be one that the same label had before."""
    with _changing(task):
        labels, guide, position = list(task.labels), dict(task.label_guide), _position(task, name)
        labels[position] = new_name = _new_name(task, new_name, renaming=name)
        guide[new_name] = guide.pop(name, {})
        _store(task, labels, _redirected(task, [name, *_former_names(task, name)], new_name), guide)


def merge(task: Task, name: str, into: str) -> None:
    """Count every mark of one label as another, which keeps its own definition."""
    with _changing(task):
        if (position := _position(task, name)) == _position(task, into):
            raise InputError(f'"{name}" cannot be merged into itself')
        former = _former_names(task, name)
        entry = task.label_guide.get(name, {}) | {"merged": {"position": position, "former_names": former}}
        labels = [each for each in task.labels if each != name]
        _store(task, labels, _redirected(task, [name, *former], into), task.label_guide | {name: entry})


def unmerge(task: Task, name: str) -> None:
    """Make a merged label one of its own again, with its marks and its definition."""
    with _changing(task):
        if name not in _merges(task):
            raise InputError(f'"{name}" is not a merged label, so there is no merge to undo')
        if outer := _merged_with(task, name):
            raise InputError(f'"{name}" is part of "{outer}", which was merged later; undo that merge first')
        labels, guide = list(task.labels), deepcopy(task.label_guide)
        merged = guide[name].pop("merged")
        labels.insert(merged["position"], name)
        _store(task, labels, _redirected(task, merged["former_names"], name), guide)


@contextmanager
def _changing(task: Task) -> Iterator[None]:
    _check_kind(task)
    with editing.exclusive_edit(task):
        yield


def _check_kind(task: Task) -> None:
    if not kinds.of(task).has_labels:
        raise InputError(f'"{task.slug}" is a {task.kind} task, which has no labels')


def _store(task: Task, labels: list[str], former: dict[str, str], guide: dict[str, Any]) -> None:
    kinds.of(task).check_options(None, labels)
    managing.change_settings(task, labels=labels, former_labels=former, label_guide=guide)


def _position(task: Task, name: str) -> int:
    if name in task.labels:
        return int(task.labels.index(name))
    if name and name in task.former_labels:
        raise InputError(
            f'"{name}" is no longer a label; its marks now count as "{task.present_label(name)}"'
        )
    raise InputError(f'the task has no label "{name}"; it has {", ".join(task.labels) or "none"}')


def _former_names(task: Task, name: str) -> list[str]:
    return sorted(former for former, present in task.former_labels.items() if present == name)


def _redirected(task: Task, names: Sequence[str], present: str) -> dict[str, str]:
    """The task's former labels, with these names leading to `present`."""
    former = task.former_labels | dict.fromkeys(names, present)
    return {name: each for name, each in former.items() if name != present}


def _merges(task: Task) -> dict[str, list[str]]:
    """Each merged label, with the former names that it had when it was merged."""
    guide = task.label_guide
    return {name: entry["merged"]["former_names"] for name, entry in guide.items() if "merged" in entry}


def _merged_with(task: Task, name: str) -> str | None:
    """The last label to be merged that had `name` among its former names. It has the most of them."""
    holders = {label: len(former) for label, former in _merges(task).items() if name in former}
    return max(holders, key=holders.__getitem__, default=None)


def _new_name(task: Task, name: str, renaming: str | None = None) -> str:
    name = " ".join(_checked(name, "a label's name", LONGEST_NAME).split())
    if not name:
        raise InputError("a label needs a name")
    if "," in name:
        raise InputError("a label's name cannot hold a comma, as lists of labels are comma-separated")
    if name in task.labels:
        advice = "; merge the two instead" if renaming not in (None, name) else ""
        raise InputError(f'the task already has the label "{name}"{advice}')
    if name in task.former_labels:
        present = task.present_label(name)
        taken = f'marks that were made as "{name}" now count as "{present}"'
        if merged := _merged_with(task, name) or (name in _merges(task) and name):
            raise InputError(f'{taken}; undo the merge of "{merged}", or choose another name')
        if present != renaming:
            raise InputError(f'{taken}; rename "{present}" back, or choose another name')
    return name


def _entry(definition: str, examples: Sequence[str]) -> dict[str, Any]:
    lines = [line for example in examples for line in example.splitlines() if line.strip()]
    if len(lines) > MOST_EXAMPLES:
        raise InputError(f"a label has at most {MOST_EXAMPLES} examples, and these are {len(lines)}")
    return {
        "definition": _checked(definition, "a definition", LONGEST_DEFINITION),
        "examples": [_checked(line, "an example", LONGEST_EXAMPLE) for line in lines],
    }


def _checked(text: str, what: str, longest: int) -> str:
    text = text.replace("\r\n", "\n").strip()
    if len(text) > longest:
        raise InputError(f"{what} is at most {longest:,} characters long, and this has {len(text):,}")
    if found := _UNPRINTABLE.search(text):
        raise InputError(f"{what} cannot hold the unprintable character U+{ord(found[0]):04X}")
    return text
