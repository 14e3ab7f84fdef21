"""Who belongs to a study, and in which roles."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from coding.errors import Refusal
from coding.events import log_event
from coding.models.studies import Member, Study

ROLES = ("coder", "supervisor", "analyst")


@transaction.atomic
def add_member(*, study: Study, username: str, role: str, actor: User | None) -> Member:
    """Give a role, creating the user if need be. A coder given another role stops coding."""
    if role not in ROLES:
        raise Refusal(f"“{role}” is not a role. The roles are {', '.join(ROLES)}.")
    study.lock()
    user = find_or_make_user(username)
    member, _ = Member.objects.get_or_create(study=study, user=user)
    if role == "coder" and (member.is_supervisor or member.is_analyst or user.is_superuser):
        raise Refusal(
            f"{user.username} has been able to see probabilities or others’ verdicts, "
            "and so cannot code in this study."
        )
    if role not in member.roles or member.status != Member.Status.ACTIVE:
        member.is_coder = False
        setattr(member, f"is_{role}", True)
        member.status = Member.Status.ACTIVE
        member.save()
        log_event(study, actor, "added a member", f"{user.username} as {role}")
    return member


@transaction.atomic
def join_as_staff(*, study: Study, actor: User) -> None:
    for role in ("analyst", "supervisor"):
        add_member(study=study, username=actor.username, role=role, actor=actor)


@transaction.atomic
def set_member_status(*, member: Member, status: str, actor: User | None) -> None:
    """Pause, resume or remove. Verdicts stay, and open work goes to the next coder who asks."""
    if status not in Member.Status.values:
        raise Refusal(f"“{status}” is not one of {', '.join(Member.Status.values)}.")
    if actor == member.user:
        raise Refusal("You cannot pause or remove yourself. Ask another supervisor.")
    if member.is_coder and member.user.is_superuser and status != Member.Status.REMOVED:
        raise Refusal(f"{member} has become an administrator, and so cannot code in this study.")
    member.study.lock()
    member.status = status
    member.save(update_fields=["status"])
    log_event(member.study, actor, "changed a member", f"{member} is now {status}")


def find_or_make_user(username: str) -> User:
    if user := User.objects.filter(username__iexact=username).first():
        return user
    user = User(username=username)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(f"“{username}” cannot be a user name. {error.messages[0]}") from None
    user.save()
    return user
