import pytest

from coding.models.studies import Event
from review.models.samples import Draw
from review.models.work import Pair
from tests.api import client_for
from tests.cast import run_jobs

STUDY = "/api/v1/studies/crashes/"


def post(client, path, **body):
    return client.post(STUDY + path, body, "application/json")


@pytest.fixture
def analyst(cast):
    return client_for(cast.analyst.user)


def test_drawing_a_plans_counts_twice_adds_nothing(analyst):
    plan = post(analyst, "samples/plan/", hours=1).json()
    assert not Draw.objects.exists()
    for _ in range(2):
        post(analyst, "samples/", counts=plan["counts"], seed=plan["seed"])
        assert Draw.objects.count() == plan["pairs"]


def test_disputes_come_in_pages_without_names_and_can_be_ruled_on(cast):
    cast.draw(hours=0.8)
    for coder, value in zip(cast.coders, ("yes", "no"), strict=True):
        cast.code(coder, lambda pair, value=value: value, limit=3)
    supervisor, url, seen = client_for(cast.supervisor.user), STUDY + "disputes/?page_size=4", []
    while url:
        page = supervisor.get(url).json()
        url, seen = page["next"], seen + page["results"]
    assert len({d["pair_id"] for d in seen}) == Pair.objects.filter(status="disputed").count() > 4
    assert seen[0]["votes"] == {"yes": 1, "no": 1}
    assert not [word for word in ("coder1", "R00", "'p'", "555-0142") if word in str(seen)]

    assert post(supervisor, f"pairs/{seen[0]['pair_id']}/rule/", value="no").status_code == 204
    assert Pair.objects.get(pk=seen[0]["pair_id"]).label == "no"
    assert Event.objects.get(action="ruled").actor == cast.supervisor.user


def test_a_route_starts_in_the_background_and_has_a_certificate(analyst):
    job = post(analyst, "routes/", precision=0.8, targets={"phone": 0.7}).json()
    run_jobs()
    assert analyst.get(f"{STUDY}jobs/{job['id']}/").json()["state"] == "done"
    questions = analyst.get(STUDY + "routes/1/certificate/").json()["questions"]
    assert [question["target"] for question in questions] == [0.8, 0.8, 0.8, 0.7]


def test_a_supervisor_cannot_make_anyone_an_analyst(cast):
    supervisor = client_for(cast.supervisor.user)
    for username in ("supervisor", "accomplice"):
        assert post(supervisor, "members/", username=username, role="analyst").status_code == 400
    assert supervisor.get(STUDY + "runs/").status_code == 404
    assert "/welcome/" in post(supervisor, "members/", username="new", role="coder").json()["link"]


def test_an_edit_of_an_outdated_codebook_does_not_undo_another(analyst):
    def current():
        return analyst.get(STUDY + "codebooks/").json()["results"][0]

    def reword(codebook, name):
        codebook["document"]["questions"][name]["instructions"] = "Reworded."
        edit = {"document": codebook["document"], "based_on": codebook["version"]}
        return post(analyst, "codebooks/", **edit)

    mine, theirs = current(), current()
    assert [reword(theirs, "phone").json()["version"] for _ in range(2)] == [2, 2]
    assert "now at version 2, not 1" in reword(mine, "animal").json()["detail"]
    saved = reword(current(), "animal").json()["document"]["questions"]
    assert saved["phone"]["instructions"] == saved["animal"]["instructions"] == "Reworded."


def test_a_scorer_makes_a_run(analyst):
    scoring = post(analyst, "scorings/", name="k", scorer="keywords", keywords={"phone": ["phone"]})
    run_jobs()
    run = analyst.get(f"{STUDY}scorings/{scoring.json()['id']}/").json()["run_id"]
    assert analyst.get(f"{STUDY}runs/{run}/summary/").json()["narratives"] == 300


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("samples/", {"hours": 1, "sede": 4}, "“sede” is not understood"),
        ("samples/?seed=4", {"hours": 1}, "“seed” is not understood"),
        ("samples/", {"hours": "nan"}, "hours: A valid number"),
        ("samples/", {"hours": 1, "run": "none"}, "Its runs are: model"),
        ("routes/", {"precision": 90}, "precision"),
        ("scorings/", {"name": "x", "scorer": "chat", "endpoint": "https://x.invalid"}, "permits"),
    ],
)
def test_a_bad_request_names_its_cause_and_changes_nothing(analyst, path, body, cause):
    events = Event.objects.count()
    response = post(analyst, path, **body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert Event.objects.count() == events


def test_a_misspelt_option_gives_no_file_with_ids(cast, analyst):
    cast.draw(hours=0.8)
    url = STUDY + "exports/reference/"
    assert analyst.get(url, {"deidentifed": "true"}).status_code == 400
    response = analyst.get(url, {"deidentified": "true"}, headers={"Accept": "text/csv"})
    assert response.getvalue().decode("utf-8-sig").startswith('"question","p"')


@pytest.mark.parametrize(
    ("body", "media", "cause"),
    [
        ("[" * 100_000, "application/json", "nested"),
        ('"' + "x" * 3_000_000 + '"', "application/json", "too large"),
        ("{", "application/json", "JSON parse error"),
        ("[]", "application/json", "Expected a dictionary"),
        ('{"counts": {"\\u0000": []}}', "application/json", "Null characters"),
        ("hours=1", "application/x-www-form-urlencoded", "Send application/json"),
    ],
    ids=["deep", "large", "broken", "list", "nul", "form"],
)
def test_a_malformed_body_is_refused_in_words(analyst, body, media, cause):
    response = analyst.post(STUDY + "samples/", body, media)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
