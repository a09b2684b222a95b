"""Paid studies. The platforms' ids are here and nowhere else, so no export can hold one."""

from decimal import ROUND_UP, Decimal
from typing import Any

from django.db import models
from django.db.models import Case, Q, When
from django.utils import timezone

from corpora.models import Batch, Player, Task
from corpora.models.tasks import new_key

CENT = Decimal("0.01")


def _money(**options: Any) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(max_digits=10, decimal_places=2, **options)


class Study(models.Model):
    class Platform(models.TextChoices):
        PROLIFIC = "prolific", "Prolific"
        MTURK = "mturk", "Mechanical Turk"  # It closed on 30 September 2026, so its studies are only records.
        OTHER = "other", "Another platform"

    LIVE_PLATFORMS = (Platform.PROLIFIC, Platform.OTHER)

    task = models.ForeignKey(Task, models.CASCADE, related_name="studies")
    name = models.CharField(max_length=100)
    platform = models.CharField(max_length=16, choices=Platform)
    key = models.CharField(max_length=32, unique=True, default=new_key)
    is_open = models.BooleanField(default=True)
    consent = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    currency = models.CharField(max_length=3, default="USD")
    pay = _money(default=Decimal("0.60"))
    bonus = _money(default=Decimal("0.60"))
    screened_out_pay = _money(default=Decimal(0), blank=True)
    fee_percent = models.PositiveSmallIntegerField(default=0)
    budget = _money()

    qualifying = models.PositiveSmallIntegerField(default=3)
    first_size = models.PositiveSmallIntegerField(default=3)
    later_size = models.PositiveSmallIntegerField(default=5)
    batches_each = models.PositiveSmallIntegerField(default=20)

    completion_code = models.CharField(max_length=64, blank=True)
    screened_out_code = models.CharField(max_length=64, blank=True)
    declined_code = models.CharField(max_length=64, blank=True)
    needs_signature = models.BooleanField(default=False)
    id_parameter = models.CharField(max_length=64, default="id")
    return_url = models.CharField(max_length=500, blank=True)

    @property
    def takes_workers(self) -> bool:
        return self.is_open and self.platform in self.LIVE_PLATFORMS

    def with_fee(self, amount: Decimal) -> Decimal:
        return (amount * (100 + self.fee_percent) / 100).quantize(CENT, ROUND_UP)


class Worker(models.Model):
    """One person on one platform. They are a new player in each task, so two datasets cannot be linked."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="workers", db_index=False)
    platform = models.CharField(max_length=16, choices=Study.Platform)
    platform_id = models.CharField(max_length=128)
    player = models.OneToOneField(Player, models.PROTECT, related_name="worker")

    class Meta:
        constraints = [models.UniqueConstraint("task", "platform", "platform_id", name="one_worker_an_id")]


class Submission(models.Model):
    """The platform's side of a batch. Its terms are fixed when the worker consents."""

    # The platform itself pays a worker who leaves with a screened-out code, at its own rate.
    PAID_BY_CODE = Q(batch__state=Batch.State.SCREENED_OUT) & ~Q(screened_out_code="")
    COST = Case(When(PAID_BY_CODE, then="screened_out_cost"), default="cost")

    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="submissions")
    batch = models.OneToOneField(Batch, models.CASCADE, related_name="submission")
    platform_id = models.CharField(max_length=260)
    hit_id = models.CharField(max_length=128, blank=True)
    submit_to = models.CharField(max_length=64, blank=True)
    pay = _money(default=0)
    bonus = _money(default=0)
    cost = _money(default=0, help_text="Both, with the platform's fee.")
    screened_out_code = models.CharField(max_length=64, blank=True)
    screened_out_pay = _money(default=0)
    screened_out_cost = _money(default=0, help_text="That and the bonus, with the platform's fee.")
    payout = models.PositiveIntegerField(null=True, help_text="The number of its payment lists.")

    class Meta:
        constraints = [models.UniqueConstraint("study", "platform_id", name="one_submission_an_id")]

    @property
    def session(self) -> str:
        """What the platform calls this batch, if it gives it an id beside the person's."""
        person = self.worker.platform_id
        return "" if self.platform_id == person else self.platform_id.removeprefix(f"{person}/")

    @property
    def is_paid_by_code(self) -> bool:
        return self.batch.state == Batch.State.SCREENED_OUT and bool(self.screened_out_code)

    @property
    def earned(self) -> Decimal:
        """The pay, without the bonus, if the batch ends as it is."""
        return self.screened_out_pay if self.is_paid_by_code else self.pay

    @property
    def minutes(self) -> float | None:
        """The minutes from consent to the last answer."""
        batch = self.batch
        if batch.state == Batch.State.PAID_UNFINISHED:
            return None  # It ended when the researcher chose, long after the worker had left.
        return (
            (batch.ended_at - batch.started_at).total_seconds() / 60
            if batch.ended_at and batch.started_at
            else None
        )

    @property
    def hourly_pay(self) -> float | None:
        return 60 * float(self.earned + self.bonus) / self.minutes if self.minutes else None
