"""Narratives and runs. `coding.store` reads and writes their columns."""

from django.db import models
from django.db.models import Q

from coding.models.studies import Study


class Run(models.Model):
    study = models.ForeignKey(Study, models.CASCADE)
    name = models.CharField(max_length=100)
    model_id = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_run_per_name")]

    def __str__(self) -> str:
        return self.name


class Block(models.Model):
    """A stretch of one column as compressed Arrow IPC. It is never changed once written."""

    study = models.ForeignKey(Study, models.CASCADE, db_index=False)
    created = models.DateTimeField(auto_now_add=True)
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["study", "created"], name="block_age")]


class Column(models.Model):
    """The blocks that make up a column of a study's narratives, or of one of its runs."""

    study = models.ForeignKey(Study, models.CASCADE)
    run = models.ForeignKey(Run, models.CASCADE, null=True)
    # Empty for the live column; otherwise it names a frozen copy.
    pin = models.CharField(max_length=40, blank=True)
    name = models.CharField(max_length=200)
    # Block ids in order of position, with null where a whole stretch is missing.
    blocks = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "pin", "name"], name="one_run_column"),
            models.UniqueConstraint(
                fields=["study", "pin", "name"], condition=Q(run=None), name="one_study_column"
            ),
        ]


class Narrative(models.Model):
    """A narrative that a batch has needed, with the text that its verdicts were given on."""

    class Status(models.TextChoices):
        READABLE = "readable"
        SCREENING = "screening", "Awaiting the privacy screen"
        WITHHELD = "withheld"
        EXCLUDED = "excluded"
        ERASED = "erased"

    study = models.ForeignKey(Study, models.CASCADE, db_index=False)
    position = models.PositiveIntegerField()
    key = models.TextField()
    # Unredacted. Show `coding.narratives.redacted(...)` instead.
    original = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.READABLE)
    withheld_reason = models.TextField(blank=True)
    # Passages that a supervisor has redacted by hand.
    hidden = models.JSONField(default=list)
    # Released by a supervisor, so no screen withholds it again.
    released = models.BooleanField(default=False)
    # Amended since: the position's new text gets a row of its own.
    stale = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "position"], condition=Q(stale=False), name="one_current_text"
            )
        ]
        indexes = [models.Index(fields=["study", "status"], name="narrative_status")]

    @property
    def readable(self) -> bool:
        return self.status == self.Status.READABLE and not self.stale
