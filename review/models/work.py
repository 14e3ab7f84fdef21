"""The queue, and what coders and supervisors have said."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import F, Q

from coding.models.corpus import Narrative
from coding.models.studies import Member, Question, Study

SHARED_PRIORITY = 0


class Batch(models.Model):
    class Purpose(models.TextChoices):
        SAMPLE = "sample"
        REVIEW = "review"
        IMPORTED = "imported"

    class Priority(models.IntegerChoices):
        HIGH = 1
        NORMAL = 2
        LOW = 3

    study = models.ForeignKey(Study, models.CASCADE)
    name = models.CharField(max_length=200)
    purpose = models.CharField(max_length=10, choices=Purpose)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NORMAL)
    created = models.DateTimeField(auto_now_add=True)
    # Kept up to date by `batches` and `settling`, so that no page has to count pairs.
    narrative_count = models.IntegerField(default=0)
    pair_count = models.IntegerField(default=0)
    open_count = models.IntegerField(default=0)

    @property
    def closed_count(self) -> int:
        return self.pair_count - self.open_count


class Pair(models.Model):
    """A narrative and one version of a question. It exists once, whichever batches want it."""

    class Status(models.TextChoices):
        OPEN = "open"
        AGREED = "agreed"
        DISPUTED = "disputed"
        RULED = "ruled"
        WITHHELD = "withheld"
        STALE = "stale"

    study = models.ForeignKey(Study, models.CASCADE, db_index=False)
    narrative = models.ForeignKey(Narrative, models.CASCADE, db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, db_index=False)
    # The batch that queues it, with its place in the queue.
    batch = models.ForeignKey(Batch, models.CASCADE)
    priority = models.PositiveSmallIntegerField()
    rank = models.PositiveIntegerField()
    coders = models.PositiveSmallIntegerField()
    # In the shared block: every coder answers, and a majority resolves it.
    shared = models.BooleanField(default=False)
    # The standing ruling's value, if there is one.
    ruled = models.CharField(max_length=100, blank=True)
    corrected_after_ruling = models.BooleanField(default=False)

    # Derived from the seats, the ruling and the narrative's status by `settling.settle` alone.
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    # The resolved answer, which a ruling may make "unclear". Empty unless agreed or ruled.
    label = models.CharField(max_length=100, blank=True)
    vacant = models.BooleanField(default=True)
    # While it is vacant, the ids of the coders who have a seat, as in " 3 12 ". With them the queue
    # is searched past a coder's own pairs without looking up their seats.
    seated = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["narrative", "question"], name="one_pair")]
        indexes = [
            models.Index(
                fields=["study", "priority", "batch", "rank"],
                condition=Q(vacant=True),
                name="queue",
            ),
            models.Index(fields=["study", "status", "narrative"], name="pair_status"),
            models.Index(
                fields=["study"], condition=Q(corrected_after_ruling=True), name="late_corrections"
            ),
        ]


class Assignment(models.Model):
    """A narrative handed to a coder, with the pairs that it asks."""

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        SKIPPED = "skipped"
        RELEASED = "released"

    # The only handle that a coder sees. Being random, it says nothing of the narrative or queue.
    token = models.UUIDField(default=uuid.uuid4, unique=True)
    coder = models.ForeignKey(Member, models.CASCADE, db_index=False)
    narrative = models.ForeignKey(Narrative, models.CASCADE)
    pair_ids = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    expires = models.DateTimeField()
    # Counts up for each coder, from their first submission.
    number = models.PositiveIntegerField(null=True)
    submitted = models.DateTimeField(null=True)
    # A digest of each submission so far, by which a repeat is known.
    submissions = models.JSONField(default=list)
    seconds = models.FloatField(default=0)
    note = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["coder"], condition=Q(state="open"), name="one_open_assignment"
            ),
            models.UniqueConstraint(fields=["coder", "number"], name="one_per_number"),
        ]
        indexes = [models.Index(fields=["coder", "state"], name="coder_assignments")]


class Seat(models.Model):
    """One of a pair's places for a coder, with the answer that counts. Empty while only held.

    Its constraints are what keeps a pair to its number of distinct coders.
    """

    pair = models.ForeignKey(Pair, models.CASCADE, db_index=False)
    coder = models.ForeignKey(Member, models.CASCADE)
    number = models.PositiveSmallIntegerField()
    # The pair's number of coders, repeated here for the check. Null in the shared block.
    capacity = models.PositiveSmallIntegerField(null=True)
    value = models.CharField(max_length=100, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pair", "coder"], name="distinct_coders"),
            models.UniqueConstraint(fields=["pair", "number"], name="one_coder_per_seat"),
            models.CheckConstraint(
                condition=Q(capacity=None) | Q(number__lt=F("capacity")), name="no_extra_seat"
            ),
        ]


class Verdict(models.Model):
    """Never changed: a correction is a later row for the same pair and coder."""

    pair = models.ForeignKey(Pair, models.CASCADE)
    coder = models.ForeignKey(Member, models.CASCADE, db_index=False)
    # Null for a verdict that was coded elsewhere and imported.
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True)
    value = models.CharField(max_length=100)
    # It came after the pair had gone to other coders: it is kept, and counts for nothing.
    spare = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)


class Backlog(models.Model):
    """Some verdicts of a file that has been accepted, until `review.backlog` has recorded them."""

    study = models.ForeignKey(Study, models.CASCADE)
    entries = models.TextField()


class Ruling(models.Model):
    """Never changed. The latest for a pair stands, and one with no value reopens it."""

    pair = models.ForeignKey(Pair, models.CASCADE)
    supervisor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)
    value = models.CharField(max_length=100, blank=True)
    reason = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
