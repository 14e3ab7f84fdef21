"""Registers the app's models. Import each from its own module."""

from review.models import practice, routes, samples, work  # noqa: F401
