"""Staff inviting, pausing and removing people. Only an analyst has any say over an analyst.

Otherwise a supervisor could give themselves, or an account whose link they hold, the probabilities.
"""

from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from coding.accounts.links import invitation_path
from coding.errors import Refusal
from coding.events import log_event
from coding.members import add_member, set_member_status
from coding.models.studies import Member, Study


@dataclass(frozen=True)
class Invitation:
    """`link` is None for an account that has been used, or that opens another study."""

    member: Member
    link: str | None


def team_of(study: Study) -> list[Member]:
    members = Member.objects.filter(study=study).select_related("user")
    return list(members.order_by("status", "-is_coder", "user__username"))


def may_manage(by: Member, member: Member) -> bool:
    return by.is_analyst or not member.is_analyst


@transaction.atomic
def invite(*, by: Member, username: str, role: str) -> Invitation:
    """Give a person a role, making their account if need be. A coder given another stops coding."""
    member = add_member(study=by.study, username=username.strip(), role=role, actor=by.user)
    return new_link(by=by, member=member)


@transaction.atomic
def new_link(*, by: Member, member: Member) -> Invitation:
    _check(by, member)
    path = invitation_path(member) if member.status == Member.Status.ACTIVE else None
    if path:
        log_event(by.study, by.user, "made an invitation link", str(member))
    return Invitation(member, path and settings.PUBLIC_URL + path)


def change_status(*, by: Member, member: Member, status: str) -> None:
    """Pause, resume or remove. Verdicts stay, and open work returns to the queue."""
    _check(by, member)
    set_member_status(member=member, status=status, actor=by.user)


def _check(by: Member, member: Member) -> None:
    if not may_manage(by, member):
        raise Refusal("Only an analyst can invite or change an analyst.")
