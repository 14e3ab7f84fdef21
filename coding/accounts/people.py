"""What an administrator or the operator may do to an account."""

from axes.utils import reset as forget_attempts
from django.contrib.auth.models import User
from django.db import transaction

from coding.accounts.links import one_time_path
from coding.errors import Refusal
from coding.events import log_event
from coding.members import find_or_make_user
from coding.models.studies import Member
from coding.models.tokens import Token


def find_user(username: str) -> User:
    if user := User.objects.filter(username__iexact=username).first():
        return user
    raise Refusal(f"There is no user “{username}”.")


@transaction.atomic
def add_administrator(*, username: str, actor: User | None) -> User:
    user = find_or_make_user(username)
    coding = Member.objects.filter(user=user, is_coder=True).exclude(status=Member.Status.REMOVED)
    if member := coding.first():
        raise Refusal(
            f"{user.username} codes in {member.study.slug}, and must stay blind. "
            "Remove them from that study first."
        )
    user.is_superuser = user.is_active = True
    user.save()
    log_event(None, actor, "added an administrator", user.username)
    return user


@transaction.atomic
def remove_administrator(*, user: User, actor: User) -> None:
    _refuse_self(user, actor)
    user.is_superuser = False
    user.save(update_fields=["is_superuser"])
    log_event(None, actor, "removed an administrator", user.username)


@transaction.atomic
def set_enabled(*, user: User, enabled: bool, actor: User) -> None:
    """A disabled account opens nothing, from its next request on. Its verdicts stay."""
    _refuse_self(user, actor)
    user.is_active = enabled
    user.save(update_fields=["is_active"])
    Token.objects.filter(user=user).delete()
    log_event(None, actor, f"{'enabled' if enabled else 'disabled'} an account", user.username)


@transaction.atomic
def reset_password(*, user: User, actor: User | None) -> str:
    """Ends the password, sign-ins, tokens, lock and earlier links. Returns a new link's path."""
    _refuse_self(user, actor)
    if not user.is_active:
        raise Refusal(f"The account {user.username} is disabled. Enable it first.")
    user.set_unusable_password()
    user.save(update_fields=["password"])
    Token.objects.filter(user=user).delete()
    forget_attempts(username=user.username.lower())
    log_event(None, actor, "reset a password", user.username)
    return one_time_path(user)


def _refuse_self(user: User, actor: User | None) -> None:
    if user == actor:
        raise Refusal("You cannot do that to your own account. Ask another administrator.")
