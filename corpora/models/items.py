"""Items, and the only definitions of "in play", "a check" and "the known answer"."""

from typing import Any

from django.db import connection, models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce

from corpora.models.tasks import Task
from corpora.models.texts import Sentence, imported_by
from spans.sentence import ROLES
from spans.span import Span, spans_from_rows

# An item's known answer is an expert's decision if there is one, and otherwise its gold. It may be null.
KNOWN_ANSWER = Coalesce("decision__spans", "gold")
# The values of an item that has no gold.
NO_GOLD: dict[str, Any] = {"gold": None, "role": "evaluation", "hint": "", "gold_source_id": None}
# Where items are sentences, `Item.position` is section * SECTION + sentence number. A section is a stretch of
# one document with rising numbers. So the corpus keeps its files' order, and has room between its sentences.
SECTION = 2**32


class Items(models.QuerySet["Item"]):
    def live(self) -> "Items":
        """The corpus as it is now. A task takes one import at a time, so one id hides an unfinished one."""
        return self.filter(pk__lte=F("task__last_live_item")).exclude(status__in=Item.GONE)

    def latest_versions(self) -> "Items":
        """Without the retired items whose question a later item on the same sentence asks again."""
        later = Item.objects.filter(sentence=OuterRef("sentence"), pk__gt=OuterRef("pk"))
        return self.exclude(Exists(later), retired=True)

    def in_play(self) -> "Items":
        return self.live().filter(status=Item.Status.IN_PLAY)

    def checks(self) -> "Items":
        return self.live().filter(status=Item.Status.CHECK)

    def after(self, item: "Item | None") -> "Items":
        """In corpus order, from just after the item, or without one from the start."""
        ordered = self.order_by("position", "pk")
        if item is None:
            return ordered
        return ordered.filter(position__gte=item.position).exclude(position=item.position, pk__lte=item.pk)

    def before(self, item: "Item") -> "Items":
        """In reverse corpus order, from just before the item."""
        earlier = self.filter(position__lte=item.position).exclude(position=item.position, pk__gte=item.pk)
        return earlier.order_by("-position", "-pk")

    def lock(self) -> None:
        """Lock the rows in order of id, so that no two transactions can wait for each other."""
        if connection.features.has_select_for_update:  # On SQLite the transaction itself is the lock.
            self._lock_and_list()

    def locked(self) -> "Items":
        """Lock the rows and return exactly those, even if other transactions make more items match."""
        if not connection.features.has_select_for_update:
            return self
        return Item.objects.filter(pk__in=self._lock_and_list())

    def _lock_and_list(self) -> list[int]:
        return list(
            self.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk", flat=True)
        )


class Item(models.Model):
    """One question in one task. Change its `gold`, `role`, `decision` or `retired` with `editing.revise`."""

    class Status(models.TextChoices):
        IN_PLAY = "in-play"  # It is dealt until it has the task's number of judgements.
        CHECK = "check"  # It is dealt to test players, and so has no quota.
        TUTORIAL = "tutorial"
        ADJUDICATED = "adjudicated"  # An expert has answered it, so it needs no judgements.
        RETIRED = "retired"
        REPLACED = "replaced"  # These two follow the state of its sentence.
        REMOVED = "removed"

    GONE = (Status.REPLACED, Status.REMOVED)
    POOLS = 5
    # Higher than any priority that `aggregation.adaptive` gives a judged item.
    UNJUDGED = 1000.0
    # The priority of a judged item that needs more judgements, until the next run ranks it.
    UNRANKED = 0.01

    task = models.ForeignKey(Task, models.CASCADE, related_name="items")
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="items")
    pool = models.PositiveSmallIntegerField(
        default=0,
        help_text="0 to 4. The task's kind sorts its items into pools, and says which to deal from.",
    )
    position = models.BigIntegerField(default=0, help_text="Exports are ordered by this, and then by id.")
    gold = models.JSONField(null=True)
    gold_source = imported_by()
    hint = models.TextField(blank=True, help_text="For a tutorial step. It overrides the one in its file.")
    role = models.CharField(max_length=16, choices=[(role, role) for role in ROLES], default="evaluation")
    decision = models.OneToOneField("Decision", models.SET_NULL, null=True, related_name="standing_on")
    retired = models.BooleanField(default=False, help_text="It was taken out of play.")
    replacement = models.ForeignKey(
        "Replacement", models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )

    # These are derived, and stored so that dealing can use an index. `quotas` and `priorities` update them.
    status = models.CharField(max_length=16, choices=Status, default=Status.IN_PLAY)
    judged = models.PositiveIntegerField(default=0, help_text="How many judgements it has.")
    counted = models.PositiveIntegerField(default=0, help_text="Those neither left out nor suspect.")
    claims = models.PositiveIntegerField(default=0, help_text="Counted judgements plus open assignments.")
    priority = models.FloatField(default=UNJUDGED, help_text="The adaptive policy deals the highest first.")
    confident = models.BooleanField(default=False, help_text="The adaptive policy needs no more judgements.")

    objects = Items.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["task", "status", "pool", "-claims", "id"], name="next_in_pool"),
            models.Index(fields=["task", "status", "-priority", "id"], name="next_by_priority"),
            models.Index(fields=["task", "role", "id"], name="items_by_role"),
            models.Index(fields=["task", "position", "id"], name="items_in_order"),
            models.Index(fields=["task", "role"], condition=Q(gold__isnull=False), name="items_with_gold"),
        ]
        constraints = [models.CheckConstraint(condition=Q(counted__lte=F("claims")), name="vote_is_claimed")]

    @property
    def is_check(self) -> bool:
        return self.status == self.Status.CHECK

    def known_answer(self) -> list[Span] | None:
        """Read from the database, as an expert may have corrected it since this object was loaded."""
        rows = Item.objects.values_list(KNOWN_ANSWER, flat=True).get(pk=self.pk)
        return None if rows is None else spans_from_rows(rows)


def status_of(
    role: str,
    gold: object,
    *,
    is_decided: bool = False,
    is_retired: bool = False,
    text: str = Sentence.State.CURRENT,
) -> Item.Status:
    """`text` is the state of the item's sentence."""
    if text != Sentence.State.CURRENT:
        return Item.Status(text)
    if is_retired:
        return Item.Status.RETIRED
    if role == "tutorial":
        return Item.Status.TUTORIAL
    if role == "check" and gold is not None:
        return Item.Status.CHECK  # A decision corrects a check, which stays a check.
    if is_decided or (role == "adjudicated" and gold is not None):
        return Item.Status.ADJUDICATED
    return Item.Status.IN_PLAY
