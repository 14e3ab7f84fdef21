"""Tokens for the REST API."""

from django.conf import settings
from django.db import models


class Token(models.Model):
    """It acts as its user, in whatever roles they have at the time. Revoking deletes it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    # Of a secret with 256 random bits, so a fast hash is enough.
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField()
    last_used = models.DateField(null=True)
