"""Files on their way in, and what amendments and erasures leave behind."""

from django.conf import settings
from django.db import models

from coding.models.corpus import Run
from coding.models.jobs import Job
from coding.models.studies import Study


class Upload(models.Model):
    """A file that awaits its import. It is in the database, since workers may share no folder."""

    study = models.ForeignKey(Study, models.CASCADE)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=255)
    # Null until the last chunk is in.
    size = models.PositiveBigIntegerField(null=True)
    options = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    created = models.DateTimeField(auto_now_add=True)


class Chunk(models.Model):
    """A stretch of an upload, compressed with Zstandard."""

    upload = models.ForeignKey(Upload, models.CASCADE, db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="one_chunk")]


class ProblemList(models.Model):
    """The rows for which an upload was last refused, as gzipped CSV."""

    upload = models.OneToOneField(Upload, models.CASCADE)
    data = models.BinaryField()


class StaleScores(models.Model):
    """The positions at which a run lost its probabilities, because the text was amended."""

    run = models.OneToOneField(Run, models.CASCADE)
    positions = models.JSONField(default=list)


class Erasure(models.Model):
    """Keeps a later import of an old file from bringing an erased narrative back."""

    study = models.ForeignKey(Study, models.CASCADE, db_index=False)
    position = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "position"], name="erased_once")]
