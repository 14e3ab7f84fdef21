"""Turning narratives into probabilities."""
