"""Small corpora in bracket notation."""

import json
import random
import tempfile
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

from spans import Notices, Parse, Sentence, from_brackets


def marks(notation):
    return from_brackets(notation)[1]


def record(notation, *, players=(), detectors=None, gold=False, **fields):
    """A line of the native format. The notation's own brackets are gold only if asked."""
    tokens, spans = from_brackets(notation)
    line = {"tokens": tokens, **fields}
    if gold:
        line["gold"] = spans
    if players:
        line["annotations"] = {f"p{number}": marks(answer) for number, answer in enumerate(players)}
    if detectors:
        line["detectors"] = {name: marks(answer) for name, answer in detectors.items()}
    return line


def write_lines(path, records):
    path.write_text("".join(json.dumps(line) + "\n" for line in records), encoding="utf-8")
    return path


def parsed(rows, **fields):
    """A sentence from "word/POS/relation/head" entries, with heads counted from 1 as in CoNLL-U."""
    words, pos, deps, heads = zip(*(entry.split("/") for entry in rows.split()), strict=True)
    return Sentence(
        list(words), parse=Parse([int(head) - 1 for head in heads], list(deps), list(pos)), **fields
    )


def store(records, slug="tale", **options):
    """Import into the test database. No detector is shipped for the language, so the lines' own play."""
    from corpora.importing import TaskOptions, import_files
    from spans.formats import Source

    with tempfile.TemporaryDirectory() as folder:
        file = write_lines(Path(folder, f"{slug}.jsonl"), records)
        return import_files([Source(file)], TaskOptions(slug, **{"language": "xx"} | options)).task


def add(*files, slug="tale", **options):
    """Import files, each a path or a list of lines. Returns what was imported, and the notices' messages."""
    from corpora.importing import TaskOptions, import_files
    from spans.formats import Source

    with tempfile.TemporaryDirectory() as folder:
        notices, paths = (
            Notices(),
            (
                file if isinstance(file, Path) else write_lines(Path(folder, f"file{number}.jsonl"), file)
                for number, file in enumerate(files)
            ),
        )
        sources = [Source(path, notices=notices) for path in paths]
        return import_files(sources, TaskOptions(slug, **options)), notices.messages


def lines_of(task):
    task.refresh_from_db()
    return [json.loads(line) for line in exported(task).splitlines()]


def exported(task, format="jsonl", **choices):
    return written(task, format, **choices).decode()


def written(task, format, notices=None, **choices):
    from corpora import jobs, kinds
    from corpora.results import exports

    export = exports.prepare(task, exports.Choices(format, **choices), notices or Notices())
    return b"".join(exports.write(task, export, kinds.of(task).export_rows(task, export), jobs.no_progress))


def datasheet_of(task):
    """Make a snapshot, and return its datasheet as data and as prose."""
    from corpora.results import exports, snapshots

    job = snapshots.queue(task, exports.Choices(), "CC0", None)
    work()
    with ZipFile(snapshots.file_of(job.snapshot)) as archive:
        return json.loads(archive.read("datasheet.json")), archive.read("DATASHEET.md").decode()


def toy_sentences(count, seed=0, labels=("", "")):
    """Sentences of a tiny grammar with nested gold. `labels` are those of animals and of places."""
    chance = random.Random(seed)
    animal, place = labels

    def phrase():
        noun = " ".join(
            [chance.choice(["the", "a"]), *chance.sample(["old", "red", "shy"], chance.randrange(2))]
        )
        noun += " " + chance.choice(["fox", "goat", "crow", "hare", "wolf", "mouse"])
        inner = f" from [the {chance.choice(['hill', 'wood', 'barn', 'pond'])}]{place}" * (
            chance.random() < 0.4
        )
        return f"[{noun}{inner}]{animal}"

    for number in range(count):
        verb = chance.choice(["saw", "chased", "met", "fed"])
        tokens, gold = from_brackets(
            f"{phrase()} {verb} {phrase()} {chance.choice(['', 'again', 'twice'])} ."
        )
        yield Sentence(tokens, doc=f"toy{seed}", number=number, gold=gold)


def work():
    """Do every queued job here, as a worker would."""
    from corpora import jobs
    from corpora.models import Job

    # A heartbeat has its own connection, which cannot see a job inside the test's transaction.
    with patch.object(jobs.running, "HEARTBEAT_SECONDS", 3600):
        jobs.drain(Job.objects.all())
        jobs.drain(Job.objects.all())  # Any that were postponed.
