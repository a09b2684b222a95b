"""Kinds of task. The core asks a task's `TaskKind` for all that differs, and never tests which kind it has.

A kind is a Django app that calls `register` when it is ready. `docs/extending.md` shows how to add one.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, ClassVar, NamedTuple, TypeAlias

from django.db.models import Model
from django.http import HttpRequest, HttpResponse

from corpora import events, jobs
from corpora.items.loading import LoadedItem, stored_sentences, texts_of
from corpora.models import Document, Import, Item, Player, Run, Task
from corpora.models.items import Items
from spans import InputError, Sentence, Span
from spans.formats import Format, Source
from spans.formats.writing import Request
from spans.span import ScoredSpans


class Preset(NamedTuple):
    """One answer to "What players mark" on the upload page. With `labels` of `None`, the user types them."""

    title: str
    labels: Sequence[str] | None = ()
    overlap: str | None = None


class Tab(NamedTuple):
    """A tab of the console. `pages` names the URL that it opens, and then any others that belong to it."""

    title: str
    pages: Sequence[str]
    to_change: bool = False  # Shown only to those who may change the task.


class NewSentence(NamedTuple):
    id: int
    sentence: Sentence
    position: int  # For `Item.position`.


class ItemWriter(ABC):
    """Makes the items of one import. Both methods are called inside a transaction."""

    def __init__(self, task: Task, source: Import, role: str | None, lengths: Counter[int]) -> None:
        """`role` is the import's role for gold. `lengths` counts the sentences by length."""
        self.task, self.source, self.role, self.lengths = task, source, role, lengths

    def write(self, new: Sequence[NewSentence]) -> None:
        """Called for each chunk of sentences, just after they are stored."""

    @abstractmethod
    def finish(self, group: str) -> None:
        """Show the new items, or queue the jobs that will make them. All jobs get this `group`."""


class AnsweredCheck(NamedTuple):
    item_id: int
    tokens: list[str]
    answer: list[Span]
    known_answer: list[Span]
    withdrawn: int  # Marks that the player made and took back.
    judgement_id: int = 0  # As first given. The halves of a split check share it, and count as one check.


class CheckScore(NamedTuple):
    """Trust is `right` / `possible`, once that covers 5 checks and 10 points. `fails` is any further test."""

    right: int
    possible: int
    fails: bool = False


class Outline(NamedTuple):
    """As much of a judged item as it takes to choose a sample."""

    item_id: int
    doc: str
    tokens: list[str]
    annotations: dict[str, int]  # The ids of the judgements that count, by pseudonym.
    is_check: bool


class Prediction(NamedTuple):
    """One item's silver."""

    spans: ScoredSpans
    doubt: float  # How many spans are expected to be wrong or missing.
    discounted: Mapping[str, str] = {}  # By pseudonym, the suspect group of each judgement with no weight.


# A fitted model. Each item's prediction may depend only on the model and that item.
Predictor: TypeAlias = Callable[[Sequence[LoadedItem]], list[Prediction]]


class Aggregated(NamedTuple):
    """What a run stores. Without a saved `model`, every change to the task takes a new run."""

    method: str
    annotators: dict[str, dict[str, Any]]  # Any figures, by pseudonym.
    predictions: list[Prediction]  # One for each item.
    model: bytes | None = None  # For `TaskKind.load_model`.
    untested_detectors: Sequence[str] = ()  # Those that are set to vote, but had no say.


class Export(NamedTuple):
    """What to write. `export_rows` leaves out silver below `threshold`, and if there are `judgement_ids`,
    any other judgements that count. A refreshed export passes the ids that its run read."""

    request: Request
    run_id: int | None
    threshold: float
    judgement_ids: Container[int] | None = None
    suspect: int = 0  # How many of the judgements are suspect.


class Census(ABC):
    """Collects the figures of a snapshot's datasheet, while the snapshot's rows are written."""

    def __init__(self, task: Task, export: Export) -> None:
        self.task, self.export = task, export

    def add(self, row: Any) -> None:
        """Called for each row."""

    @abstractmethod
    def summary(self) -> dict[str, Any]: ...


class TaskKind(ABC):
    name: ClassVar[str]  # Stored in `Task.kind`.
    item_noun: ClassVar[str]  # What the console calls an item.
    subject: ClassVar[str]  # What the console says that a task without labels is about.
    job_types: ClassVar[Sequence[jobs.JobType]] = ()

    def react(self, event: events.Event) -> None:
        """Called for each event of a task of this kind, to update the kind's own derived data."""

    # Making a task and its items.

    presets: ClassVar[Mapping[str, Preset]]
    defaults: ClassVar[Mapping[str, Any]] = {}  # For a new task's fields.
    has_labels: ClassVar[bool] = False
    # Whether each sentence is one item, answered with spans in it. Only then can files attach to stored
    # sentences, and can sentences be corrected, merged or given gold one by one.
    items_are_sentences: ClassVar[bool] = False
    can_learn: ClassVar[bool] = False  # Whether it has the setting "Learn from the players".
    item_writer: ClassVar[type[ItemWriter]]

    def check_options(self, language: str | None, labels: Sequence[str] | None) -> None:
        """Raise `InputError` unless a task of this kind can have this language and these labels."""

    def check_sentence(self, sentence: Sentence, source: Source) -> Sentence:
        """Return the sentence without any layer that `item_writer` won't store, or raise `InputError`."""
        return sentence

    def set_up(self, task: Task, imported_detectors: Collection[str]) -> None:
        """Called once for a new task, before its first sentences are stored."""

    def reusable_texts(self, task: Task) -> Iterator[Sentence]:
        """The sentences that another task gets when it copies this one, without any spans."""
        return (sentence for _, sentence in texts_of(stored_sentences(task)))

    def before_deleting(self, items: Items) -> None:
        """Called in the transaction that deletes these items, with all the rows that point to them."""

    def load_demo(self) -> None:
        """Create the kind's demo task, unless it exists."""

    # Collecting answers.

    # Models with an `item` and a `player`. Like a judgement, such a row means that the player has seen it.
    seen_in: ClassVar[Sequence[type[Model]]] = ()
    retraining_page: ClassVar[str]  # The name of the URL for a player who has failed the checks once.

    @abstractmethod
    def play_page(self, request: Any, task: Task) -> HttpResponse:
        """Answer `/play/SLUG/`. The request is a `crowd.pages.PlayerRequest`."""

    @abstractmethod
    def score_checks(self, task: Task, answered: Sequence[AnsweredCheck]) -> CheckScore:
        """Score one player's answers to the checks."""

    has_workbench: ClassVar[bool] = False  # If so, it needs a `document_page` and an `adjudication_page`.

    def workbench_page(self, request: HttpRequest, task: Task, user: Any, document: Document) -> HttpResponse:
        """A document that is this user's to annotate. `crowd.annotating` stores the answers."""
        raise NotImplementedError

    def check_answer(self, task: Task, item: Item, answer: Sequence[Span]) -> None:
        """Raise `InputError` unless an expert may save this answer."""
        raise InputError(f"a {self.name} task takes no decisions")

    # Aggregating and reporting.

    has_experts: ClassVar[bool] = False  # Whether `run_parameters` reads `crowd.experts.names`.

    @abstractmethod
    def run_parameters(self, task: Task) -> dict[str, Any]:
        """All that an aggregation depends on, apart from the votes. It is stored with the run."""

    def sample_size(self) -> int | None:
        """With more judged items than this, a run fits on a `sample`. The kind must then keep a model."""
        return None

    def sample(self, outlines: Iterable[Outline]) -> list[Outline]:
        """Read all the outlines, and choose the items to `aggregate`. The model predicts the others."""
        return list(outlines)

    @abstractmethod
    def aggregate(
        self, task: Task, items: Sequence[LoadedItem], parameters: dict[str, Any]
    ) -> Aggregated: ...

    def load_model(self, saved: bytes) -> Predictor:
        """Read an `Aggregated.model`, or raise `InputError`, which causes a new run."""
        raise InputError(f"a {self.name} task keeps no model")

    def before_publishing(self, task: Task, run: Run) -> None:
        """Act on a run's silver. If the worker dies here, the run is repeated."""

    @abstractmethod
    def compute_report(
        self, task: Task, name: str, run_id: int | None, progress: jobs.Progress
    ) -> dict[str, Any]:
        """A report's figures as JSON data. The one named "dashboard" also calls `reports.save_annotators`."""

    def report_file(self, task: Task, progress: jobs.Progress) -> str:
        """The HTML for `tileattack report --task`."""
        raise InputError(
            f"the report of a {self.name} task is its dashboard, and a snapshot holds the figures"
        )

    # Exporting.

    formats: ClassVar[Mapping[str, Format]]  # From `WRITABLE`, with writers for the rows of `export_rows`.
    census: ClassVar[type[Census]]

    @abstractmethod
    def export_rows(self, task: Task, export: Export) -> Iterator[Any]:
        """The rows of an export, in corpus order. Each is a dataclass that names its document in `doc`."""

    # Pages. `docs/extending.md` lists the templates that the core looks for in the folder `templates`.

    templates: ClassVar[str]
    urls: ClassVar[str]  # A module with `urlpatterns`, and optionally `websocket_patterns`.
    tabs: ClassVar[Sequence[Tab]] = ()  # Besides the shared ones.
    # The names of URLs in the console. The first takes a document's id.
    document_page: ClassVar[str] = ""
    adjudication_page: ClassVar[str] = ""
    # Templates to include: on a player's profile, and on the Publish page of any task of sentences.
    profile_card: ClassVar[str] = ""
    next_step_card: ClassVar[str] = ""

    def adapt_form(self, name: str, form: Any) -> None:
        """Change the console's form "settings", "publish" or "workbench", such as to remove a field."""

    def console_context(
        self, request: HttpRequest, task: Task, page: str, context: dict[str, Any]
    ) -> dict[str, Any]:
        """Further variables for this kind's version of one of the console's shared pages."""
        return {}

    # A player's personal data.

    @abstractmethod
    def personal_data(self, player: Player) -> dict[str, Any]:
        """What this kind's tables hold about the player, for "Download my data"."""

    def erase_player(self, player: Player) -> None:
        """Delete whatever would still show a player who has deleted their account."""

    def profile_context(self, player: Player, today: date) -> dict[str, Any]:
        """Variables for the player's profile page."""
        return {}


registered: dict[str, TaskKind] = {}  # In the order of `INSTALLED_APPS`. The first is the default.


def register(kind: TaskKind) -> None:
    registered[kind.name] = kind
    jobs.register(*kind.job_types)
    events.subscribe(lambda event: kind.react(event) if event.task.kind == kind.name else None)


def named(name: str | None) -> TaskKind:
    if name is not None and name not in registered:
        raise InputError(f'"{name}" is no kind of task; choose from {", ".join(registered)}')
    return registered[name or next(iter(registered))]


def of(task: Task) -> TaskKind:
    return named(task.kind)
