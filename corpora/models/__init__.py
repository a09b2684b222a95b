"""The stored data. A span is the JSON row `[start, end, label]`, followed by its score if it has one."""

from corpora.models.appeals import Appeal
from corpora.models.batches import Batch
from corpora.models.items import Item
from corpora.models.jobs import Job
from corpora.models.people import (
    Assignment,
    CheckAnswer,
    EarlierJudgement,
    Enrolment,
    Flag,
    Judgement,
    Player,
    Ruling,
    Trust,
)
from corpora.models.results import (
    Annotator,
    Change,
    Decision,
    Detection,
    Detector,
    Report,
    Run,
    Silver,
    Snapshot,
)
from corpora.models.revisions import Attachment, Replacement, Successor, Superseded
from corpora.models.tasks import Membership, Task
from corpora.models.texts import Corpus, Document, Import, Sentence
from corpora.models.voters import Gazetteer, GazetteerEntries, LanguageModel, Question
from corpora.models.workbench import DocumentAssignment, Invitee, Workbench

__all__ = [
    "Annotator",
    "Appeal",
    "Assignment",
    "Attachment",
    "Batch",
    "Change",
    "CheckAnswer",
    "Corpus",
    "Decision",
    "Detection",
    "Detector",
    "Document",
    "DocumentAssignment",
    "EarlierJudgement",
    "Enrolment",
    "Flag",
    "Gazetteer",
    "GazetteerEntries",
    "Import",
    "Invitee",
    "Item",
    "Job",
    "Judgement",
    "LanguageModel",
    "Membership",
    "Player",
    "Question",
    "Replacement",
    "Report",
    "Ruling",
    "Run",
    "Sentence",
    "Silver",
    "Snapshot",
    "Successor",
    "Superseded",
    "Task",
    "Trust",
    "Workbench",
]
