"""Registers the app's models. Import each from its own module."""

from coding.models import corpus, jobs, scoring, studies, tokens, uploads  # noqa: F401
