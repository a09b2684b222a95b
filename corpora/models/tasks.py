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
    class Kind(models.TextChoices):
        SPANS = "spans"
        SHELL_NOUNS = "shell-nouns"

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

    class Policy(models.TextChoices):
        FIXED = "fixed", "Fixed: every sentence gets that many"
        ADAPTIVE = "adaptive", "Adaptive: that many at most, the most doubtful first"

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.SPANS)
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="tasks")
    state = models.CharField(max_length=16, choices=State, default=State.IMPORTING)
    audience = models.CharField(max_length=16, choices=Audience, default=Audience.ANYONE)
    key = models.CharField(max_length=32, default=new_key, help_text="The secret in its link.")
    guidelines = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    overlap = models.CharField(max_length=16, choices=Overlap, default=Overlap.NESTED)
    glints = models.BooleanField(default=True, help_text="Whether matches show before Done.")
    judgements_wanted = models.PositiveSmallIntegerField(default=5)
    policy = models.CharField(max_length=16, choices=Policy, default=Policy.FIXED)
    confidence = models.FloatField(default=0.95, help_text="At which the adaptive policy retires an item.")
    check_share = models.FloatField(default=0.2, help_text="Of the items dealt, how many are hidden checks.")
    trust_bar = models.FloatField(default=0.3)
    second_chance = models.BooleanField(default=True, help_text="A first lapse leads back to the tutorial.")
    countries = models.JSONField(default=list, help_text="Two-letter codes; empty for all.")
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
    def is_game(self) -> bool:
        return self.kind == self.Kind.SPANS

    @property
    def unit(self) -> str:
        """What the console calls an item."""
        return "sentence" if self.is_game else "question"

    @property
    def is_adaptive(self) -> bool:
        return self.policy == self.Policy.ADAPTIVE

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


_CHECK = Q(role="check", gold__isnull=False)


class Items(models.QuerySet["Item"]):
    def live(self) -> "Items":
        """Those whose import has finished. A task takes one import at a time, so one id divides them."""
        return self.filter(pk__lte=F("task__last_live_item"))

    def in_play(self) -> "Items":
        """Those that want a number of judgements. A check has no quota, as it has to test everyone."""
        return self.live().filter(retired=False).exclude(role="tutorial").exclude(_CHECK)

    def checks(self) -> "Items":
        return self.live().filter(_CHECK, retired=False)


class Item(models.Model):
    """One question in one task."""

    LEVELS = 5
    # Above any priority that `aggregation.adaptive` gives a judged item.
    UNJUDGED = 1000.0
    # For a judged item that wants more, until a run says how much.
    UNRANKED = 0.01

    task = models.ForeignKey(Task, models.CASCADE, related_name="items")
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="items")
    gold = models.JSONField(null=True)
    role = models.CharField(max_length=16, choices=[(role, role) for role in ROLES], default="evaluation")
    level = models.PositiveSmallIntegerField(default=0, help_text="Its fifth of its import, by length.")
    judged = models.PositiveIntegerField(default=0, help_text="How many judgements it has.")
    counted = models.PositiveIntegerField(default=0, help_text="Those of them that are not left out.")
    claims = models.PositiveIntegerField(default=0, help_text="Those that count, and its open assignments.")
    priority = models.FloatField(default=UNJUDGED, help_text="The adaptive policy deals the highest first.")
    confident = models.BooleanField(default=False, help_text="The adaptive policy wants no more of it.")
    retired = models.BooleanField(default=False, help_text="An owner took it out of play.")
    decision = models.OneToOneField("Decision", models.SET_NULL, null=True, related_name="standing_on")

    objects = Items.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["task", "level", "-claims", "id"], name="next_item"),
            models.Index(fields=["task", "-priority", "id"], name="next_doubtful_item"),
            models.Index(fields=["task", "role", "id"], name="items_by_role"),
        ]
        constraints = [models.CheckConstraint(condition=Q(counted__lte=F("claims")), name="vote_is_claimed")]

    @property
    def is_check(self) -> bool:
        return self.role == "check" and self.gold is not None
