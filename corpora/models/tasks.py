"""Tasks and their teams."""

import json
import re
import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from corpora.db import sql
from corpora.models.texts import Corpus


def new_key() -> str:
    return secrets.token_urlsafe(12)


class Task(models.Model):
    """A corpus, the question that is asked about it, and the settings for collecting the answers."""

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
        STORY = "story", "Story: that many, in document order, with the text so far"

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, default="spans", help_text="The name of its `kinds.TaskKind`.")
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="tasks")
    state = models.CharField(max_length=16, choices=State, default=State.IMPORTING)
    audience = models.CharField(max_length=16, choices=Audience, default=Audience.ANYONE)
    key = models.CharField(max_length=32, default=new_key, help_text="The secret in its link.")
    guidelines = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    former_labels = models.JSONField(
        default=dict, help_text="The present name of each renamed or merged label."
    )
    label_guide = models.JSONField(default=dict, help_text="Each label's definition and examples.")
    overlap = models.CharField(max_length=16, choices=Overlap, default=Overlap.NESTED)
    glints = models.BooleanField(default=True, help_text="Whether matches show before Done.")
    judgements_wanted = models.PositiveSmallIntegerField(default=5)
    policy = models.CharField(max_length=16, choices=Policy, default=Policy.FIXED)
    confidence = models.FloatField(
        default=0.95, help_text="An adaptive task stops dealing an item this sure."
    )
    check_share = models.FloatField(default=0.2, help_text="The share of deals that are hidden checks.")
    trust_bar = models.FloatField(default=0.3)
    second_chance = models.BooleanField(default=True, help_text="Failing the checks once means retraining.")
    countries = models.JSONField(default=list, help_text="Two-letter codes; empty for all.")
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, help_text="Only its snapshots and records of pay remain.")
    last_live_item = models.PositiveBigIntegerField(
        default=0, help_text="Items with higher ids are hidden, as their import has not finished."
    )

    # Running totals, so that no page has to count. `corpora.crowd.quotas` updates them.
    sentences_in_play = models.PositiveBigIntegerField(default=0)
    judgements_stored = models.PositiveBigIntegerField(default=0)
    judgements_collected = models.PositiveBigIntegerField(default=0, help_text="Those within the quotas.")

    best_detector = models.TextField(blank=True)
    opponent_detector = models.TextField(blank=True, help_text="The Pipeline AI, if not the best detector.")
    opponent_setting = models.CharField(max_length=16, choices=Setting, default=Setting.HIGH_F1)
    learns = models.BooleanField(default=False, help_text="A detector learns from the players.")
    encoder = models.TextField(blank=True, help_text="A Hugging Face name or a folder, if not the default.")
    awaits_model = models.BooleanField(default=False, help_text="Some work lacked a spaCy model.")

    revision = models.PositiveBigIntegerField(default=0, help_text="Rises whenever silver must be redone.")
    refit_revision = models.PositiveBigIntegerField(
        default=0, help_text="The revision of the latest change that only a new run can take in."
    )
    report_revision = models.PositiveBigIntegerField(default=0, help_text="Rises whenever reports must be.")
    published_run = models.OneToOneField("Run", models.SET_NULL, null=True, related_name="published_by")
    aggregate_after = models.DateTimeField(default=timezone.now)
    reviewed_revision = models.PositiveBigIntegerField(default=0, help_text="See `crowd.suspects.review`.")
    review_after = models.DateTimeField(default=timezone.now)

    @property
    def judgements_remaining(self) -> int:
        return self.sentences_in_play * self.judgements_wanted - self.judgements_collected

    @property
    def percent_complete(self) -> int:
        if not self.sentences_in_play:
            return 100 if self.judgements_stored else 0
        return 100 * self.judgements_collected // (self.sentences_in_play * self.judgements_wanted)

    @property
    def is_adaptive(self) -> bool:
        return self.policy == self.Policy.ADAPTIVE

    @property
    def is_story(self) -> bool:
        return self.policy == self.Policy.STORY

    @property
    def seeks_noun_phrases(self) -> bool:
        return not self.labels

    @property
    def playing_detector(self) -> str:
        return self.opponent_detector or self.best_detector

    def reload_labels(self) -> None:
        """Every move does this, so it is plain SQL."""
        for row in sql.rows("SELECT labels, former_labels FROM corpora_task WHERE id = %s", self.pk):
            self.labels, self.former_labels = map(json.loads, row)

    def present_label(self, name: str) -> str:
        """What a label is called now. A stored span keeps the name that it was marked with."""
        return str(self.former_labels.get(name, name))

    def played_label(self, name: str) -> str:
        """The label that a player must choose to match a span of gold or of a detector.

        A task without labels ignores theirs. Once it has some, it still ignores those that it lacks.
        """
        present = self.present_label(name)
        ignores_others = not self.labels or "" in self.former_labels
        return self.present_label("") if ignores_others and present not in self.labels else present

    def guide_for_players(self) -> list[dict[str, Any]]:
        """Each label's definition and examples. An example is split so that every second piece is marked."""
        return [
            {
                "name": name,
                "definition": entry.get("definition", ""),
                "examples": [re.split(r"\[([^][]+)\]", example) for example in entry.get("examples", ())],
            }
            for name in self.labels
            for entry in [self.label_guide.get(name, {})]
        ]


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner", "Owner: manages and adjudicates"
        RESEARCHER = "researcher", "Researcher: reads and exports"

    task = models.ForeignKey(Task, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint("task", "user", name="one_membership_a_pair")]
