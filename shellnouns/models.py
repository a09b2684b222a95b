"""Anaphors, the questions about them, and experts' ratings.

A *place* is `[offset, start, end]`: tokens of the sentence that lies `offset` after the anaphor's own.
"""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from corpora.models import Item, Player, Sentence, Task
from corpora.models.tasks import new_key
from shellnouns.finding import DEFAULT_DETERMINERS, DEFAULT_NOUNS
from spans import Span


def default_nouns() -> dict[str, str]:
    return dict(DEFAULT_NOUNS)


def default_determiners() -> list[str]:
    return list(DEFAULT_DETERMINERS)


class Scheme(models.Model):
    """What a task looks for, and the ranker that it uses. Whoever changes its anaphors locks this row."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True)
    nouns = models.JSONField(default=default_nouns, help_text="Schmid's class for each.")
    determiners = models.JSONField(default=default_determiners)
    uses_reader = models.BooleanField(default=True, help_text="The ranker's pretrained model.")
    ranker_folder = models.CharField(max_length=32, blank=True, help_text="Empty for the shipped ranker.")
    training = models.JSONField(default=dict, help_text="What it learned from, and how it did.")

    @classmethod
    def of(cls, task: Task) -> "Scheme":
        """A task that has stored no scheme has the defaults."""
        return cls.objects.filter(task=task).first() or cls(task=task)


class Anaphor(models.Model):
    class Role(models.TextChoices):
        EVALUATION = "evaluation", "Evaluation: the crowd answers it, and is scored"
        TUTORIAL = "tutorial", "Training: a question with feedback"
        CHECK = "check", "Check: a hidden test"

    UNLISTED, BY_OWNER = "unlisted", "by-owner"

    task = models.ForeignKey(Task, models.CASCADE, related_name="anaphors")
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="anaphors", db_index=False)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    noun = models.TextField()
    digest = models.BigIntegerField()
    dropped = models.CharField(max_length=16, blank=True, help_text="Why; empty if it is kept.")
    reviewed = models.BooleanField(
        default=False, help_text="A person decided that, so a search leaves it be."
    )
    candidates = models.JSONField(help_text="The ten best places in each sentence of its window, best first.")
    gold = models.JSONField(null=True, help_text="A place.")
    role = models.CharField(max_length=16, choices=Role, default=Role.EVALUATION)

    class Meta:
        constraints = [models.UniqueConstraint("sentence", "start", "end", name="one_anaphor_a_span")]
        indexes = [models.Index(fields=["task", "digest"], name="anaphors_by_digest")]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def tests_players(self) -> bool:
        return self.gold is not None and self.role != self.Role.EVALUATION


class Question(models.Model):
    """An anaphor at one stage. Its item's sentence is the anaphor's at stage one, and the winner at two."""

    class Stage(models.IntegerChoices):
        SENTENCE = 1
        WORDS = 2

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="question")
    anaphor = models.ForeignKey(Anaphor, models.CASCADE, related_name="questions", db_index=False)
    stage = models.PositiveSmallIntegerField(choices=Stage)
    offset = models.SmallIntegerField(help_text="Of its item's sentence.")
    options = models.JSONField(default=list, help_text="At stage two, the spans that are offered.")

    class Meta:
        constraints = [models.UniqueConstraint("anaphor", "stage", "offset", name="one_question_a_sentence")]


# The `Item.pool` of each stage's questions. A player stays in one pool for as long as it has work.
POOLS: dict[int, int] = {Question.Stage.SENTENCE: 1, Question.Stage.WORDS: 2}


class Showing(models.Model):
    """A question that a player has seen. The open one stays theirs, so a reload cannot draw another."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="showings", db_index=False)
    player = models.ForeignKey(Player, models.PROTECT, related_name="showings")
    is_open = models.BooleanField(default=True)
    practice = models.JSONField(null=True, help_text="The answer to a training question, which is no vote.")

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", name="one_showing_a_pair")]
        indexes = [models.Index(fields=["player"], condition=Q(is_open=True), name="open_showings")]


class Sample(models.QuerySet["Sampled"]):
    def of(self, task: Task | int) -> "Sample":
        """A task's sample. A dropped anaphor is not in it, until it is kept again."""
        return self.filter(anaphor__task=task, anaphor__dropped="")


class Sampled(models.Model):
    """A crowd's answer as it stood when it was drawn for the judges."""

    anaphor = models.OneToOneField(Anaphor, models.CASCADE, related_name="sampled")
    antecedent = models.JSONField(help_text="A place.")
    confidence = models.FloatField()

    objects = Sample.as_manager()


class Judge(models.Model):
    """An expert. They use a secret link, as an account on the team could see the votes."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="judges", db_index=False)
    name = models.CharField(max_length=50)
    token = models.CharField(max_length=32, unique=True, default=new_key)
    is_removed = models.BooleanField(default=False, help_text="Their ratings are kept, but not reported.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "name", name="one_judge_a_name")]


class Rating(models.Model):
    class Grade(models.TextChoices):
        PERFECTLY = "perfectly", _("Perfectly")
        REASONABLY = "reasonably", _("Reasonably")
        IMPLICITLY = "implicitly", _("Implicitly")
        NOT_AT_ALL = "not-at-all", _("Not at all")

    sampled = models.ForeignKey(Sampled, models.CASCADE, related_name="ratings", db_index=False)
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="ratings")
    grade = models.CharField(max_length=16, choices=Grade)
    antecedent = models.JSONField(null=True, help_text="The judge's own place, if it is in the window.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("sampled", "judge", name="one_rating_a_pair")]
