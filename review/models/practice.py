"""Narratives that a supervisor writes for new coders to practise on."""

from django.db import models

from coding.models.studies import Study


class Exercise(models.Model):
    """It is no part of the corpus, and coders' answers to it are not kept."""

    study = models.ForeignKey(Study, models.CASCADE)
    text = models.TextField()
    # [answer, explanation] by the id of a question's version.
    answers = models.JSONField()
