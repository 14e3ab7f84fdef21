"""The making of a run inside the product, and each remote call that went into it."""

import json
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from coding.models.corpus import Narrative, Run
from coding.models.jobs import Job
from coding.models.studies import Study

SILENCE = timedelta(minutes=2)


class Scoring(models.Model):
    class Scorer(models.TextChoices):
        KEYWORDS = "keywords"
        LEARNED = "learned"
        SYSTEMONE = "systemone", "System One"
        CHAT = "chat"

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSING = "pausing"
        PAUSED = "paused"
        PILOTED = "piloted", "Pilot done"
        STOPPED = "stopped"
        DONE = "done"

    study = models.ForeignKey(Study, models.CASCADE)
    name = models.CharField(max_length=100)
    # Set once there are probabilities to publish.
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="scoring")
    created = models.DateTimeField(auto_now_add=True)

    scorer = models.CharField(max_length=10, choices=Scorer)
    # The questions as they stood at the start. As text, since PostgreSQL reorders an object's keys.
    asked = models.TextField()
    train_on = models.CharField(max_length=10, blank=True)
    sample_number = models.PositiveIntegerField(null=True)
    screen = models.ForeignKey(Run, models.RESTRICT, null=True, related_name="+")
    random_share = models.FloatField(default=1)
    seed = models.BigIntegerField(default=0)
    # The study's privacy screen makes no run: its answers release or withhold narratives.
    for_privacy = models.BooleanField(default=False)

    endpoint = models.JSONField(default=dict)
    # Empty when the operator gave the endpoint in a command.
    endpoint_name = models.CharField(max_length=100, blank=True)
    cap = models.FloatField(null=True)
    piloting = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    message = models.TextField(blank=True)
    notes = models.JSONField(default=list)
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
    # Grows at each resume. A worker that holds an older number stops.
    turn = models.PositiveIntegerField(default=0)
    heartbeat = models.DateTimeField(default=timezone.now)
    cursor = models.FloatField(default=0)
    patience = models.JSONField(default=dict)
    dearest = models.FloatField(default=0)

    model_id = models.CharField(max_length=200, blank=True)
    wanted = models.PositiveIntegerField(default=0)
    left = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    calls = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    call_seconds = models.FloatField(default=0)
    spent = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "name"], condition=Q(for_privacy=False), name="one_scoring"
            )
        ]

    @property
    def questions(self) -> dict[str, Any]:
        return json.loads(self.asked)

    @property
    def row(self) -> models.QuerySet[Scoring]:
        """For an update that leaves alone what a page or a worker has changed meanwhile."""
        return Scoring.objects.filter(pk=self.pk)

    @property
    def awaiting(self) -> models.QuerySet[Narrative]:
        """The narratives that coders cannot see until the privacy screen has answered."""
        held = Narrative.objects.filter(study=self.study_id, status=Narrative.Status.SCREENING)
        return held.filter(stale=False)

    @property
    def active(self) -> bool:
        return self.state in (self.State.RUNNING, self.State.PAUSING)

    @property
    def interrupted(self) -> bool:
        """Whether its job, or the command that ran it, has died."""
        alive = self.job.active if self.job else timezone.now() - self.heartbeat < SILENCE
        return self.active and not alive

    @property
    def priced(self) -> bool:
        return self.endpoint.get("input_price") is not None

    @property
    def cost(self) -> float | None:
        """Dollars so far, or None without a price or without token counts."""
        return self.spent if self.priced and (self.input_tokens or not self.calls) else None


class Call(models.Model):
    """An answer or a failure, stored as it arrives: a crash costs only the calls in flight."""

    scoring = models.ForeignKey(Scoring, models.CASCADE, db_index=False)
    position = models.PositiveIntegerField()
    # Of the text that was asked about, so that an amended narrative never gets this answer.
    checksum = models.BigIntegerField()
    # A pilot's call with another number of questions, made only for its token count.
    probe = models.BooleanField(default=False)
    questions = models.PositiveSmallIntegerField()
    characters = models.PositiveIntegerField()
    model = models.CharField(max_length=200, blank=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    seconds = models.FloatField()
    failure = models.CharField(max_length=200, blank=True)
    # A failure that has not been sent for a retry.
    unresolved = models.BooleanField(default=False)
    # Compressed float64 in the order of the columns, until they are published.
    values = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["scoring", "position"], name="call_position"),
            models.Index(fields=["scoring"], condition=Q(unresolved=True), name="call_failure"),
        ]
