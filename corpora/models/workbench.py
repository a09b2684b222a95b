"""The workbench, where colleagues annotate whole documents: its settings, its people and their documents."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from corpora.models.tasks import Task, new_key
from corpora.models.texts import Document


class Workbench(models.Model):
    """A task's settings for it. The row is made when it is first needed."""

    class Suggestions(models.TextChoices):
        NEVER = "never", "Never"
        HALF = "half", "On half of the sentences, to compare"
        ALWAYS = "always", "Always"

    task = models.OneToOneField(Task, models.CASCADE, related_name="workbench")
    key = models.CharField(max_length=32, default=new_key, help_text="The secret in the invitation link.")
    suggestions = models.CharField(max_length=8, choices=Suggestions, default=Suggestions.NEVER)
    percent_twice = models.PositiveSmallIntegerField(default=0, help_text="Of the documents handed out.")
    hands_out = models.BooleanField(default=True, help_text="Whoever has finished gets another document.")


class Invitee(models.Model):
    """Someone who joined by the invitation link. They can use the workbench, but not the console."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="invitees", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")
    is_removed = models.BooleanField(default=False, help_text="The link no longer admits them.")

    class Meta:
        constraints = [models.UniqueConstraint("task", "user", name="one_invitee_a_pair")]


class DocumentAssignment(models.Model):
    """A document that is one person's to annotate. It reserves no slot in any sentence's quota."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="document_assignments")
    document = models.ForeignKey(Document, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="document_assignments")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(
        null=True, help_text="Set while one that was handed out, and not assigned by an owner, is untouched."
    )

    class Meta:
        constraints = [models.UniqueConstraint("document", "user", name="one_assignment_a_document_and_user")]
