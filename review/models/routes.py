"""Routes: which of a run's flags coders read, and the checks that certify the rest."""

import io
from typing import Any

import numpy as np
from django.db import models
from django.db.models import F, Q
from numpy.typing import NDArray

from coding.models.corpus import Run
from coding.models.studies import Question, Study
from review.models.work import Batch, Pair


class Arrays(models.Model):
    """Named NumPy arrays. They have a table of their own so that no query loads them by chance."""

    study = models.ForeignKey(Study, models.CASCADE)
    data = models.BinaryField()

    @classmethod
    def pack(cls, study: Study, **arrays: Any) -> Arrays:
        """Unsaved, so that compressing holds no lock."""
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return cls(study=study, data=file.getvalue())

    @classmethod
    def unpack(cls, pk: int) -> dict[str, NDArray[Any]]:
        return dict(np.load(io.BytesIO(cls.objects.get(pk=pk).data)))


class Route(models.Model):
    study = models.ForeignKey(Study, models.CASCADE)
    # Counts from 1 in each study. It is the name by which users know the route.
    number = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.RESTRICT)
    seed = models.BigIntegerField()
    threshold = models.FloatField()
    # How many the study had at the start.
    narrative_count = models.PositiveIntegerField()
    # Empty for all.
    years = models.JSONField(default=list)
    severities = models.JSONField(default=list)
    # Coder-hours for checks and review together. Null for no limit.
    hours = models.FloatField(null=True)
    check_batch = models.OneToOneField(Batch, models.RESTRICT, related_name="+")
    review_batch = models.OneToOneField(Batch, models.RESTRICT, related_name="+")
    # Rounds of checks since a review was last queued.
    rounds = models.PositiveSmallIntegerField(default=0)
    # All that follows from its checks has been queued.
    advanced = models.BooleanField(default=False)
    # Pairs that need reading and that the hours did not reach.
    left = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_route")]

    def __str__(self) -> str:
        return f"Route {self.number}"

    @property
    def pin(self) -> str:
        return f"route-{self.number}"

    @property
    def batches(self) -> tuple[Batch, Batch]:
        return self.check_batch, self.review_batch

    @property
    def scope(self) -> str:
        years = ", ".join(map(str, self.years)) or "all years"
        return f"{years}; {', '.join(self.severities) or 'all severities'}"


class RoutedQuestion(models.Model):
    """A route's pairs for one version of a question, frozen when the route starts."""

    route = models.ForeignKey(Route, models.CASCADE, related_name="questions")
    question = models.ForeignKey(Question, models.CASCADE)
    target = models.FloatField()
    # `position`, `p` and `coded` of its flags, most probable first, then of possible misses.
    arrays = models.OneToOneField(Arrays, models.RESTRICT)
    flags = models.PositiveIntegerField()
    misses = models.PositiveIntegerField()
    # The run's blocks at the start. While they are the same, so are the probabilities.
    blocks = models.JSONField()
    # Narratives per bin of probability: those that it is for, and those to compare them with.
    landscape = models.JSONField()
    earlier_landscape = models.JSONField()
    # Stopped, or routed again at another target.
    ended = models.BooleanField(default=False)

    # A reworded question or a new flag threshold leaves nothing for the certificate to be about.
    LIVE = Q(ended=False, question__current=True, route__threshold=F("route__study__threshold"))


class Stage(models.Model):
    """One draw of checks, with the design that was fixed before it."""

    routed = models.ForeignKey(RoutedQuestion, models.CASCADE, related_name="stages")
    number = models.PositiveSmallIntegerField()
    rate = models.FloatField()
    start = models.PositiveIntegerField()
    # By flag: `among`, which were unread at the draw, and `checked`.
    arrays = models.OneToOneField(Arrays, models.RESTRICT)
    # Only a question's latest stage certifies.
    latest = models.BooleanField(default=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["routed", "number"], name="one_stage")]


class Check(models.Model):
    """Ties a drawn flag to its pair, which keeps the text that it was checked on."""

    stage = models.ForeignKey(Stage, models.CASCADE, db_index=False, related_name="checks")
    flag = models.PositiveIntegerField()
    # Stopping another route may take the pair out of the queue. It is then queued again.
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="checks")

    # Unread, awaiting a ruling, or held back only until the privacy screen has run.
    WAITING = Q(pair__status__in=[Pair.Status.OPEN, Pair.Status.DISPUTED]) | Q(
        pair__status=Pair.Status.WITHHELD, pair__narrative__status="screening"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "flag"], name="checked_once")]
