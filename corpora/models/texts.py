"""The texts, exactly as they were given."""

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

    class Meta:
        constraints = [
            models.UniqueConstraint("corpus", condition=Q(finished_at=None), name="one_import_at_a_time")
        ]


class Document(models.Model):
    """A document's text is the concatenation of its sentences' texts."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="documents", db_index=False)
    source = models.ForeignKey(Import, models.CASCADE, related_name="documents")
    name = models.TextField()
    digest = models.BigIntegerField(db_index=True, help_text="A hash of its text, to detect a repeat.")

    class Meta:
        constraints = [models.UniqueConstraint("corpus", "name", name="one_document_a_name")]


class Sentence(models.Model):
    """The stored form of `spans.Sentence`. Only the parse ever changes."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="sentences")
    number = models.PositiveIntegerField()
    text = models.TextField()
    tokens = models.JSONField()
    offsets = models.JSONField()
    parse = models.JSONField(null=True)
    # Text, as Postgres would put a JSON column's keys in another order.
    extra = models.TextField(default="{}", help_text="JSON: the file's other fields, kept for export.")
