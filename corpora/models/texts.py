"""The texts, exactly as they were given."""

from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q

from spans.language import UNKNOWN


class Corpus(models.Model):
    name = models.TextField()
    language = models.CharField(max_length=8, default="en")

    @property
    def html_language(self) -> str:
        """The value for HTML's `lang` attribute, where empty means unknown."""
        return "" if self.language == UNKNOWN else self.language


class Import(models.Model):
    """Files that were stored together. Their contents are hidden until `finished_at` is set."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    files = models.JSONField(default=dict, help_text="Each file's name, by its SHA-256.")
    heartbeat_at = models.DateTimeField(null=True, help_text="Empty once the import is being discarded.")
    finished_at = models.DateTimeField(null=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    summary = models.TextField(blank=True, help_text="What it stored, in words.")
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("corpus", condition=Q(finished_at=None), name="one_import_at_a_time")
        ]

    @property
    def file_names(self) -> list[str]:
        """Without their folders, which may be the server's."""
        return sorted(PurePath(name).name for name in self.files.values())


def imported_by() -> Any:
    """A field for the import that brought a row, so that undoing the import can take the row back."""
    return models.ForeignKey(
        Import, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )


class Document(models.Model):
    """A document's text is the concatenation of its sentences' texts."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="documents")
    source = models.ForeignKey(Import, models.CASCADE, related_name="documents")
    name = models.TextField()
    digest = models.BigIntegerField(db_index=True, help_text="A hash of its text, to detect a repeat.")
    is_removed = models.BooleanField(default=False, help_text="It has no current sentence left.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "corpus", "name", condition=Q(is_removed=False), name="one_document_a_name"
            )
        ]


class Sentence(models.Model):
    """The stored form of `spans.Sentence`. Its text and tokens never change: a correction replaces it."""

    class State(models.TextChoices):
        CURRENT = "current"
        REPLACED = "replaced"  # By a correction, or merged into its duplicate. It is kept as a record.
        REMOVED = "removed"  # A job is about to delete it.

    document = models.ForeignKey(Document, models.CASCADE, related_name="sentences", db_index=False)
    source = imported_by()
    state = models.CharField(max_length=8, choices=State, default=State.CURRENT)
    digest = models.BigIntegerField(default=0, db_index=True, help_text="See `items.finding.digest_of`.")
    number = models.PositiveIntegerField()
    text = models.TextField()
    tokens = models.JSONField()
    offsets = models.JSONField()
    parse = models.JSONField(null=True)
    # Text, as Postgres would put a JSON column's keys in another order.
    extra = models.TextField(default="{}", help_text="JSON: the file's other fields, kept for export.")

    class Meta:
        indexes = [models.Index(fields=["document", "number"], name="sentences_in_order")]
