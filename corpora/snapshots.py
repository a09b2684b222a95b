"""Snapshots: an export and its datasheet in one zip. It is stored, so its bytes never change."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from corpora import exports, jobs, kinds, runs
from corpora.loading import LoadedItem, load_items
from corpora.models import Job, Run, Snapshot, Task
from spans import InputError, Notices, Sentence

_SETTINGS = ("kind", "labels", "overlap", "glints", "judgements_wanted", "policy", "trust_bar", "guidelines")


def make(task: Task, job: Job, progress: jobs.Progress) -> dict[str, Any]:
    if Snapshot.objects.filter(job=job).exists():
        return {}  # An earlier attempt finished, and died before it could say so.
    runs.refresh(task)
    run = Run.objects.filter(pk=runs.pin_published(task, timezone.now()) or 0).first()
    if run is None:
        raise InputError("there is no silver to publish, as nobody has judged a sentence yet")
    choices, notices, census = (
        exports.checked(task, exports.Choices(**job.arguments["choices"])),
        Notices(),
        _Census(),
    )
    request, kind = choices.request(True, notices), kinds.named(task.kind)
    if kind:
        pieces = kind.write(task, run.pk, choices, set(runs.judgements_read(run)))
    else:
        sentences = census.counting(exports.finished(_as_the_run_read(task, run), choices.threshold))
        pieces = exports.pieces(task, sentences, request, progress)
    name, path = (
        exports.file_name(task, request.format),
        Path(settings.SNAPSHOT_FOLDER, f"{uuid.uuid4().hex}.zip"),
    )
    path.parent.mkdir(exist_ok=True)
    try:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            with archive.open(name, "w", force_zip64=True) as file:
                file.writelines(pieces)
            sheet = _datasheet(task, run) | (kind.figures(task, run.pk) if kind else census.summary())
            sheet |= {
                "file": name,
                "format": request.format,
                "layer": request.layer,
                "notices": list(notices),
            }
            sheet |= {"threshold": choices.threshold, "licence": job.arguments["licence"]}
            template = kind.DATASHEET if kind else "research/datasheet.md"
            archive.writestr("datasheet.json", json.dumps(sheet, ensure_ascii=False, indent=1) + "\n")
            archive.writestr("DATASHEET.md", render_to_string(template, {"sheet": sheet}))
        with path.open("rb") as stored:
            digest = hashlib.file_digest(stored, "sha256").hexdigest()
        described = {"file": path.name, "sha256": digest, "size": path.stat().st_size, "datasheet": sheet}
        Snapshot.objects.create(task=task, job=job, run=run, **described)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return {}


def file_of(snapshot: Snapshot) -> Path:
    return Path(settings.SNAPSHOT_FOLDER, snapshot.file)


def _as_the_run_read(task: Task, run: Run) -> Iterator[LoadedItem]:
    """Without the judgements that came after it, so that the silver follows from the file's own data."""
    read = set(runs.judgements_read(run))
    for each in load_items(task, run_id=run.pk):
        for name in [name for name, pk in each.judgement_ids.items() if pk not in read]:
            del each.sentence.annotations[name]
        yield each


class _Census:
    def __init__(self) -> None:
        from aggregation.evaluation import Sample

        self.counts: Counter[str] = Counter()
        self.names: dict[str, set[str]] = {
            key: set() for key in ("annotators", "excluded", "detectors", "parsers")
        }
        self.shared = Sample()

    def counting(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        doc = None
        for sentence in sentences:
            self.counts.update(
                documents=sentence.doc != doc,
                sentences=1,
                tokens=len(sentence.tokens),
                judgements=len(sentence.annotations),
                sentences_with_silver=sentence.spans is not None,
                silver_spans=len(sentence.spans or ()),
                adjudicated_sentences=sentence.role == "adjudicated",
            )
            self.names["annotators"].update(sentence.annotations)
            self.names["excluded"].update(sentence.extra.get("excluded_annotations", ()))
            self.names["detectors"].update(sentence.detectors)
            if sentence.parse and sentence.parse.parser:
                self.names["parsers"].add(sentence.parse.parser)
            if len(sentence.annotations) > 1:
                self.shared.offer(sentence)
            doc = sentence.doc
            yield sentence

    def summary(self) -> dict[str, Any]:
        from aggregation.evaluation import agreement_of

        people = {
            "annotators": len(self.names["annotators"]),
            "excluded_annotators": len(self.names["excluded"]),
        }
        return {
            "counts": {name: int(count) for name, count in self.counts.items()} | people,
            "detectors": sorted(self.names["detectors"]),
            "parsers": sorted(self.names["parsers"]),
            "agreement": agreement_of(self.shared),
        }


def _datasheet(task: Task, run: Run) -> dict[str, Any]:
    return {
        "title": task.title,
        "made_at": timezone.now().isoformat(timespec="seconds"),
        "language": task.corpus.language,
        "task": {name: getattr(task, name) for name in _SETTINGS},
        "run": {"id": run.pk, "method": run.method, "parameters": run.parameters},
        "versions": {name: version(name) for name in ("tileattack", "numpy", "scipy", "spacy", "torch")},
    }
