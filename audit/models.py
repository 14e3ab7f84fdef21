"""Audits, kept as they were computed."""

import json
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from coding.models.corpus import Run
from review.models.samples import Sample


class Snapshot(models.Model):
    sample = models.ForeignKey(Sample, models.CASCADE)
    run = models.ForeignKey(Run, models.CASCADE)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    created = models.DateTimeField(auto_now_add=True)
    interim = models.BooleanField()
    labels = models.PositiveIntegerField()
    # The study's counter and a digest of the sample's labels, to tell whether these have changed.
    label_changes = models.PositiveBigIntegerField()
    label_digest = models.CharField(max_length=64)
    # The JSON as text, because PostgreSQL would reorder the questions.
    source = models.TextField()
    # Each question's recalibration map, or nothing where there were too few labels.
    maps = models.JSONField()

    def get_absolute_url(self) -> str:
        return reverse("audit_section", args=[self.sample.study.slug, self.pk, "summary"])

    @cached_property
    def results(self) -> dict[str, Any]:
        return json.loads(self.source)

    def results_today(self) -> dict[str, Any]:
        """With the questions that have been reworded by now, and not only when it was taken."""
        reworded = [each.name for each in self.sample.questions if not each.current]
        return self.results | {"inputs": self.results["inputs"] | {"reworded": reworded}}
