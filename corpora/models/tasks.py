"""Tasks, their teams, and the questions that they ask."""

import secrets

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from corpora.models.texts import Corpus, Sentence
from spans.sentence import ROLES


def new_key() -> str:
    return secrets.token_urlsafe(12)


class Task(models.Model):
    class State(models.TextChoices):
        IMPORTING = "importing"
        OPEN = "open"
        PAUSED = "paused"
        ARCHIVED = "archived"

    class Audience(models.TextChoices):
        ANYONE = "anyone", "Anyone: it is listed on the front page"
        LINK = "link", "Whoever has its secret link"
        NOBODY = "nobody", "Nobody yet: only its team, as a preview"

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
    audience = models.CharField(max_length=16, choices=Audience, default=Audience.ANYONE)
    key = models.CharField(max_length=32, default=new_key, help_text="The secret in its link.")
    guidelines = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    overlap = models.CharField(max_length=16, choices=Overlap, default=Overlap.NESTED)
    glints = models.BooleanField(default=True, help_text="Whether matches show before Done.")
    judgements_wanted = models.PositiveSmallIntegerField(default=5)
    created_at = models.DateTimeField(default=timezone.now)
    last_live_item = models.PositiveBigIntegerField(
        default=0, help_text="Later ones are still being imported."
    )

    # Running totals, so that no page has to count. `corpora.totals` keeps them.
    sentences_in_play = models.PositiveBigIntegerField(default=0)
    judgements_stored = models.PositiveBigIntegerField(default=0)
    judgements_collected = models.PositiveBigIntegerField(default=0, help_text="Of those that are wanted.")

    best_detector = models.TextField(blank=True)
    opponent_detector = models.TextField(blank=True, help_text="The Pipeline AI, if not the best detector.")
    opponent_setting = models.CharField(max_length=16, choices=Setting, default=Setting.HIGH_F1)
    awaits_model = models.BooleanField(default=False, help_text="Some work lacked a spaCy model.")

    revision = models.PositiveBigIntegerField(default=0, help_text="Rises whenever the votes change.")
    published_run = models.OneToOneField("Run", models.SET_NULL, null=True, related_name="published_by")
    aggregate_after = models.DateTimeField(default=timezone.now)

    @property
    def judgements_remaining(self) -> int:
        return self.sentences_in_play * self.judgements_wanted - self.judgements_collected

    @property
    def percent_complete(self) -> int:
        return 100 * self.judgements_collected // max(self.sentences_in_play * self.judgements_wanted, 1)

    @property
    def seeks_noun_phrases(self) -> bool:
        return not self.labels

    @property
    def playing_detector(self) -> str:
        return self.opponent_detector or self.best_detector


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner", "Owner: manages and adjudicates"
        RESEARCHER = "researcher", "Researcher: reads and exports"

    task = models.ForeignKey(Task, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint("task", "user", name="one_membership_a_pair")]


class Items(models.QuerySet["Item"]):
    def live(self) -> "Items":
        """Those whose import has finished. A task takes one import at a time, so one id divides them."""
        return self.filter(pk__lte=F("task__last_live_item"))

    def in_play(self) -> "Items":
        return self.live().filter(retired=False).exclude(role="tutorial")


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
    retired = models.BooleanField(default=False, help_text="An owner took it out of play.")
    decision = models.OneToOneField("Decision", models.SET_NULL, null=True, related_name="standing_on")

    objects = Items.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["task", "level", "-claims", "id"], name="next_item"),
            models.Index(fields=["task", "role", "id"], name="items_by_role"),
        ]
        constraints = [models.CheckConstraint(condition=Q(judged__lte=F("claims")), name="judged_is_claimed")]
