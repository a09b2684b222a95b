"""Detectors' votes, experts' decisions, and the results that are computed from the judgements."""

from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone

from corpora.models.items import Item
from corpora.models.people import Player
from corpora.models.tasks import Task
from corpora.models.texts import imported_by


class Detectors(models.QuerySet["Detector"]):
    def running(self) -> "Detectors":
        """Those that are run on every sentence of the task."""
        others = [Detector.IMPORTED, Detector.LEARNER, Detector.LLM]
        return self.exclude(mode=Detector.Mode.OFF).exclude(source__in=others)


class Detector(models.Model):
    """One of a task's detectors: a shipped one, one trained here, or one whose output was imported."""

    class Mode(models.TextChoices):
        VOTE = "vote", "Votes"
        PLAY = "play", "Only plays"
        OFF = "off", "Off"

    class Source(models.TextChoices):
        GOLD = "gold", "Training gold"
        SILVER = "silver", "Confident silver"

    IMPORTED = "imported"  # In place of a source. The site has its output, but cannot run it.
    LEARNER = "learner"  # In place of a source, too. It learns from the players by itself.
    GAZETTEER, LLM = "gazetteer", "llm"  # Likewise. See `corpora.models.voters`.
    TRAINED = (*Source.values, LEARNER)  # The sources of those that are trained in the site.

    task = models.ForeignKey(Task, models.CASCADE, related_name="detectors", db_index=False)
    name = models.TextField()
    kind = models.CharField(max_length=16)
    mode = models.CharField(max_length=4, choices=Mode, default=Mode.VOTE)
    held_back = models.BooleanField(default=False, help_text="Its vote was found to be no help to silver.")
    source = models.CharField(
        max_length=16,
        choices=[
            *Source.choices,
            (IMPORTED, "Imported"),
            (LEARNER, "The players"),
            (GAZETTEER, "A gazetteer"),
            (LLM, "A language model"),
        ],
        blank=True,
        help_text="Empty for a shipped one.",
    )
    folder = models.CharField(max_length=32, blank=True, help_text="Set once it has been trained.")
    job = models.OneToOneField("Job", models.SET_NULL, null=True)
    curve = models.JSONField(default=list, help_text="Dev F1 after each epoch.")
    comparison = models.JSONField(default=dict, help_text="Its F1 beside the best detector's, when trained.")

    objects = Detectors.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("task", "name", name="one_detector_a_name")]

    @property
    def is_ready(self) -> bool:
        return bool(self.folder) or self.source not in self.TRAINED

    @property
    def origin(self) -> str:
        return "trained" if self.source in self.Source.values else self.source or "shipped"


class Detections(models.QuerySet["Detection"]):
    def voting(self) -> "Detections":
        """The only definition of which detections vote."""
        theirs = Detector.objects.filter(task=OuterRef("item__task"), name=OuterRef("detector"))
        return self.filter(~Exists(theirs.exclude(mode=Detector.Mode.VOTE, held_back=False)), votes=True)


class Detection(models.Model):
    """A detector's one answer on an item. A score of 0.5 or more is its "yes"."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="detections", db_index=False)
    detector = models.TextField()
    spans = models.JSONField()
    votes = models.BooleanField(default=True, help_text="Not if it was trained on this sentence.")
    source = imported_by()

    objects = Detections.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("item", "detector", name="one_detection_a_pair")]


class Run(models.Model):
    """One aggregation of a task. It is published when the task's `published_run` points to it."""

    # How long an unpublished run is kept: long enough to write a part of it, or to export it.
    PIN = timedelta(hours=1)

    task = models.ForeignKey(Task, models.CASCADE, related_name="runs")
    method = models.CharField(max_length=32)
    parameters = models.JSONField(default=dict)
    revision = models.PositiveBigIntegerField(help_text="The task's revision before anything was read.")
    judgement_ids = models.BinaryField(help_text="Exactly what was read; see `runs.judgements_read`.")
    annotators = models.JSONField(default=dict, help_text="Each pseudonym's `aggregation.AnnotatorRates`.")
    created_at = models.DateTimeField(default=timezone.now)
    pinned_until = models.DateTimeField(help_text="It is kept until then, even when it is not published.")
    size = models.PositiveBigIntegerField(default=0, help_text="How many judged items it read.")
    model = models.BinaryField(null=True, help_text="The fitted model, if its kind of task keeps one.")
    untested_detectors = models.JSONField(
        default=list, help_text="Those that were set to vote, but had no say."
    )


class Silver(models.Model):
    """An item's silver in one run. While the run is published, an update may replace the row."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="silver", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="silver")
    spans = models.JSONField()
    judged = models.PositiveIntegerField(help_text="How many of the item's judgements the run read.")
    doubt = models.FloatField(help_text="How many spans are expected to be wrong or missing.")
    sharpest_doubt = models.FloatField(help_text="The doubt about its most doubtful span.")
    basis = models.BigIntegerField(null=True, help_text="A checksum of which votes it was computed from.")

    class Meta:
        constraints = [models.UniqueConstraint("run", "item", name="one_silver_a_pair")]
        indexes = [models.Index(fields=["run", "-sharpest_doubt", "item"], name="most_doubtful")]


class Change(models.Model):
    """An item whose votes have changed. The row is kept until a run that began after it is published."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="changes", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    revision = models.PositiveBigIntegerField(help_text="The task's revision just after the change.")
    applied_at = models.DateTimeField(null=True, help_text="When an update dealt with it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["task", "revision"], name="changes_in_order"),
            models.Index(fields=["task", "id"], condition=models.Q(applied_at=None), name="changes_to_apply"),
        ]


class Decision(models.Model):
    """An expert's answer for a whole item. The item points to its latest. Undo restores the one before."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="decisions")
    spans = models.JSONField()
    expert = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="decisions")
    role = models.CharField(max_length=16, blank=True, help_text="If it was saved as gold, that gold's role.")
    before = models.JSONField(null=True, help_text="The item's earlier values, which undoing it restores.")
    created_at = models.DateTimeField(default=timezone.now)


class Report(models.Model):
    """Statistics that a job has computed, so that a page only has to show them."""

    DASHBOARD = "dashboard"  # Every kind of task has this report, and may have others.

    task = models.ForeignKey(Task, models.CASCADE, related_name="reports", db_index=False)
    kind = models.CharField(max_length=16)
    basis = models.CharField(max_length=100, help_text="The state of the task that it describes.")
    data = models.JSONField()
    created_at = models.DateTimeField()
    rests_until = models.DateTimeField(help_text="It is not recomputed before this time.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "kind", name="one_report_a_kind")]


class Annotator(models.Model):
    """One player's accuracy against one task's silver. It is computed with the dashboard's report."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="annotators", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="+")
    judgements = models.PositiveIntegerField()
    exact = models.FloatField()
    rates = models.JSONField(default=dict, help_text="Figures for the Annotators page, such as `exact`.")
    mistakes = models.JSONField(default=list, help_text="Their commonest errors, each with its share.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "player", name="one_record_a_pair")]
        indexes = [
            models.Index(fields=["task", "exact", "id"], name="annotators_by_exactness"),
            models.Index(fields=["task", "judgements", "id"], name="annotators_by_work"),
        ]


class Snapshot(models.Model):
    """A published export with its datasheet. Its file never changes, and its run is never deleted."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="snapshots")
    job = models.OneToOneField("Job", models.PROTECT, related_name="snapshot")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="snapshots")
    file = models.CharField(max_length=64)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    datasheet = models.JSONField()
