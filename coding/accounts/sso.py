"""Single sign-on by OpenID Connect. It opens the account whose name is the person's e-mail address.

It never makes an account: who belongs to a study is for its staff to say.
"""

import logging
from functools import cache
from typing import Any

import jwt
import requests
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from mozilla_django_oidc import auth, views

from coding.accounts import signed_in

logger = logging.getLogger(__name__)
ENDPOINTS = {
    "OIDC_OP_AUTHORIZATION_ENDPOINT": "authorization_endpoint",
    "OIDC_OP_TOKEN_ENDPOINT": "token_endpoint",
    "OIDC_OP_USER_ENDPOINT": "userinfo_endpoint",
    "OIDC_OP_JWKS_ENDPOINT": "jwks_uri",
}


@cache
def _provider(issuer: str) -> dict[str, str]:
    response = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=10)
    response.raise_for_status()
    return response.json()


def _setting(name: str, *default: Any) -> Any:
    if name in ENDPOINTS:
        return _provider(settings.OIDC_ISSUER)[ENDPOINTS[name]]
    return getattr(settings, name, *default)


class _CodeFlow(auth.OIDCAuthenticationBackend):  # type: ignore[misc]
    get_settings = staticmethod(_setting)

    def verify_token(self, token: str, **options: Any) -> dict[str, Any]:
        """The library checks the signature and the nonce, but not who issued it and for whom."""
        claims = super().verify_token(token, **options)
        audience = claims.get("aud")
        ours = self.OIDC_RP_CLIENT_ID in (audience if isinstance(audience, list) else [audience])
        if not ours or str(claims.get("iss")).rstrip("/") != settings.OIDC_ISSUER:
            raise SuspiciousOperation("The ID token is for another client or from another issuer.")
        return claims

    def filter_users_by_claims(self, claims: dict[str, Any]) -> Any:
        # Some providers, Microsoft's among them, send no such claim for their own directory.
        if claims.get("email_verified") in (False, "false"):
            return User.objects.none()
        return User.objects.filter(username__iexact=claims["email"], is_active=True)


class Backend(signed_in.Backend):
    """Django makes one on every request, so it must not need the provider until a sign-on."""

    def authenticate(self, request: Any, **credentials: Any) -> User | None:  # type: ignore[override]
        return _CodeFlow().authenticate(request, **credentials) if "nonce" in credentials else None


class _Start(views.OIDCAuthenticationRequestView):  # type: ignore[misc]
    get_settings = staticmethod(_setting)


class _Callback(views.OIDCAuthenticationCallbackView):  # type: ignore[misc]
    def login_failure(self) -> HttpResponse:
        return _refuse(
            self.request,
            "You were not signed in. Ask a supervisor to add your work e-mail address to a study.",
        )


def start(request: HttpRequest) -> HttpResponse:
    return _guarded(_Start, request)


def callback(request: HttpRequest) -> HttpResponse:
    return _guarded(_Callback, request)


def _guarded(view: Any, request: HttpRequest) -> HttpResponse:
    try:
        return view.as_view()(request)
    except requests.RequestException, jwt.PyJWTError, SuspiciousOperation:
        logger.exception("Single sign-on failed")
        return _refuse(request, "Single sign-on did not work. Try again, or tell an administrator.")


def _refuse(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("sign_in")
