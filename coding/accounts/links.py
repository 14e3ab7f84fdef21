"""One-time links, with which a person sets a password. No mail server is involved."""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from coding.models.studies import Member


def one_time_path(user: User) -> str:
    """It works until a password is set. Whoever holds it can become this user in every study.

    So it is for the operator and administrators. Supervisors get `invitation_path`.
    """
    name = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set_password", args=[name, default_token_generator.make_token(user)])


def invitation_path(member: Member) -> str | None:
    """A link that this study's staff may see: for an unused account that opens nothing else."""
    user = member.user
    used = user.has_usable_password() or user.last_login or user.is_superuser
    elsewhere = Member.objects.filter(user=user).exclude(study=member.study_id)
    return None if used or not user.is_active or elsewhere.exists() else one_time_path(user)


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
