"""Players' requests that an expert look at one of their marks."""

from django.db import models
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from corpora.models.items import Item
from corpora.models.people import Player
from corpora.models.results import Decision
from corpora.models.tasks import Task
from spans.span import Span


class Appeals(models.QuerySet["Appeal"]):
    def open(self) -> "Appeals":
        """The appeals that no expert has answered, and that one still can."""
        unanswered = self.filter(~Exists(_answers()), item__retired=False)
        return unanswered.exclude(item__status__in=Item.GONE).exclude(item__task__state=Task.State.ARCHIVED)

    def of_task(self, task: Task) -> "Appeals":
        """With a join on the task, SQLite would read all its items and not the few appeals."""
        return self.filter(Exists(task.items.filter(pk=OuterRef("item"))))

    def with_answers(self) -> "Appeals":
        """Give each an `answer`: the spans of the expert's latest answer to it, or `None`."""
        return self.annotate(answer=Subquery(_answers().order_by("-pk").values("spans")[:1]))


def _answers() -> QuerySet[Decision]:
    """Any later save answers an appeal. Evaluation gold does not, as it is marked without seeing appeals."""
    later = Decision.objects.filter(item=OuterRef("item"), created_at__gt=OuterRef("created_at"))
    return later.exclude(role="evaluation")


class Appeal(models.Model):
    """One mark that its player believes is right. The outcome is not stored, so it follows an undo."""

    class Outcome(models.TextChoices):
        OPEN = "open", _("Waiting for an expert")
        UPHELD = "upheld", _("An expert agrees with you")
        REJECTED = "rejected", _("An expert disagrees")
        CLOSED = "closed", _("Not decided, as the sentence was changed or taken out of play")

    item = models.ForeignKey(Item, models.CASCADE, related_name="appeals", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="appeals")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    label = models.TextField(blank=True)
    original_id = models.BigIntegerField(
        null=True, help_text="If it was carried over, the first version's id."
    )
    told = models.CharField(
        max_length=8, choices=Outcome, default=Outcome.OPEN, help_text="The outcome that the player last saw."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = Appeals.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("item", "player", "start", "end", name="one_appeal_a_mark")]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)
