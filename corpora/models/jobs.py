"""Background work."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from corpora.models.tasks import Task


class Job(models.Model):
    """A piece of background work. See `corpora.jobs`."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    ACTIVE = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=16, help_text="The name of its `jobs.JobType`.")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="jobs")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="jobs")
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    group = models.CharField(
        max_length=32, blank=True, db_index=True, help_text="Shared by the jobs of one progress bar."
    )
    attempts = models.PositiveSmallIntegerField(default=0)
    stalls = models.PositiveSmallIntegerField(default=0, help_text="How often its worker has died.")
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["state", "heartbeat_at"], name="stalled_jobs")]

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def its_task(self) -> Task:
        """For the types of job that always have a task. Uploads and shards can lack one."""
        assert self.task is not None
        return self.task
