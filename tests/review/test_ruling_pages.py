import pytest
from django.urls import reverse

from review.models.work import Ruling
from review.rulings import disputes, next_dispute, rule
from review.team.withheld import withhold

REASON = "The <b>witness</b> is not the driver."
SHOWN = "The &lt;b&gt;witness&lt;/b&gt; is not the driver."


@pytest.fixture
def pair(cast):
    cast.draw()
    cast.code(cast.coders[0], lambda pair: "yes", limit=2)
    cast.code(cast.coders[1], lambda pair: "no", limit=2)
    return disputes(cast.study).first()


@pytest.fixture
def post(cast, pair, client_of):
    client = client_of(cast.supervisor)
    return lambda **form: client.post(address(pair), form)


def address(pair):
    return reverse("ruling", args=["crashes", pair.pk])


def test_a_ruling_leads_to_the_next_dispute_and_the_last_to_the_first(cast, pair, post):
    first, second, *_, last = disputes(cast.study)
    assert next_dispute(last) == first
    assert post(value="no", reason=REASON).url == address(second)
    assert Ruling.objects.get(pair=pair, value="no").reason == REASON


def test_a_refused_ruling_keeps_its_answer_and_its_reason_in_the_form(post):
    page = post(reason=REASON).text
    assert "not an answer" in page and f"{SHOWN}</textarea>" in page
    page = post(value="no", reason=REASON * 60).text
    assert "at most 2,000" in page and SHOWN * 60 in page and 'value="no" checked' in page
    assert not Ruling.objects.exists()


def test_a_ruling_that_came_second_gives_its_reason_back(cast, pair, post):
    rule(pair=pair, value="yes", supervisor=cast.supervisor.user)
    page = post(value="no", reason=REASON).text
    assert "ruled on meanwhile" in page and SHOWN in page
    assert Ruling.objects.get().value == "yes"


def test_a_refusal_shows_nothing_of_a_narrative_that_was_withheld_meanwhile(pair, post):
    withhold(narrative=pair.narrative, actor=None)
    page = post(value="no", reason=REASON).text
    assert "it is withheld" in page and SHOWN in page
    assert "Unit 1 crashed" not in page and "1 × Yes" not in page
