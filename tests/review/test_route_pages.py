import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from audit.certificates import route_certificate
from audit.references import SampledPairs
from audit.stats.direct import direct
from coding.models.studies import Event
from review.models.routes import Route
from review.models.work import Pair
from review.routing.receivers import follow_labels
from tests.cast import run_jobs
from tests.routed import answer, finish, make_routable, open_pairs, route

ASKED = {"run": "sharp", "precision": 80, "seed": 1}


@pytest.fixture
def cast(db):
    return make_routable()


@pytest.fixture
def analyst(cast, client_of):
    return client_of(cast.analyst)


def url(name, *arguments):
    return reverse(name, args=["crashes", *arguments])


def image_of(client, page):
    return client.get(unescape(re.search(r'src="(/studies[^"]*\.svg[^"]*)"', page.text)[1]))


def test_a_preview_has_its_curve_and_queues_nothing(analyst):
    page = analyst.get(url("routes"), ASKED | {"hours": 1})
    assert page.context["preview"].flags == 612
    assert "unlikely to suffice" in page.text
    assert "Hours available" in image_of(analyst, page).text
    assert not Route.objects.exists()
    assert analyst.get(url("route_hours"), {"curve": "[]"}).status_code == 404


def test_a_preview_learns_from_the_flags_of_other_years(cast, analyst):
    def expected():
        return analyst.get(url("routes"), ASKED | {"years": [2022]}).context["preview"].expected

    before = expected()
    route(cast, years=[2020], precision=1)
    finish(cast)
    assert expected().by_question[0] < 0.7 * before.by_question[0]


def test_the_form_starts_a_route_with_its_targets_years_and_severities(cast, analyst):
    asked = {"years": [2020, 2022], "severities": ["fatal"], "target-fatigue": 92.3}
    for _ in range(2):
        analyst.post(url("routes"), ASKED | asked)
    run_jobs()
    started = Route.objects.get()
    assert started.scope == "2020, 2022; fatal"
    assert started.questions.get(question__name="fatigue").target == 0.923
    assert Event.objects.get(action="started a route").actor == cast.analyst.user
    assert "already at this target" in analyst.get(url("routes"), ASKED | asked).text
    assert "Narratives per thousand" in image_of(analyst, analyst.get(url("route", 1))).text


@pytest.mark.parametrize(
    ("asked", "cause"),
    [({"precision": 0.9}, "greater than or equal to 50"), ({"hours": -1}, "enough coder-hours")],
)
def test_a_bad_request_is_explained_on_the_form(analyst, asked, cause):
    page = analyst.get(url("routes"), ASKED | asked)
    assert cause in page.text
    assert "Start the route" not in page.text


def test_more_hours_continue_a_route_and_stopping_ends_it(cast, analyst):
    route(cast, hours=0.2)
    finish(cast)
    assert "lack of hours" in analyst.get(url("route", 1)).text
    analyst.post(url("route", 1), {"hours": 1})
    run_jobs()
    assert open_pairs().count() > 20
    analyst.post(url("route", 1), {"stop": ""})
    run_jobs()
    assert not open_pairs().exists()
    for name in ("route", "certificate"):
        assert "It was stopped" in analyst.get(url(name, 1)).text


def test_the_certificate_has_the_checks_the_bound_and_the_audited_recall(cast, analyst):
    started = route(cast)
    finish(cast)
    assert "Draw an audit sample" in analyst.get(url("certificate", 1)).text
    sample = cast.draw()
    assert route_certificate(started).interim
    answer(cast, open_pairs())
    alcohol, animal, fatigue = route_certificate(started).questions
    recall = direct(SampledPairs.of(sample).reference()).questions["fatigue"].recall
    assert fatigue.recall == recall
    assert alcohol.accepted + sum(drawn.confirmed for drawn in alcohol.samples) == 400
    assert (animal.bound, animal.samples) == (None, [])
    page = analyst.get(url("certificate", 1)).text
    assert f"{alcohol.bound:.1%}" in page
    assert f"{recall.low:.0%} to {recall.high:.0%}" in page


def test_only_analysts_see_routes(cast, client_of):
    route(cast, years=[2020])
    pages = [url("routes"), *(url(name, 1) for name in ("route", "route_shift", "certificate"))]
    for member, status in ((cast.analyst, 200), (cast.supervisor, 404), (cast.coders[0], 404)):
        assert {client_of(member).get(page).status_code for page in pages} == {status}


def test_checks_reviews_and_samples_look_alike_to_a_coder(db, client_of):
    """The three screens differ in the narrative and its questions, and in nothing else."""
    cast = make_routable(ask_every_question=True, coders=3)
    queues, screens = (lambda: route(cast), lambda: route(cast, precision=1), cast.draw), set()
    for coder, queue in zip(cast.coders, queues, strict=True):
        Pair.objects.update(vacant=False)
        queue()
        page = client_of(coder).get(url("code"), follow=True).text
        page = re.sub(r"Unit 1 crashed: [a-z ]*|[\w-]{32,}|[\d,]+", "", page)
        assert page.count("The narrative states") == 4
        screens.add(page)
    assert len({pair.batch.name for pair in Pair.objects.filter(seat__isnull=False)}) == 3
    assert len(screens) == 1
    assert not re.search("route|sample|certif", screens.pop(), re.IGNORECASE)


def test_a_label_that_is_no_check_costs_a_submission_one_query(cast):
    route(cast, precision=1)
    pairs = list(Pair.objects.all()[:6])
    with CaptureQueriesContext(connection) as queries:
        follow_labels(cast.study, pairs)
    assert len(queries) == 1
