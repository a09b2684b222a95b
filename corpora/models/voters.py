"""What a gazetteer or a language model needs besides its `Detector` row."""

from django.db import models
from django.utils import timezone

from corpora.models.items import Item
from corpora.models.results import Detector
from corpora.models.tasks import Task
from detectors.llm.alignment import OUTCOMES


class Gazetteer(models.Model):
    """An uploaded word list. It has no detector until a job has checked it and put it to use."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="gazetteers")
    detector = models.OneToOneField(Detector, models.CASCADE, null=True, related_name="gazetteer")
    file_name = models.TextField()
    label_counts = models.JSONField(help_text="How many entries have each label, as the file spells it.")
    ignores_case = models.BooleanField(default=False)
    fitted_to = models.JSONField(
        default=dict, help_text="The language, overlap rule and labels that its detections were made for."
    )
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def size(self) -> int:
        return int(sum(self.label_counts.values()))

    @property
    def left_out(self) -> list[tuple[str, int]]:
        """The labels that the task lacks, each with its number of entries."""
        return [(name, n) for name, n in self.label_counts.items() if name not in self.fitted_to["labels"]]


class GazetteerEntries(models.Model):
    """A gazetteer's entries. They can fill megabytes, so they are kept apart from what pages read."""

    gazetteer = models.OneToOneField(Gazetteer, models.CASCADE, related_name="entries")
    rows = models.JSONField(help_text="Each is a `detectors.gazetteer.Entry`.")


class LanguageModel(models.Model):
    """An owner's permission to send a task's sentences to the site's language model. It holds no key."""

    detector = models.OneToOneField(Detector, models.CASCADE, related_name="language_model")
    server = models.TextField(help_text="The model and host that the owner agreed to.")
    cap = models.PositiveIntegerField(help_text="How many sentences may be sent in all.")
    asked = models.PositiveIntegerField(default=0, help_text="How many have been sent.")
    counts = models.JSONField(default=dict, help_text="What became of the answers and their phrases.")
    answered_by = models.JSONField(default=list, help_text="The names of the models that have answered.")
    error = models.TextField(blank=True, help_text="Why it has stopped asking.")
    due_at = models.DateTimeField(
        null=True, default=timezone.now, help_text="When to look for work next. Null waits for an owner."
    )

    @property
    def outcomes(self) -> list[tuple[str, int]]:
        """The counts, each with its description."""
        return [(title, self.counts.get(name, 0)) for name, title in OUTCOMES.items()]


class Question(models.Model):
    """An item that a language model has dealt with. Items with the same text share one request."""

    language_model = models.ForeignKey(
        LanguageModel, models.CASCADE, related_name="questions", db_index=False
    )
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=32, help_text="A hash of the sentence's tokens.")
    spans = models.JSONField(null=True, help_text="Null unless a readable answer has come.")
    is_example = models.BooleanField(default=False, help_text="Its gold has been in the prompt.")

    class Meta:
        constraints = [models.UniqueConstraint("language_model", "item", name="one_question_an_item")]
        indexes = [models.Index(fields=["language_model", "digest"], name="questions_by_text")]
