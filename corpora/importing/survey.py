"""The first pass: check the files against the task, and store nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from corpora import kinds
from corpora.importing.copies import notice_copies
from corpora.importing.options import TaskOptions
from corpora.models import Task
from spans import InputError, Sentence, formats
from spans.formats import Source, mmax2
from spans.formats.gathering import gather
from spans.formats.source import SPLIT_LONG_HINT
from spans.language import UNKNOWN, cannot_be_english
from spans.matching import chunks, has_spans
from spans.sentence import MAX_TOKENS

MAX_NAME = 500
_SAMPLE_TOKENS = 5000
_SENTENCES_SHOWN = 3


class SurveyedFile(NamedTuple):
    source: Source
    format: str
    digest: str  # SHA-256.
    sentences: int


@dataclass
class Survey:
    language: str
    files: list[SurveyedFile] = field(default_factory=list)
    has_spans: bool = False
    documents: int = 0
    gold: int = 0
    judgements: int = 0
    first_sentences: list[Sentence] = field(default_factory=list)
    sentences: int = 0
    labels: set[str] = field(default_factory=set)  # Of the judgements.
    gold_label: str = ""  # One that the gold has.
    detectors: dict[str, None] = field(default_factory=dict)
    sample: list[str] = field(default_factory=list)
    lengths: Counter[int] = field(default_factory=Counter)

    def add(self, sentence: Sentence, labels: set[str]) -> None:
        self.sentences += 1
        self.has_spans = self.has_spans or has_spans(sentence)
        self.gold += len(sentence.gold or ())
        self.judgements += len(sentence.annotations)
        self.lengths[len(sentence.tokens)] += 1
        self.labels |= labels
        self.gold_label = self.gold_label or max((span.label for span in sentence.gold or ()), default="")
        self.detectors |= dict.fromkeys(sentence.detectors)
        if len(self.sample) < _SAMPLE_TOKENS:
            self.sample += sentence.tokens
        if len(self.first_sentences) < _SENTENCES_SHOWN:
            self.first_sentences.append(sentence)


def read(source: Source, format: str, task: Task | None, options: TaskOptions) -> Iterator[Sentence]:
    """A file's sentences, with the layers that the task will store."""
    kind = kinds.named(task.kind if task else options.kind)
    for sentence in formats.read_file(source, format):
        if options.as_detector:
            _as_detection(sentence, options.as_detector.strip(), source)
        if options.role and sentence.role == "evaluation" and sentence.gold is not None:
            sentence.role = options.role
        yield kind.check_sentence(sentence, source)


def survey(sources: Iterable[Source], task: Task | None, options: TaskOptions) -> Survey:
    """Read every file to its end. A second copy of one of them is skipped, with a notice."""
    options.check(task)
    language = task.corpus.language if task else options.language or "en"
    found, empty, seen = Survey(language), [], set()
    allowed, former = (task.labels, task.former_labels) if task else (options.labels, {})
    files = gather(replace(source, language=language) for source in sources)
    for source in files:
        format = formats.format_of(source)
        if (digest := _digest(source, format)) in seen:
            source.notice("the import already has a file with this very content, so this one is skipped")
            continue
        before, doc = found.sentences, None
        for chunk in chunks(read(source, format, task, options)):
            notice_copies(chunk, source, options)
            for sentence in chunk:
                found.add(sentence, _checked_labels(sentence, allowed, former, source))
                found.documents, doc = found.documents + (sentence.doc != doc), sentence.doc
        if found.sentences == before:
            empty.append(source)
        seen.add(digest)
        found.files.append(SurveyedFile(source, format, digest, found.sentences - before))
    if len(empty) == len(files):
        raise (
            empty[0].error("the file holds no sentences")
            if empty
            else InputError("there are no files to import")
        )
    for source in empty:
        source.notice("a file without sentences is passed over")
    if task is None and found.gold_label and not (options.labels or found.labels):
        cause = f"the gold has labels, such as {found.gold_label}"
        files[0].notices.add(f"{cause}, but players choose none unless the task has them; see --labels")
    if task is None and options.language is None and cannot_be_english(found.sample):
        kinds.named(options.kind).check_options(UNKNOWN, options.labels)
        found.language = UNKNOWN
        files[0].notices.add(
            "the text is not English, so it gets no parser unless you name its language (--lang)"
        )
    return found


def _digest(source: Source, format: str) -> str:
    """A hash of all that decides what is read: the file, its companions, and the column or level chosen."""
    parts = [source, *map(source.beside, source.place.annotators.values())]
    if format == "brat" and source.holds(source.path.with_suffix(".txt")):
        parts.append(source.beside(source.path.with_suffix(".txt")))
    if format == "mmax2":
        parts += mmax2.files_of(source)
    choices = [source.text_column if format == "labelstudio" else source.level]
    if formats.FORMATS[format].rows:
        choices = [source.text_column, source.level if format == "xlsx" else None, source.tag_names]
        choices += source.fields
    digest = hashlib.sha256("\n".join(filter(None, choices)).encode())
    for part in parts:
        with part.open() as file:
            while piece := file.read(1 << 20):
                digest.update(piece)
    return digest.hexdigest()


def _as_detection(sentence: Sentence, name: str, source: Source) -> None:
    """Make the sentence's spans the named detector's, and drop its other layers."""
    answers = [sentence.gold] if sentence.gold is not None else list(sentence.annotations.values())
    layers = [dict.fromkeys(spans, 1.0) for spans in answers] or list(sentence.detectors.values())
    if sentence.spans is not None:
        layers = [sentence.spans]
    if len(layers) > 1:
        raise source.error(
            "this has the spans of several annotators or detectors, so it is not one detector's",
            sentence.line,
        )
    if (sentence.gold is not None) + (sentence.spans is not None) + len(sentence.annotations) + len(
        sentence.detectors
    ) > 1:
        source.notice(
            "only one layer of spans is the detector's, and the others are not stored", sentence.line
        )
    sentence.gold, sentence.spans, sentence.role, sentence.annotations = None, None, "evaluation", {}
    sentence.detectors = {name: layers[0]} if layers else {}


def _checked_labels(
    sentence: Sentence, allowed: list[str] | None, former: Iterable[str], source: Source
) -> set[str]:
    """Raise unless the task can take the sentence. Returns the labels of its judgements."""
    labels = {span.label for marks in sentence.annotations.values() for span in marks} - {""}
    if len(sentence.tokens) > MAX_TOKENS:
        cause = f"this sentence has {len(sentence.tokens):,} tokens, and the limit is {MAX_TOKENS:,}"
        raise source.error(cause if source.split_long else f"{cause}; {SPLIT_LONG_HINT}", sentence.line)
    if max(map(len, [sentence.doc, *sentence.annotations, *sentence.detectors])) > MAX_NAME:
        cause = f"the name of a document, annotator or detector is at most {MAX_NAME} characters long"
        raise source.error(cause, sentence.line)
    if allowed is not None and (unknown := labels - {*allowed, *former}):
        has = f"only {', '.join(allowed)}" if allowed else "no labels"
        cause = f'a judgement has the label "{min(unknown)}", but the task has {has}'
        raise source.error(f"{cause}; add it to the task's labels first", sentence.line)
    if sentence.spans is not None:
        source.notice(
            '"spans" is not stored, as silver comes from the judgements; see --as-detector', sentence.line
        )
    return labels
