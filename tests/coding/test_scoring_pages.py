import pytest
from django.urls import reverse

from coding.models.corpus import Run
from coding.models.jobs import Job
from coding.models.scoring import Scoring
from tests.cast import make_cast, run_jobs
from tests.coding.model_server import KEY, Fault, ModelServer

NEW = "/studies/crashes/runs/new/"
FORM = {"name": "second", "narratives": "all", "percent": 30}


@pytest.fixture
def cast(db):
    return make_cast(narratives=40)


@pytest.fixture
def analyst(cast, client_of):
    return client_of(cast.analyst)


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        setting = f"scorer=chat url={running.url('chat')} model=mock rate=5000 input_price=1000"
        monkeypatch.setenv("DOUBLEREAD_ENDPOINT_MOCK", f"{setting} output_price=0")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield running


def act(client, address, **data):
    assert client.post(address, data).status_code == 302
    run_jobs()
    return client.get(address).text


def test_a_remote_run_is_confirmed_piloted_capped_and_retried(analyst, server):
    assert server.url("chat") in analyst.get(NEW).text
    assert "required" in analyst.post(f"{NEW}?endpoint=mock", FORM).text
    assert not Scoring.objects.exists()
    page = analyst.post(f"{NEW}?endpoint=mock", FORM | {"confirmed": "on"}).url
    assert "Waiting for a worker" in analyst.get(f"{page}progress/").text
    run_jobs()
    assert analyst.get(f"{page}progress/").headers["HX-Refresh"] == "true"
    assert "for 20 narratives" in analyst.get(page).text
    assert len(server.requests) == 25

    server.fault = lambda number, text: Fault(answers={"phone": 2}) if number == 25 else None
    shown = act(analyst, page, action="resume", cap=25)
    assert "spending cap was reached" in shown
    assert "The answer to phone is outside 0 to 1" in shown
    shown = act(analyst, page, action="retry", cap=100)
    assert (Scoring.objects.get().state, len(server.requests)) == ("done", 40 + 5 + 1)
    assert all(word in shown for word in ("Leakage", "model-1.0", "Probability landscape"))
    assert KEY not in shown


def test_a_pilot_can_be_discarded(analyst, server):
    page = analyst.post(f"{NEW}?endpoint=mock", FORM | {"confirmed": "on"}).url
    assert "can be discarded" in analyst.post(page, {"action": "discard"}).text
    run_jobs()
    analyst.post(page, {"action": "discard"})
    assert not Scoring.objects.exists()


def test_no_address_can_be_typed_in(analyst, server):
    data = FORM | {"confirmed": "on", "url": server.url("chat")}
    for query in ("scorer=chat", f"endpoint={server.url('chat')}"):
        assert "Choose what turns" in analyst.post(f"{NEW}?{query}", data).text
    assert not Scoring.objects.exists()


def test_an_offline_run_is_listed_and_compared_with_an_imported_one(cast, analyst):
    page = analyst.post(f"{NEW}?scorer=keywords", FORM).url
    assert "Paused" in act(analyst, page, action="pause")
    assert Run.objects.count() == 1
    assert "0 or 1" in act(analyst, page, action="resume")
    listed = analyst.get(reverse("runs", args=["crashes"])).text
    assert all(word in listed for word in ("second", "Keywords", "Imported", "model-1"))
    [change] = analyst.get("/studies/crashes/runs/compare/").context["comparison"].changes
    assert change.both + change.gained == cast.truth["fatigue"].sum()
    assert change.both + change.lost == (cast.p["fatigue"] > 0.5).sum()
    assert "0.01" in analyst.get(reverse("run", args=["crashes", cast.run.pk])).text
    assert "<svg" in analyst.get(reverse("run_landscape", args=["crashes", cast.run.pk])).text


def test_a_run_whose_job_died_says_so_and_resumes(analyst):
    page = analyst.post(f"{NEW}?scorer=keywords", FORM).url
    Job.objects.update(state="failed")
    assert "Interrupted" in analyst.get(page).text
    assert "Presence questions" in act(analyst, page, action="resume")


def test_the_privacy_screen_is_turned_on_and_off(cast, analyst, server):
    address = reverse("privacy_screen", args=["crashes"])
    assert analyst.post(address, {"endpoint": "mock"}).status_code == 200
    assert "Turn the screen off" in act(analyst, address, endpoint="mock", confirmed="on")
    cast.draw()
    assert "held back from coders" in analyst.get(reverse("runs", args=["crashes"])).text
    run_jobs()
    assert (
        "Calls" in analyst.get(reverse("scoring", args=["crashes", Scoring.objects.get().pk])).text
    )
    assert "Turn the screen on" in act(analyst, address, action="remove")


def test_only_the_studys_own_analysts_see_its_runs(cast, analyst, client_of):
    page = analyst.post(f"{NEW}?scorer=keywords", FORM).url
    run = reverse("run", args=["crashes", cast.run.pk])
    addresses = [NEW, page, f"{page}progress/", run, f"{run}landscape.svg"]
    for member in (cast.supervisor, cast.coders[0]):
        assert {client_of(member).get(address).status_code for address in addresses} == {404}
    make_cast("other", narratives=5)
    assert {analyst.get(a.replace("crashes", "other")).status_code for a in addresses[1:]} == {404}
