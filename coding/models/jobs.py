"""Long work that a page follows."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from coding.models.studies import Study


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    study = models.ForeignKey(Study, models.CASCADE)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    title = models.CharField(max_length=300)
    work = models.CharField(max_length=200)
    parameters = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    share_done = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    cancel_asked = models.BooleanField(default=False)
    # Names the turn of the worker that has it, so that one given up for dead cannot finish it.
    claim = models.UUIDField(null=True)
    # Turns in a row that a crash or an outage cut short.
    attempts = models.PositiveSmallIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    not_before = models.DateTimeField(default=timezone.now)
    # The worker's last sign of life or, while queued, when the job was last offered to one.
    heartbeat = models.DateTimeField(default=timezone.now)

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)
