"""Making, revoking and checking API tokens."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from coding.events import log_event
from coding.models.tokens import Token


@transaction.atomic
def create_token(*, user: User, name: str, days: int = 90) -> str:
    """Returns the secret, which is not stored and cannot be shown again."""
    secret = f"dr_{secrets.token_urlsafe(32)}"
    expires = timezone.now() + timedelta(days=days)
    Token.objects.create(user=user, name=name, digest=_digest(secret), expires=expires)
    log_event(None, user, "made an API token", name)
    return secret


@transaction.atomic
def revoke_token(*, token: Token, actor: User) -> None:
    token.delete()
    log_event(None, actor, "revoked an API token", token.name)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        now = timezone.now()
        valid = Token.objects.filter(digest=_digest(key), expires__gt=now, user__is_active=True)
        token = valid.select_related("user").first()
        if token is None:
            raise AuthenticationFailed("This token is unknown, expired or revoked.")
        # Once a day, so that reading does not queue behind the coders' writes.
        if token.last_used != now.date():
            Token.objects.filter(pk=token.pk).update(last_used=now.date())
        return token.user, token


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
