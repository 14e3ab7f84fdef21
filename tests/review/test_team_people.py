import re

import pytest
from django.test import Client
from django.urls import reverse

from coding.errors import Refusal
from coding.models.studies import Event, Member
from coding.studies import create_study
from review.assignments import next_assignment
from review.team.people import change_status, invite, new_link
from tests.cast import CODEBOOK, PASSWORD, join, make_cast

TEAM = "/studies/crashes/team/"


@pytest.mark.parametrize("role", ["supervisor", "analyst"])
def test_an_invited_coder_sets_a_password_and_the_link_is_spent(cast, client_of, role):
    page = client_of(getattr(cast, role)).post(TEAM, {"username": "coder3", "role": "coder"}).text
    path = re.search(r'invitation-link">https?://[^/]+([^<]+)', page)[1]
    assert not Event.objects.filter(detail__contains=path).exists()
    guest = Client()
    form = guest.get(path).url
    done = guest.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD}, follow=True)
    assert done.request["PATH_INFO"] == "/studies/crashes/code/"
    assert Client().get(path).status_code == 200


def test_no_link_opens_an_account_that_is_in_use_or_in_another_study(cast):
    other = create_study(slug="other", codebook=CODEBOOK, actor=None)
    owner = join(other, "owner", "analyst")
    assert invite(by=owner, username="newcomer", role="analyst").link
    assert invite(by=cast.supervisor, username="Newcomer", role="coder").link is None
    assert new_link(by=cast.supervisor, member=cast.coders[0]).link is None


def test_a_supervisor_has_no_way_to_the_analyst_s_role(cast):
    unused = invite(by=cast.analyst, username="analyst2", role="analyst").member
    change_status(by=cast.analyst, member=unused, status="removed")
    for attempt in (
        lambda: invite(by=cast.supervisor, username="supervisor", role="analyst"),
        lambda: invite(by=cast.supervisor, username="another", role="analyst"),
        lambda: invite(by=cast.supervisor, username="analyst2", role="supervisor"),
        lambda: new_link(by=cast.supervisor, member=unused),
        lambda: change_status(by=cast.supervisor, member=cast.analyst, status="removed"),
    ):
        with pytest.raises(Refusal, match="Only an analyst"):
            attempt()
    analysts = Member.objects.filter(is_analyst=True, status="active")
    assert list(analysts) == [cast.analyst]


def test_inviting_a_coder_s_name_again_does_not_end_their_coding(cast, client_of):
    page = client_of(cast.supervisor).post(TEAM, {"username": "Coder1", "role": "supervisor"})
    assert "in the list above" in page.text and Member.objects.get(pk=cast.coders[0].pk).is_coder


@pytest.mark.parametrize("status", ["paused", "removed"])
def test_verdicts_stay_and_open_work_returns(db, client_of, status):
    cast = make_cast(coders=3)
    cast.draw()
    first, second, third = cast.coders
    for coder in (first, second):
        cast.code(coder, limit=1)
    held = [next_assignment(coder=coder).narrative for coder in (first, second)]
    client = client_of(cast.supervisor)
    client.post(reverse("member", args=["crashes", first.pk]), {"status": status})
    assert next_assignment(coder=third).narrative == held[0] == held[1]
    assert first.verdict_set.exists() and next_assignment(coder=first) is None
    page = client.get(TEAM).text
    assert status.capitalize() in page and "30 s" in page
