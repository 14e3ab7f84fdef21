"""The study's people, and how well they agree."""

from typing import Annotated, Literal

from django.shortcuts import get_object_or_404

from coding.models.studies import Member
from doubleread.api.endpoint import EITHER, endpoint
from doubleread.api.shapes import From
from review.team import people
from review.team.panel_store import LatestPanel, latest_panel

Status = Literal["active", "paused", "removed"]


class MemberOut:
    id: int
    username: Annotated[str, From("user.username")]
    roles: list[str]
    status: Status
    narratives_read: int
    seconds_spent: float


class InvitationOut:
    member: MemberOut
    link: Annotated[str | None, "Sets a password once. Null for an account that is in use."]


def _member(by: Member, member_id: int) -> Member:
    return get_object_or_404(Member, study=by.study, pk=member_id)


@endpoint("GET members/", EITHER, gives=MemberOut, paged=True)
def list_members(member: Member) -> list[Member]:
    """The team."""
    return people.team_of(member.study)


@endpoint("POST members/", EITHER, gives=InvitationOut, status=201)
def invite_member(
    member: Member, *, username: str, role: Literal["coder", "supervisor", "analyst"]
) -> people.Invitation:
    """Give a person a role, making their account if need be.

    Only an analyst can invite an analyst. A coder who is given another role can never code here
    again.
    """
    return people.invite(by=member, username=username, role=role)


@endpoint("PATCH members/<int:member_id>/", EITHER, gives=MemberOut)
def change_member(member: Member, member_id: int, *, status: Status) -> Member:
    """Pause, resume or remove someone. Verdicts stay, and open work returns to the queue."""
    other = _member(member, member_id)
    people.change_status(by=member, member=other, status=status)
    return other


@endpoint("POST members/<int:member_id>/link/", EITHER, gives=InvitationOut)
def renew_link(member: Member, member_id: int) -> people.Invitation:
    """A new link for someone who has not used theirs."""
    return people.new_link(by=member, member=_member(member, member_id))


@endpoint("GET agreement/", EITHER, gives=LatestPanel)
def get_agreement(member: Member) -> LatestPanel:
    """Agreement per question and per coder.

    A large study's is measured in the background: ask again while `updating` is true.
    """
    return latest_panel(member.study)
