"""A study, its team, its codebook and its activity log."""

from dataclasses import dataclass

from django.conf import settings
from django.db import connection, models
from django.db.models import Q

from coding.trips import send

YES, NO, UNCLEAR, NOT_APPLICABLE = "yes", "no", "unclear", "not_applicable"
PRIVACY_SCREEN = "pii_residual"


class Study(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    created = models.DateTimeField(auto_now_add=True)
    narrative_count = models.PositiveIntegerField(default=0)
    # The larger corpus of which the rows marked `random` are a random sample, if there is one.
    corpus_size = models.PositiveBigIntegerField(null=True, blank=True)
    corpus_years = models.FloatField(null=True, blank=True)

    threshold = models.FloatField(default=0.5)
    coders_per_pair = models.PositiveSmallIntegerField(default=2)
    minimum_questions = models.PositiveSmallIntegerField(default=3)
    ask_every_question = models.BooleanField(default=False)
    shared_block_size = models.PositiveSmallIntegerField(default=20)
    gates_open_details = models.BooleanField(default=False)
    seconds_per_narrative = models.FloatField(default=20)
    seconds_per_judgment = models.FloatField(default=7)
    redaction_patterns = models.JSONField(default=list, blank=True)

    practice_size = models.PositiveSmallIntegerField(default=0)
    # Grows whenever a pair's status or label changes, so that stored results can tell their age.
    label_changes = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.title

    def lock(self) -> None:
        """Make every other writer of this study wait until the current transaction ends."""
        # SQLite's immediate transactions already do so.
        if connection.features.has_select_for_update:
            send("SELECT FROM coding_study WHERE id = %s FOR NO KEY UPDATE", [self.pk])


class Member(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        REMOVED = "removed"

    study = models.ForeignKey(Study, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    # Roles outlive removal: they are the record of who has seen what a coder must not.
    is_coder = models.BooleanField(default=False)
    is_supervisor = models.BooleanField(default=False)
    is_analyst = models.BooleanField(default=False)

    narratives_read = models.PositiveIntegerField(default=0)
    seconds_spent = models.FloatField(default=0)
    practised = models.PositiveSmallIntegerField(default=0)
    # How many narratives this coder has shared with each other member, by member id.
    partners = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_membership"),
            models.CheckConstraint(
                condition=Q(is_coder=False) | Q(is_supervisor=False, is_analyst=False),
                name="coders_are_blind",
            ),
        ]

    def __str__(self) -> str:
        return self.user.get_username()

    @property
    def roles(self) -> list[str]:
        return [role for role in ("coder", "supervisor", "analyst") if getattr(self, f"is_{role}")]


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    criterion: str = ""


class Question(models.Model):
    """One version of a question. Codebook versions share it until its wording changes."""

    class Kind(models.TextChoices):
        PRESENCE = "noul", "presence"
        CHOICE = "choice"
        SCORE = "score"

    study = models.ForeignKey(Study, models.CASCADE)
    name = models.CharField(max_length=64)
    version = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    instructions = models.TextField()
    # [value, criterion] for each answer. A list, because PostgreSQL reorders an object's keys.
    criteria = models.JSONField()
    gate = models.CharField(max_length=64, blank=True)
    position = models.PositiveSmallIntegerField()
    current = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name", "version"], name="one_version")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def options(self) -> list[Option]:
        """What a coder may answer, with unclear last."""
        listed = {**dict(self.criteria), UNCLEAR: dict(self.criteria).get(UNCLEAR, "")}
        level = "Level " if self.kind == self.Kind.SCORE else ""
        return [
            Option(value, level * value.isdigit() + value.replace("_", " ").capitalize(), text)
            for value, text in listed.items()
        ]

    @property
    def closed_value(self) -> str:
        """The answer to this detail question when its gate is answered no."""
        if self.kind == self.Kind.CHOICE:
            return self.criteria[-1][0]
        return NO if self.kind == self.Kind.PRESENCE else NOT_APPLICABLE

    def accepts(self, value: str) -> bool:
        closed = bool(self.gate) and value == self.closed_value
        return closed or value == UNCLEAR or value in dict(self.criteria)


class Codebook(models.Model):
    study = models.ForeignKey(Study, models.CASCADE)
    version = models.PositiveIntegerField()
    # The JSON as text, which keeps its order and its unknown keys.
    source = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_codebook")]


class Event(models.Model):
    """A line of the activity log. With no actor it is the operator's, from a command."""

    study = models.ForeignKey(Study, models.CASCADE, null=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
