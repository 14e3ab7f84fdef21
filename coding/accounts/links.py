"""One-time links, with which a person sets a password. No mail server is involved."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator, default_token_generator
from django.core import signing
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from coding.models.studies import Member


class InvitationTokens(PasswordResetTokenGenerator):
    """Staff may have kept such a link, so it ends once the account would open anything more."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        grants = [(m.study_id, m.roles) for m in Member.objects.filter(user=user).order_by("pk")]
        return f"{super()._make_hash_value(user, timestamp)}{grants}{user.is_superuser}"


class AnyLinkTokens(PasswordResetTokenGenerator):
    def check_token(self, user: Any, token: str | None) -> bool:
        return super().check_token(user, token) or InvitationTokens().check_token(user, token)


def one_time_path(user: User, tokens: PasswordResetTokenGenerator = default_token_generator) -> str:
    """It works until a password is set. Whoever holds it can become this user in every study.

    So it is for the operator and administrators. Supervisors get `invitation_path`.
    """
    name = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set_password", args=[name, tokens.make_token(user)])


def invitation_path(member: Member) -> str | None:
    """A link that this study's staff may see: for an unused account that opens nothing else."""
    user = member.user
    used = user.has_usable_password() or user.last_login or user.is_superuser
    elsewhere = Member.objects.filter(user=user).exclude(study=member.study_id)
    if used or not user.is_active or elsewhere.exists():
        return None
    return one_time_path(user, InvitationTokens())


def setup_path() -> str | None:
    """The link that makes the first administrator, while there is none."""
    if _has_administrator():
        return None
    return reverse("setup", args=[signing.dumps(0, salt="setup")])


def opens_setup(token: str) -> bool:
    try:
        signing.loads(token, salt="setup", max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        return False
    return not _has_administrator()


def _has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()
