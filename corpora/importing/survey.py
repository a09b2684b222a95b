"""The first pass: check the files against the task, and store nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from corpora import kinds
from corpora.importing.options import TaskOptions
from corpora.importing.repeats import Repeats
from corpora.models import Import, Task
from spans import InputError, Sentence, formats
from spans.formats import Source, mmax2
from spans.formats.gathering import gather
from spans.language import UNKNOWN, cannot_be_english

MAX_TOKENS = 2000
MAX_NAME = 500
_SAMPLE_TOKENS = 5000
_SENTENCES_SHOWN = 3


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


def survey(sources: Iterable[Source], task: Task | None, options: TaskOptions) -> Survey:
    """Read every file to its end. One that the task already holds is skipped, with a notice."""
    options.check(task)
    language = task.corpus.language if task else options.language or "en"
    stored = stored_files(task) if task else set()
    found, empty = Survey(language), []
    kind = kinds.named(task.kind if task else options.kind)
    files = gather(replace(source, language=language) for source in sources)
    for source in files:
        format = formats.format_of(source)
        digest = _digest(source, format)
        if digest in stored or digest in found.files:
            source.notice("the task already has a file with this very content, so this one is skipped")
            continue
        file, before = SurveyedFile(source, format, Repeats(source, task, options.owner_id)), found.sentences
        for sentence in file.repeats.watch(formats.FORMATS[format].read(source)):
            sentence = kind.check_sentence(sentence, source)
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
        kind.check_options(UNKNOWN, options.labels)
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
    choice = source.text_column if format in ("csv", "doccano", "labelstudio") else source.level
    digest = hashlib.sha256((choice or "").encode())
    for part in parts:
        with part.open() as file:
            while piece := file.read(1 << 20):
                digest.update(piece)
    return digest.hexdigest()


def stored_files(task: Task) -> set[str]:
    finished = Import.objects.filter(corpus=task.corpus_id).exclude(finished_at=None)
    return {digest for files in finished.values_list("files", flat=True) for digest in files}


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
