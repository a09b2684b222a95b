"""Players, their judgements, and their standing in a task."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from corpora.models.items import Item
from corpora.models.tasks import Task
from corpora.models.texts import imported_by
from spans.sentence import Suggestion
from spans.span import spans_from_rows

# The id of a judgement as it was first given. All the copies that were carried over from it share this.
FIRST_VERSION = Coalesce("original_id", "pk", output_field=models.BigIntegerField())


def suggestion_field() -> Any:
    return models.JSONField(
        null=True, help_text="If spans were filled in for the annotator: [detector, spans]."
    )


def suggestion_from(stored: Any) -> Suggestion | None:
    return Suggestion(stored[0], spans_from_rows(stored[1])) if stored else None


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
    """A player who has begun a task's tutorial, finished it or skipped it."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="enrolments", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="enrolments")
    finished_tutorial = models.BooleanField(null=True, help_text="False if skipped, and null if only begun.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "player", name="one_enrolment_a_pair")]


class Flags(models.QuerySet["Flag"]):
    def open(self) -> "Flags":
        """The flags that no later decision has answered, on items that are not retired."""
        unanswered = self.exclude(item__decisions__created_at__gt=F("created_at"))
        return unanswered.filter(item__retired=False).exclude(item__status__in=Item.GONE)


class Flag(models.Model):
    """A player's complaint about a sentence that should not be played, or an annotator's question."""

    class Reason(models.TextChoices):
        NOT_A_SENTENCE = "not-a-sentence", _("It is cut off, or not a sentence")
        TILES = "tiles", _("The tiles split the words wrongly")
        LANGUAGE = "language", _("It is in another language")
        OFFENSIVE = "offensive", _("It is offensive")
        UNSURE = "unsure", _("An annotator is unsure")
        NOT_A_PHRASE = "not-a-phrase", _("A mention is not a phrase")

    COMPLAINTS = (Reason.NOT_A_SENTENCE, Reason.TILES, Reason.LANGUAGE, Reason.OFFENSIVE)
    BROKEN = (Reason.NOT_A_SENTENCE, Reason.TILES)  # The complaints that a correction answers.

    item = models.ForeignKey(Item, models.CASCADE, related_name="flags", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="flags")
    reason = models.CharField(max_length=16, choices=Reason)
    phrases = models.JSONField(default=list, help_text="The words of any spans that it is about.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = Flags.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_flag_a_pair")]

    @property
    def says_broken(self) -> bool:
        return self.reason in self.BROKEN


class Assignment(models.Model):
    """A lease on one slot of an item's quota. The player's judgement replaces it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    player = models.ForeignKey(Player, models.PROTECT, related_name="assignments")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_assignment_a_pair")]


class Judgements(models.QuerySet["Judgement"]):
    def current(self, task: Task) -> "Judgements":
        """Those that the task's silver reads. With a join, SQLite would not use the partial indexes."""
        return self.filter(Exists(Item.objects.live().filter(task=task, pk=OuterRef("item"))), left_out=False)


class Judgement(models.Model):
    """One player's finished answer. It is immutable. An empty one means that the sentence has no spans."""

    # The ones that use up their item's quota.
    COUNTED = Q(left_out=False, suspect__isnull=True)

    item = models.ForeignKey(Item, models.CASCADE, related_name="judgements", db_index=False)
    player = models.ForeignKey(Player, models.RESTRICT, related_name="judgements")
    spans = models.JSONField()
    left_out = models.BooleanField(default=False, help_text="Kept, but not aggregated; see `crowd.trust`.")
    source = imported_by()
    original_id = models.BigIntegerField(
        null=True, help_text="If it was carried over or revised, the first version's id."
    )
    created_at = models.DateTimeField(default=timezone.now)
    hasty = models.BooleanField(null=True, help_text="Given implausibly fast. Null if it was not timed.")
    suggestion = suggestion_field()
    seconds = models.FloatField(null=True, help_text="The time that it took, if it is from the workbench.")

    # `crowd.suspects` derives these two. They are null and not empty, so that SQLite can use a partial index.
    discounted = models.TextField(null=True, help_text="If the model gave it no weight, as what group.")  # noqa: DJ001
    suspect = models.TextField(null=True, help_text="If it is suspect, the name of its group.")  # noqa: DJ001

    objects = Judgements.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_judgement_a_pair")]
        indexes = [
            models.Index(fields=["player", "item"], condition=Q(hasty=True), name="hasty_judgements"),
            models.Index(fields=["suspect", "item"], condition=Q(suspect__isnull=False), name="suspects"),
        ]


class EarlierJudgement(models.Model):
    """A judgement that its annotator has revised. It is kept as a record, and has no vote."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="earlier_judgements")
    player = models.ForeignKey(Player, models.CASCADE, related_name="earlier_judgements")
    spans = models.JSONField()
    created_at = models.DateTimeField()
    superseded_at = models.DateTimeField()


class Ruling(models.Model):
    """An owner's ruling on a group of suspect annotators: they are excluded, or else their work is fine."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="rulings")
    group = models.TextField(help_text="The group's name at the time.")
    excludes = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)


class Trust(models.Model):
    """A player's score on one task's checks since their last fresh start, and whether they may play."""

    class State(models.TextChoices):
        TRUSTED = "trusted"
        RETRAINING = "retraining"
        STOPPED = "stopped"

    VOUCHED_FOR = Q(is_expert=True) | Q(ruling__excludes=False)  # The players whose work is never suspect.

    task = models.ForeignKey(Task, models.CASCADE, related_name="trusts", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="trusts")
    state = models.CharField(max_length=16, choices=State, default=State.TRUSTED)
    checks = models.PositiveIntegerField(default=0)
    right = models.PositiveIntegerField(default=0, help_text="Points earned on the checks.")
    possible = models.PositiveIntegerField(default=0, help_text="Points that they could have earned.")
    lapses = models.PositiveSmallIntegerField(default=0, help_text="How often they fell below the bar.")
    lapsed_on_score = models.BooleanField(default=False, help_text="So a corrected score can reinstate them.")
    is_excluded = models.BooleanField(default=False, help_text="An owner stopped them, and not the checks.")
    fresh_after = models.PositiveBigIntegerField(
        default=0, help_text="The id of their last judgement before they were retrained."
    )
    is_expert = models.BooleanField(default=False, help_text="The crowd does not overturn their judgements.")
    ruling = models.ForeignKey(Ruling, models.SET_NULL, null=True, related_name="members")

    class Meta:
        constraints = [models.UniqueConstraint("task", "player", name="one_trust_a_pair")]

    @property
    def score(self) -> float | None:
        return self.right / self.possible if self.possible else None


class CheckAnswer(models.Model):
    """A judgement of a check that counts towards its player's present trust score."""

    judgement = models.OneToOneField(Judgement, models.CASCADE, primary_key=True)
    trust = models.ForeignKey(Trust, models.CASCADE, related_name="answers")
    withdrawn = models.PositiveSmallIntegerField(default=0, help_text="Marks that were made and taken back.")
