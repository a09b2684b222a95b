"""The stored data. Spans are JSON rows, `[start, end, label]`, with a score after them where there is one."""

from corpora.models.jobs import Job
from corpora.models.people import Assignment, Batch, Enrolment, Flag, Judgement, Player, Trust
from corpora.models.results import Annotator, Decision, Detection, Detector, Report, Run, Silver, Snapshot
from corpora.models.tasks import Item, Membership, Task
from corpora.models.texts import Corpus, Document, Import, Sentence

__all__ = [
    "Annotator",
    "Assignment",
    "Batch",
    "Corpus",
    "Decision",
    "Detection",
    "Detector",
    "Document",
    "Enrolment",
    "Flag",
    "Import",
    "Item",
    "Job",
    "Judgement",
    "Membership",
    "Player",
    "Report",
    "Run",
    "Sentence",
    "Silver",
    "Snapshot",
    "Task",
    "Trust",
]
