"""Audit samples, frozen when drawn."""

from django.db import models

from coding.models.corpus import Run
from coding.models.studies import Codebook, Question, Study
from coding.runs import Population
from review.models.work import Batch, Pair


class Sample(models.Model):
    study = models.ForeignKey(Study, models.CASCADE)
    # Counts from 1 in each study. It is the name by which users know the sample.
    number = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.RESTRICT)
    codebook = models.ForeignKey(Codebook, models.RESTRICT)
    batch = models.OneToOneField(Batch, models.RESTRICT)
    seed = models.BigIntegerField()
    threshold = models.FloatField()
    question_ids = models.JSONField()
    # Both by question, in the order of `question_ids`, and then by stratum.
    sizes = models.JSONField()
    counts = models.JSONField()
    # The planned coder-hours of the first draw and of each top-up.
    hours = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_sample")]

    def __str__(self) -> str:
        return f"Sample {self.number}"

    @property
    def pin(self) -> str:
        return f"sample-{self.number}"

    @property
    def questions(self) -> list[Question]:
        """In the versions that it was drawn under."""
        found = Question.objects.in_bulk(self.question_ids)
        return [found[pk] for pk in self.question_ids]

    @property
    def population(self) -> Population:
        """As it was at the draw, whatever has been imported since."""
        return Population(self.study, self.run, pin=self.pin)


class Draw(models.Model):
    """A pair's place in a sample. Only pairs that have one are ever weighted."""

    sample = models.ForeignKey(Sample, models.CASCADE, db_index=False)
    pair = models.ForeignKey(Pair, models.RESTRICT)
    p = models.FloatField()
    stratum = models.PositiveSmallIntegerField()
    # Its narrative's place in the shuffled order that coders follow.
    order = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "pair"], name="drawn_once")]
