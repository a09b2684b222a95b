"""The first pass: check the files against the task, and store nothing."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.contrib.auth.models import User

from corpora import kinds
from corpora.access import role_in
from corpora.importing.repeats import Repeats
from corpora.models import Import, Item, Membership, Task
from spans import InputError, Sentence, formats
from spans.formats import Source, mmax2
from spans.formats.gathering import gather
from spans.language import UNKNOWN, cannot_be_english, check_language
from spans.sentence import ROLES

MAX_TOKENS = 2000
MAX_NAME = 500
MAX_JUDGEMENTS = 1000
_SAMPLE_TOKENS = 5000
_SENTENCES_SHOWN = 3


@dataclass(frozen=True)
class TaskOptions:
    """The task to import into. What is left as `None` comes from the task, the files or the defaults."""

    slug: str
    title: str | None = None
    language: str | None = None
    labels: list[str] | None = None
    judgements_wanted: int | None = None
    # The role of the gold on every line that gives it none but the default.
    role: str | None = None
    overlap: str | None = None
    glints: bool | None = None
    audience: str | None = None
    guidelines: str | None = None
    # The account that asks. It owns a new task, and may add only to a task that it owns.
    owner_id: int | None = None
    must_be_new: bool = False
    kind: str | None = None

    @staticmethod
    def split_labels(text: str | None) -> list[str] | None:
        """The labels in a list such as "PER, LOC"."""
        return list(dict.fromkeys(filter(None, map(str.strip, (text or "").split(","))))) or None

    def check(self, task: Task | None) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", self.slug):
            raise InputError(
                f'"{self.slug}" cannot name a task; use up to 50 letters, digits, hyphens and underscores'
            )
        if self.language is not None:
            check_language(self.language)
        if self.title and len(self.title) > 200:
            raise InputError("a task's title is at most 200 characters long")
        if self.judgements_wanted is not None and not 1 <= self.judgements_wanted <= MAX_JUDGEMENTS:
            raise InputError(f"the number of judgements must be from 1 to {MAX_JUDGEMENTS}")
        if self.role is not None and self.role not in ROLES:
            raise InputError(f'"{self.role}" is not a role; choose from {", ".join(ROLES)}')
        if self.overlap is not None and self.overlap not in Task.Overlap.values:
            raise InputError(f'"{self.overlap}" is no overlap; choose from {", ".join(Task.Overlap.values)}')
        if self.audience is not None and self.audience not in Task.Audience.values:
            raise InputError(
                f'"{self.audience}" is no audience; choose from {", ".join(Task.Audience.values)}'
            )
        if self.kind is not None and self.kind not in Task.Kind.values:
            raise InputError(f'"{self.kind}" is no kind of task; choose from {", ".join(Task.Kind.values)}')
        if self.kind == Task.Kind.SHELL_NOUNS and (self.labels or self.language not in (None, "en")):
            raise InputError("a shell-noun task is in English, and has no labels")
        if task is None:
            return
        self.check_rights(task)
        for name, asked, has in [
            ("language", self.language, task.corpus.language),
            ("labels", self.labels and sorted(self.labels), sorted(task.labels)),
            ("kind", self.kind, task.kind),
            ("title", self.title, task.title),
            ("number of judgements", self.judgements_wanted, task.judgements_wanted),
            ("overlap", self.overlap, task.overlap),
            ("audience", self.audience, task.audience),
            ("glints", self.glints, task.glints),
        ]:
            if asked not in (None, "", []) and asked != has:
                raise InputError(
                    f'the task "{task.slug}" exists, and an import cannot change its {name} '
                    f"({'on' if has is True else has or 'none'}); leave that out, or name a new task"
                )

    def check_rights(self, task: Task) -> None:
        owner = self.owner_id and User.objects.filter(pk=self.owner_id).first()
        if self.must_be_new or (
            self.owner_id and (not owner or role_in(task, owner) != Membership.Role.OWNER)
        ):
            raise InputError(f'the name "{task.slug}" is taken; choose another')
        if task.state == Task.State.ARCHIVED:
            raise InputError(f'the task "{task.slug}" is archived')


class SurveyedFile(NamedTuple):
    source: Source
    format: str
    repeats: Repeats


@dataclass
class Survey:
    language: str
    files: dict[str, SurveyedFile] = field(default_factory=dict)  # By SHA-256.
    documents: int = 0
    gold: int = 0
    judgements: int = 0
    first_sentences: list[Sentence] = field(default_factory=list)
    sentences: int = 0
    labels: set[str] = field(default_factory=set)
    detectors: dict[str, None] = field(default_factory=dict)
    sample: list[str] = field(default_factory=list)
    lengths: Counter[int] = field(default_factory=Counter)

    def add(self, sentence: Sentence, labels: set[str]) -> None:
        self.sentences += 1
        self.gold += len(sentence.gold or ())
        self.judgements += len(sentence.annotations)
        self.lengths[len(sentence.tokens)] += 1
        self.labels |= labels
        self.detectors |= dict.fromkeys(sentence.detectors)
        if len(self.sample) < _SAMPLE_TOKENS:
            self.sample += sentence.tokens
        if len(self.first_sentences) < _SENTENCES_SHOWN:
            self.first_sentences.append(sentence)

    def levels(self) -> dict[int, int]:
        """The level of a sentence of each length: its fifth, from the shortest. Too few have no order."""
        levels, shorter, total = {}, 0, self.lengths.total()
        for length, count in sorted(self.lengths.items()):
            levels[length] = Item.LEVELS * shorter // total if total >= Item.LEVELS else 0
            shorter += count
        return levels


def survey(sources: Iterable[Source], task: Task | None, options: TaskOptions) -> Survey:
    """Read every file to its end. One that the task already holds is passed over, with a notice."""
    options.check(task)
    language = task.corpus.language if task else options.language or "en"
    stored = stored_files(task) if task else set()
    found, empty = Survey(language), []
    kind = kinds.named(task.kind if task else options.kind or Task.Kind.SPANS)
    files = gather(replace(source, language=language) for source in sources)
    for source in files:
        format = formats.format_of(source)
        digest = _digest(source, format)
        if digest in stored or digest in found.files:
            source.notice("the task already has a file with this very content, so this one is skipped")
            continue
        file, before = SurveyedFile(source, format, Repeats(source, task, options.owner_id)), found.sentences
        for sentence in file.repeats.watch(formats.FORMATS[format].read(source)):
            if kind:
                sentence = _text_alone(sentence, kind, source)
            found.add(sentence, _checked_labels(sentence, task.labels if task else options.labels, source))
        if found.sentences == before:
            empty.append(source)
        found.documents += len(file.repeats.digests)
        found.sentences -= file.repeats.skipped_sentences
        found.files[digest] = file
    if len(empty) == len(files):
        raise (
            empty[0].error("the file holds no sentences")
            if empty
            else InputError("there are no files to import")
        )
    for source in empty:
        source.notice("a file without sentences is passed over")
    if task is None and options.language is None and cannot_be_english(found.sample):
        if kind:
            raise InputError("the text is not English, and a shell-noun task has to be")
        found.language = UNKNOWN
        files[0].notices.add(
            "the text is not English, so it gets no parser unless you name its language (--lang)"
        )
    return found


def _digest(source: Source, format: str) -> str:
    """Of all that decides what is read: the file, its companions, and the column or level chosen."""
    parts = [source, *map(source.beside, source.place.annotators.values())]
    if format == "brat" and source.holds(source.path.with_suffix(".txt")):
        parts.append(source.beside(source.path.with_suffix(".txt")))
    if format == "mmax2":
        parts += mmax2.files_of(source)
    choice = source.text_column if format in ("csv", "doccano", "labelstudio") else source.level
    digest = hashlib.sha256((choice or "").encode())
    for part in parts:
        with part.open() as file:
            while piece := file.read(1 << 20):
                digest.update(piece)
    return digest.hexdigest()


def existing_task(options: TaskOptions) -> Task | None:
    return Task.objects.filter(slug=options.slug).exclude(state=Task.State.IMPORTING).first()


def stored_files(task: Task) -> set[str]:
    finished = Import.objects.filter(corpus=task.corpus_id).exclude(finished_at=None)
    return {digest for files in finished.values_list("files", flat=True) for digest in files}


def _text_alone(sentence: Sentence, kind: kinds.Kind, source: Source) -> Sentence:
    try:
        kind.check_line(sentence)
    except InputError as error:
        raise source.error(error, sentence.line) from None
    if sentence.gold or sentence.annotations:
        source.notice("this kind of task takes only the text, so the spans are not stored", sentence.line)
    return replace(sentence, gold=None, annotations={}, detectors={}, spans=None)


def _checked_labels(sentence: Sentence, allowed: list[str] | None, source: Source) -> set[str]:
    """Raise unless the task can take the sentence. Returns the labels of its judgements."""
    labels = {span.label for marks in sentence.annotations.values() for span in marks} - {""}
    if len(sentence.tokens) > MAX_TOKENS:
        cause = f"this sentence has {len(sentence.tokens):,} tokens, and the limit is {MAX_TOKENS:,}"
        raise source.error(cause, sentence.line)
    if max(map(len, [sentence.doc, *sentence.annotations, *sentence.detectors])) > MAX_NAME:
        cause = f"the name of a document, annotator or detector is at most {MAX_NAME} characters long"
        raise source.error(cause, sentence.line)
    if allowed is not None and (unknown := labels - set(allowed)):
        has = f"only {', '.join(allowed)}" if allowed else "no labels"
        raise source.error(
            f'a judgement has the label "{min(unknown)}", but the task has {has}', sentence.line
        )
    if sentence.spans is not None:
        source.notice('"spans" is not stored, as silver is worked out from the judgements', sentence.line)
    return labels
