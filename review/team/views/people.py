"""The team's members, their pace and their invitations."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from coding.access import for_roles, refusals_on
from coding.models.studies import Member
from review.team.people import Invitation, change_status, invite, may_manage, new_link, team_of
from review.team.progress import narratives_per_day

ROLES = {
    "coder": "Coder: answers questions, blind",
    "supervisor": "Supervisor: runs the team and rules on disputes",
    "analyst": "Analyst: imports, draws, audits and exports",
}


class InvitationForm(forms.Form):
    username = forms.CharField(
        max_length=150, help_text="The name that they will sign in with, with no spaces."
    )
    role = forms.ChoiceField(widget=forms.RadioSelect, initial="coder")

    def __init__(self, by: Member, data: Any) -> None:
        super().__init__(data)
        self.study = by.study
        self.fields["role"].choices = [(r, ROLES[r]) for r in _grantable(by)]  # type: ignore[attr-defined]
        if settings.OIDC_ISSUER:
            self.fields["username"].help_text = "Their work e-mail address, for single sign-on."

    def clean_username(self) -> str:
        """A slip here must not end a coder's coding for good."""
        name = self.cleaned_data["username"]
        if self.study.member_set.filter(user__username__iexact=name).exists():
            raise forms.ValidationError("They are in the list above. Open their name to go on.")
        return name


@for_roles("supervisor", "analyst")
def team(request: HttpRequest, member: Member) -> HttpResponse:
    form = InvitationForm(member, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return _invited(request, invite(by=member, **form.cleaned_data))
    people = team_of(member.study)
    coders = [
        {
            "member": coder,
            "per_narrative": coder.narratives_read and coder.seconds_spent / coder.narratives_read,
            "per_day": narratives_per_day(coder),
            "last": coder.assignment_set.filter(number=coder.narratives_read).first(),
        }
        for coder in people
        if coder.is_coder
    ]
    staff = [person for person in people if not person.is_coder]
    return render(request, "team/team.html", {"form": form, "coders": coders, "staff": staff})


@for_roles("supervisor", "analyst")
def person(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    found = get_object_or_404(member.study.member_set.select_related("user"), pk=member_id)
    if request.method != "POST":
        context = {
            "person": found,
            "manageable": may_manage(member, found),
            "roles": [role for role in _grantable(member)[1:] if role not in found.roles],
        }
        return render(request, "team/member.html", context)
    if "link" in request.POST:
        return _invited(request, new_link(by=member, member=found))
    if role := request.POST.get("role"):
        invite(by=member, username=str(found), role=role)
        messages.success(request, f"{found} now has the role of {role}.")
    else:
        change_status(by=member, member=found, status=request.POST.get("status", ""))
        messages.success(request, f"{found} is now {found.status}.")
    return redirect("team", member.study.slug)


def _grantable(by: Member) -> list[str]:
    return [role for role in ROLES if by.is_analyst or role != "analyst"]


def _invited(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    """Shown in this response alone: a message would put the link in a cookie."""
    days = settings.PASSWORD_RESET_TIMEOUT // 86400
    return render(request, "team/invited.html", {"invitation": invitation, "days": days})
