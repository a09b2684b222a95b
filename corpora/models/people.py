"""Players, and what they say."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from corpora.models.tasks import Item, Task, new_key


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
    is_open = models.BooleanField(default=True, help_text="Until the sentence is adjudicated or retired.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_flag_a_pair")]
        indexes = [models.Index(fields=["item"], condition=Q(is_open=True), name="open_flags")]


class Assignment(models.Model):
    """A lease on one of the judgements that an item still wants. The judgement replaces it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    player = models.ForeignKey(Player, models.PROTECT, related_name="assignments")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_assignment_a_pair")]


class Judgement(models.Model):
    """One player's finished answer. Its spans never change, and none say "nothing here"."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="judgements", db_index=False)
    player = models.ForeignKey(Player, models.RESTRICT, related_name="judgements")
    spans = models.JSONField()
    left_out = models.BooleanField(default=False, help_text="Kept, but not aggregated; see `corpora.trust`.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_judgement_a_pair")]


class Trust(models.Model):
    """How one player has done on one task's checks, since their last fresh start."""

    class State(models.TextChoices):
        TRUSTED = "trusted"
        RETRAINING = "retraining"
        STOPPED = "stopped"

    task = models.ForeignKey(Task, models.CASCADE, related_name="trusts", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="trusts")
    state = models.CharField(max_length=16, choices=State, default=State.TRUSTED)
    checks = models.PositiveIntegerField(default=0)
    right = models.PositiveIntegerField(default=0)
    possible = models.PositiveIntegerField(default=0)
    lapses = models.PositiveSmallIntegerField(default=0, help_text="How often they fell below the bar.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "player", name="one_trust_a_pair")]

    @property
    def score(self) -> float | None:
        return self.right / self.possible if self.possible else None


class Batch(models.Model):
    """A fixed amount of paid work. Its token stands in for the cookie that a cross-site frame drops."""

    class State(models.TextChoices):
        OFFERED = "offered"
        WORKING = "working"
        ABANDONED = "abandoned"
        FINISHED = "finished"
        SCREENED_OUT = "screened-out"

    ENDED = (State.FINISHED, State.SCREENED_OUT)

    task = models.ForeignKey(Task, models.CASCADE, related_name="batches")
    player = models.ForeignKey(Player, models.PROTECT, related_name="batches")
    token = models.CharField(max_length=32, unique=True, default=new_key)
    state = models.CharField(max_length=16, choices=State, default=State.OFFERED)
    qualifying = models.PositiveSmallIntegerField(default=0, help_text="How many checks come first.")
    qualified = models.PositiveSmallIntegerField(default=0, help_text="How many of them are answered.")
    size = models.PositiveSmallIntegerField(default=0)
    done = models.PositiveSmallIntegerField(default=0)
    skips_left = models.PositiveSmallIntegerField(default=2)
    started_at = models.DateTimeField(null=True)
    active_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    @property
    def is_qualifying(self) -> bool:
        return self.qualified < self.qualifying
