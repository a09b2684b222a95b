"""The game's record. Times within a round are seconds since it started."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from corpora.models import Item, Player, Task
from game.rules import Action, Outcome


class Round(models.Model):
    class Opponent(models.TextChoices):
        HUMAN = "human"
        SILVER = "silver", "Silver AI"
        REPLAY = "replay", "Replay AI"
        PIPELINE = "pipeline", "Pipeline AI"
        NONE = "none", "Solo round"

    item = models.ForeignKey(Item, models.CASCADE, related_name="rounds")
    opponent = models.CharField(max_length=16, choices=Opponent)
    script = models.JSONField(default=list, help_text="A bot's marks: [start, end, label, time].")
    script_source = models.TextField(blank=True, help_text="The run, seat or detector that the bot plays.")
    replayed_player = models.ForeignKey(Player, models.PROTECT, null=True, related_name="+", db_index=False)
    friendly = models.BooleanField(default=False, help_text="The two met through an invitation.")
    room = models.CharField(max_length=64, blank=True, help_text="That invitation's code.")
    preview = models.BooleanField(default=False, help_text="A team member is trying the task out.")
    paid = models.BooleanField(default=False, help_text="Part of a worker's batch.")
    glints = models.BooleanField(default=True, help_text="Whether matches showed before Done.")
    story = models.BooleanField(default=False, help_text="It was dealt in order, with the text so far.")
    started_at = models.DateTimeField()


class Seat(models.Model):
    """One player's side of a round. Each seat finishes on its own, so one player cannot block the other."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    player = models.ForeignKey(Player, models.PROTECT, related_name="seats", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="seats")
    task = models.ForeignKey(Task, models.CASCADE, related_name="seats", db_index=False)
    votes = models.BooleanField(help_text="Whether finishing makes a judgement.")

    finished_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=8, choices=[(o.value, o.value) for o in Outcome], blank=True)
    points = models.IntegerField(default=0)
    marks = models.JSONField(default=list, help_text="The final marks: [start, end, label, time].")
    opposing = models.JSONField(default=list, help_text="The marks that it was scored against.")
    opposing_points = models.IntegerField(default=0)
    withdrawn = models.PositiveSmallIntegerField(default=0)
    forgiven = models.JSONField(default=list, help_text="Unmatched marks that cost nothing in the round.")
    detector_stood_in = models.BooleanField(default=False)

    set_outcomes = models.JSONField(default=list, help_text="The outcomes so far in its set of five.")
    streak = models.PositiveIntegerField(default=0, help_text="Wins in a row so far.")

    settled_points = models.IntegerField(default=0, help_text="What the leaderboard counts.")
    needs_settling = models.BooleanField(default=False, help_text="It has finished since the worker looked.")
    accuracy = models.FloatField(null=True, help_text="F1 against the answer that settled it.")
    confirmed = models.JSONField(default=list, help_text="Right marks that the opponent missed.")
    has_news = models.BooleanField(default=False, help_text="The player has not been shown `confirmed`.")

    class Meta:
        constraints = [models.UniqueConstraint("player", "item", name="nobody_plays_an_item_twice")]
        indexes = [
            models.Index(fields=["player", "finished_at"], name="seats_in_order"),
            models.Index(fields=["player"], condition=Q(has_news=True), name="seats_with_news"),
            models.Index(fields=["id"], condition=Q(needs_settling=True), name="seats_to_settle"),
        ]


class Unsettled(models.Model):
    """A note to the worker to settle an item's rounds again. Notes are only inserted, so no move waits."""

    item = models.ForeignKey(Item, models.CASCADE, db_index=False)


class Move(models.Model):
    """Append-only. `client_id` makes a retry harmless."""

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="moves", db_index=False)
    client_id = models.CharField(max_length=64)
    action = models.CharField(max_length=8, choices=[(a.value, a.value) for a in Action])
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    label = models.TextField(blank=True)
    at = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint("seat", "client_id", name="one_move_an_id"),
            models.CheckConstraint(
                condition=Q(start=None) | Q(start__lt=F("end")), name="move_span_not_empty"
            ),
        ]


class Presence(models.Model):
    task = models.ForeignKey(Task, models.CASCADE, db_index=False)
    player = models.ForeignKey(Player, models.CASCADE)
    connection = models.CharField(
        max_length=32, blank=True, help_text="The latest socket; empty once it shut."
    )
    seen_at = models.DateTimeField(help_text="When the player last came, left or asked for a round.")
    waiting_until = models.DateTimeField(null=True)
    room = models.CharField(max_length=64, blank=True, help_text="An invitation's code.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "player", name="one_presence_a_pair")]
        indexes = [
            models.Index(fields=["task", "seen_at"], name="recently_seen"),
            models.Index(fields=["task", "waiting_until"], name="waiting"),
        ]


class Standing(models.Model):
    """A player's line on a task's leaderboard."""

    task = models.ForeignKey(Task, models.CASCADE, db_index=False)
    period = models.PositiveIntegerField(help_text="An ISO week such as 202652, or 0 for all time.")
    player = models.ForeignKey(Player, models.CASCADE)
    points = models.IntegerField(default=0)
    won = models.PositiveIntegerField(default=0)
    lost = models.PositiveIntegerField(default=0)
    draw = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("task", "period", "player", name="one_standing_a_board")]
        indexes = [models.Index(fields=["task", "period", "-points", "id"], name="leaderboard")]


class Learner(models.Model):
    """How far a task's learner has got. Once it has had a lesson, it is also one of the task's detectors."""

    task = models.OneToOneField(Task, models.CASCADE, related_name="learner")
    loaded_encoder = models.TextField(blank=True, help_text="The encoder that a worker has loaded for it.")
    problem = models.TextField(blank=True, help_text="Why the encoder could not be loaded.")
    tried_at = models.DateTimeField(default=timezone.now, help_text="When that failed, or a lesson began.")

    sentences = models.PositiveIntegerField(default=0, help_text="How many its latest lesson had.")
    judgements_learned = models.PositiveBigIntegerField(default=0, help_text="The task's total at that time.")
    new_answers = models.PositiveBigIntegerField(default=0, help_text="Gold and decisions changed since.")
    must_relearn = models.BooleanField(default=True, help_text="Its rules changed, or work was taken away.")
    has_backlog = models.BooleanField(default=False, help_text="Some judged sentences may lack its vote.")
    curve = models.JSONField(default=list, help_text="[sentences, F1] for each lesson.")

    # See `learner.budget`.
    lessons_rest_until = models.DateTimeField(default=timezone.now)
    predictions_rest_until = models.DateTimeField(default=timezone.now)
