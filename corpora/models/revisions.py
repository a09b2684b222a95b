"""Records of changes to a corpus after its first import."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from corpora.models.items import Item
from corpora.models.people import Player, suggestion_field
from corpora.models.tasks import Task
from corpora.models.texts import Import, imported_by


class Layer(models.TextChoices):
    GOLD = "gold"
    JUDGEMENT = "judgement"
    DETECTION = "detection"


class Attachment(models.Model):
    """A layer that an unfinished import will add to a stored item. Finishing moves it to its own table."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    layer = models.CharField(max_length=16, choices=Layer)
    player_id = models.BigIntegerField(null=True, help_text="Of a judgement.")
    name = models.TextField(help_text="A detector's name, or the role of gold.")
    spans = models.JSONField()
    hint = models.TextField(blank=True)
    suggestion = suggestion_field()
    replaces = models.BooleanField(default=False, help_text="The item has another version of this layer.")

    class Meta:
        indexes = [models.Index(fields=["source", "item"], name="attachments_by_item")]


class Superseded(models.Model):
    """A layer that an import replaced. Undoing that import restores it."""

    replaced_by = models.ForeignKey(Import, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    layer = models.CharField(max_length=16, choices=Layer)
    player = models.ForeignKey(Player, models.CASCADE, null=True, related_name="+")
    name = models.TextField(help_text="A detector's name, or the role of gold.")
    spans = models.JSONField()
    hint = models.TextField(blank=True)
    suggestion = suggestion_field()
    source = imported_by()


class Replacement(models.Model):
    """Consecutive items whose place others have taken, through a correction or as their duplicates."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    old = models.JSONField(help_text="Item ids, in order.")
    new = models.JSONField(help_text="Item ids, in order.")
    notices = models.JSONField(default=list, help_text="What a correction told its user.")
    source = imported_by()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Successor(models.Model):
    """An index of `Replacement.new`, by which an item finds those whose place it took."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    replacement = models.ForeignKey(Replacement, models.CASCADE, related_name="+")
