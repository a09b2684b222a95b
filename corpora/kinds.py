"""Where a kind of task other than the game plugs in. Its app registers it, so no import points up."""

from collections.abc import Callable, Container, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from corpora.loading import LoadedItem
from corpora.models import Job, Run, Task
from spans import Sentence
from spans.span import ScoredSpans

if TYPE_CHECKING:
    from corpora.exports import Choices

Progress = Callable[[int, int], None]

_MODULES: dict[str, str] = {}


class Aggregated(NamedTuple):
    """What a run stores. `spans` and `doubt` follow the items that it read."""

    method: str
    parameters: dict[str, Any]
    annotators: dict[str, dict[str, Any]]
    spans: list[ScoredSpans]
    doubt: list[float]


class Kind(Protocol):
    """An import stores only such a task's texts. Its items are made afterwards, by a job of the kind FIND."""

    FORMATS: Sequence[str]
    DATASHEET: str  # A template.
    DEFAULTS: dict[str, Any]  # Of a new task's columns.

    def check_line(self, sentence: Sentence) -> None:
        """Raise `InputError` if a line that is being imported cannot be taken."""

    def perform(self, task: Task, job: Job, progress: Progress) -> dict[str, Any]:
        """Do a job of the kind FIND or RANKER."""

    def aggregate(self, task: Task, loaded: Sequence[LoadedItem]) -> Aggregated: ...

    def after_run(self, task: Task, run: Run) -> None:
        """Before the run is published, so that it is repeated if its worker dies."""

    def figures(self, task: Task, run_id: int | None) -> dict[str, Any]: ...

    def write(
        self, task: Task, run_id: int | None, choices: "Choices", only: Container[int] | None = None
    ) -> Iterator[bytes]:
        """An export, as a zip if the format has several files. `only` holds the judgements to write."""

    def write_files(
        self, task: Task, run_id: int | None, choices: "Choices"
    ) -> Iterator[tuple[str, str]]: ...

    def ensure_demo(self) -> None: ...


def register(name: str, module: str) -> None:
    _MODULES[name] = module


def named(name: str) -> Kind | None:
    """`None` for the span game."""
    return cast(Kind, import_module(_MODULES[name])) if name in _MODULES else None


def registered() -> list[Kind]:
    return list(filter(None, map(named, _MODULES)))
