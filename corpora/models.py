"""The stored data. Spans are JSON rows, `[start, end, label]`, with a score after them where there is one."""

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from spans.language import UNKNOWN
from spans.sentence import ROLES


class Corpus(models.Model):
    name = models.TextField()
    language = models.CharField(max_length=8, default="en")

    @property
    def html_language(self) -> str:
        """Empty is how a page says "unknown"."""
        return "" if self.language == UNKNOWN else self.language


class Import(models.Model):
    """Files that were stored together. Nothing of them shows until `finished_at` is set."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    files = models.JSONField(default=dict, help_text="Each file's name, by its SHA-256.")
    heartbeat_at = models.DateTimeField(null=True, help_text="Empty once the import is being discarded.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("corpus", condition=Q(finished_at=None), name="one_import_at_a_time")
        ]


class Document(models.Model):
    """Its text is its sentences' texts, end to end."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="documents", db_index=False)
    source = models.ForeignKey(Import, models.CASCADE, related_name="documents")
    name = models.TextField()
    digest = models.BigIntegerField(db_index=True, help_text="Of its text, to notice a second upload.")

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
    extra = models.JSONField(default=dict, help_text="Fields of the file that mean nothing to us.")


class Task(models.Model):
    class State(models.TextChoices):
        IMPORTING = "importing"
        OPEN = "open"

    class Setting(models.TextChoices):
        HIGH_F1 = "high-f1", "High F1"
        HIGH_RECALL = "high-recall", "High recall"

    class Overlap(models.TextChoices):
        NESTED = "nested", "Nested: a mark may sit inside another"
        FLAT = "flat", "Flat: marks never overlap"
        CROSSING = "crossing", "Crossing: marks may overlap in any way"

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="tasks")
    state = models.CharField(max_length=16, choices=State, default=State.IMPORTING)
    guidelines = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    overlap = models.CharField(max_length=16, choices=Overlap, default=Overlap.NESTED)
    glints = models.BooleanField(default=True, help_text="Whether matches show before Done.")
    judgements_wanted = models.PositiveSmallIntegerField(default=5)
    created_at = models.DateTimeField(default=timezone.now)
    last_live_item = models.PositiveBigIntegerField(
        default=0, help_text="Later ones are still being imported."
    )

    best_detector = models.TextField(blank=True)
    opponent_detector = models.TextField(blank=True, help_text="The Pipeline AI, if not the best detector.")
    opponent_setting = models.CharField(max_length=16, choices=Setting, default=Setting.HIGH_F1)
    awaits_model = models.BooleanField(default=False, help_text="Some work lacked a spaCy model.")

    revision = models.PositiveBigIntegerField(default=0, help_text="Rises whenever the votes change.")
    published_run = models.OneToOneField("Run", models.SET_NULL, null=True, related_name="published_by")
    aggregate_after = models.DateTimeField(default=timezone.now)

    @property
    def seeks_noun_phrases(self) -> bool:
        return not self.labels

    @property
    def playing_detector(self) -> str:
        return self.opponent_detector or self.best_detector


class Items(models.QuerySet["Item"]):
    def live(self) -> "Items":
        """Those whose import has finished. A task takes one import at a time, so one id divides them."""
        return self.filter(pk__lte=F("task__last_live_item"))


class Item(models.Model):
    """One question in one task."""

    LEVELS = 5

    task = models.ForeignKey(Task, models.CASCADE, related_name="items")
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="items")
    gold = models.JSONField(null=True)
    role = models.CharField(max_length=16, choices=[(role, role) for role in ROLES], default="evaluation")
    level = models.PositiveSmallIntegerField(default=0, help_text="Its fifth of its import, by length.")
    judged = models.PositiveIntegerField(default=0, help_text="How many judgements it has.")
    claims = models.PositiveIntegerField(default=0, help_text="Its judgements and its open assignments.")

    objects = Items.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["task", "level", "-claims", "id"], name="next_item"),
            models.Index(fields=["task", "id"], condition=Q(role="tutorial"), name="tutorial_items"),
        ]
        constraints = [models.CheckConstraint(condition=Q(judged__lte=F("claims")), name="judged_is_claimed")]


class Player(models.Model):
    """A guest, an account, or an annotator named in an imported file. Exports show only the pseudonym."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="player")
    nickname = models.CharField(max_length=150, blank=True)
    pseudonym = models.TextField()
    imported_into = models.ForeignKey(Task, models.CASCADE, null=True, related_name="imported_players")
    erased = models.BooleanField(default=False, help_text="The person has deleted themselves.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "pseudonym", condition=Q(imported_into=None), name="one_player_a_pseudonym"
            ),
            models.UniqueConstraint("imported_into", "pseudonym", name="one_annotator_a_name"),
        ]


class Enrolment(models.Model):
    """A player who has been through a task's tutorial, or has chosen not to."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="enrolments", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="enrolments")
    finished_tutorial = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint("task", "player", name="one_enrolment_a_pair")]


class Flag(models.Model):
    """A player's report of a sentence that should not be played."""

    class Reason(models.TextChoices):
        NOT_A_SENTENCE = "not-a-sentence", _("It is cut off, or not a sentence")
        TILES = "tiles", _("The tiles split the words wrongly")
        LANGUAGE = "language", _("It is in another language")
        OFFENSIVE = "offensive", _("It is offensive")

    item = models.ForeignKey(Item, models.CASCADE, related_name="flags", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="flags")
    reason = models.CharField(max_length=16, choices=Reason)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_flag_a_pair")]


class Assignment(models.Model):
    """A lease on one of the judgements that an item still wants. The judgement replaces it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    player = models.ForeignKey(Player, models.PROTECT, related_name="assignments")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_assignment_a_pair")]


class Judgement(models.Model):
    """One player's finished answer. It never changes, and an empty one says "nothing here"."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="judgements", db_index=False)
    player = models.ForeignKey(Player, models.RESTRICT, related_name="judgements")
    spans = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_judgement_a_pair")]


class Detector(models.Model):
    """A detector that a task can run: a shipped one, or one trained here."""

    class Source(models.TextChoices):
        GOLD = "gold", "Training gold"
        SILVER = "silver", "Confident silver"

    task = models.ForeignKey(Task, models.CASCADE, related_name="detectors", db_index=False)
    name = models.CharField(max_length=64)
    kind = models.CharField(max_length=16)
    active = models.BooleanField(default=False, help_text="Whether it is run on the task's sentences.")
    source = models.CharField(max_length=8, choices=Source, blank=True, help_text="Empty for a shipped one.")
    folder = models.CharField(max_length=32, blank=True, help_text="Set once it has been trained.")
    job = models.OneToOneField("Job", models.SET_NULL, null=True)
    curve = models.JSONField(default=list, help_text="Dev F1 after each epoch.")
    comparison = models.JSONField(default=dict, help_text="How it did against the best one of its time.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "name", name="one_detector_a_name")]

    @property
    def is_ready(self) -> bool:
        return bool(self.folder) or not self.source


class Detection(models.Model):
    """A detector's one answer on an item. A score of 0.5 or more is its "yes"."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="detections", db_index=False)
    detector = models.TextField()
    spans = models.JSONField()
    votes = models.BooleanField(default=True, help_text="Not if it was trained on this sentence.")

    class Meta:
        constraints = [models.UniqueConstraint("item", "detector", name="one_detection_a_pair")]


class Run(models.Model):
    """One aggregation. It counts only once its task points to it."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="runs")
    method = models.CharField(max_length=32)
    parameters = models.JSONField(default=dict)
    revision = models.PositiveBigIntegerField(help_text="The task's revision before anything was read.")
    judgement_ids = models.BinaryField(help_text="Exactly what was read; see `runs.judgements_read`.")
    annotators = models.JSONField(default=dict, help_text="Each pseudonym's `aggregation.AnnotatorRates`.")
    created_at = models.DateTimeField(default=timezone.now)
    pinned_until = models.DateTimeField(help_text="It is kept until then, even when it is not published.")


class Silver(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="silver", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="silver")
    spans = models.JSONField()
    judged = models.PositiveIntegerField(help_text="How many of the item's judgements the run read.")
    doubt = models.FloatField(help_text="How many spans are expected to be wrong or missing.")

    class Meta:
        constraints = [models.UniqueConstraint("run", "item", name="one_silver_a_pair")]


class Job(models.Model):
    """A piece of background work. See `corpora.jobs`."""

    class Kind(models.TextChoices):
        PREVIEW = "preview"
        IMPORT = "import"
        DETECT = "detect"
        AGGREGATE = "aggregate"
        TRAIN = "train"
        EXPORT = "export"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=16, choices=Kind)
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="jobs")
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    group = models.CharField(max_length=32, blank=True, db_index=True, help_text="Shared by batches.")
    attempts = models.PositiveSmallIntegerField(default=0)
    stalls = models.PositiveSmallIntegerField(default=0, help_text="How often its worker has died.")
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["state", "heartbeat_at"], name="stalled_jobs")]

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)
