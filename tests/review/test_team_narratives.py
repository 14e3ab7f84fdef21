import pytest
from django.urls import reverse

from coding.errors import Refusal
from coding.models.corpus import Narrative
from coding.models.studies import Event
from review.assignments import flag_personal_details, next_assignment, skip
from review.blinding import sheet
from review.models.work import Pair
from review.rulings import disputes, rule
from review.team import withheld
from review.team.history import narrative_history
from review.team.search import search_narratives, search_notes, search_rulings
from review.templatetags.excerpts import excerpt
from tests.cast import run_jobs

TEXT = "Driver James Smith left the Zürich bakery in V1’s lane. Call 512-555-0142. <b>Ice</b>"


def address(name, *arguments):
    return reverse(name, args=["crashes", *arguments])


@pytest.fixture
def assignment(cast):
    cast.draw()
    found = next_assignment(coder=cast.coders[0])
    Narrative.objects.filter(pk=found.narrative_id).update(original=TEXT)
    found.narrative.refresh_from_db()
    return found


@pytest.fixture
def flagged(cast, assignment):
    flag_personal_details(coder=cast.coders[0], token=assignment.token, note="The bakery")
    return assignment.narrative


@pytest.fixture
def ruled(cast, assignment):
    for coder, value in zip(cast.coders, ("yes", "no"), strict=True):
        cast.code(coder, lambda pair, value=value: value, limit=1)
    pair = disputes(cast.study).first()
    rule(pair=pair, value="yes", reason="Hearsay counts", supervisor=cast.supervisor.user)
    return pair


def test_a_released_narrative_returns_without_the_passages(cast, flagged, client_of):
    client, page = client_of(cast.supervisor), address("withheld_narrative", flagged.pk)
    for shown in (client.get(address("withheld")).text, client.get(page).text):
        assert "Zürich" in shown and "The bakery" in shown and "James" not in shown
    form = {"passages": " zürich  BAKERY\r\n\r\n"}
    assert "left the [REDACTED] in" in client.post(page, {**form, "action": "preview"}).text
    assert withheld.withheld_narratives(cast.study).count() == 1
    client.post(page, {**form, "action": "release"})
    again = sheet(cast.study, next_assignment(coder=cast.coders[1]))
    assert "left the [REDACTED] in" in again.text
    assert "rich" not in " ".join(Event.objects.values_list("detail", flat=True))


@pytest.mark.parametrize("passage", ["Zurich bakery", "bake", "James"])
def test_a_passage_that_hides_nothing_releases_nothing(cast, flagged, passage):
    with pytest.raises(Refusal, match="is not in the text"):
        withheld.release(narrative=flagged, passages=["lane", passage], actor=None)
    assert withheld.withheld_narratives(cast.study).get().hidden == []


@pytest.mark.parametrize("at_once", [0, 10**6])
def test_an_excluded_narrative_gives_way_to_the_next_in_line(cast, flagged, monkeypatch, at_once):
    monkeypatch.setattr(withheld, "REPLACED_AT_ONCE_UP_TO", at_once)
    sample = cast.study.sample_set.get()
    before = sample.draw_set.count()
    withheld.exclude(narrative=flagged, actor=None)
    run_jobs()
    assert sample.draw_set.exclude(pair__narrative=flagged).count() == before
    with pytest.raises(Refusal, match="not withheld"):
        withheld.release(narrative=flagged, actor=None)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("ZÜRICH", True),
        ("lane bakery", True),
        ('"bakery in v1\'s"', True),
        ('"lane bakery"', False),
        ("James", False),
        ("ame", False),
        ("0142", False),
        ('"driver left"', False),
        ("%", False),
    ],
)
def test_a_search_finds_only_what_a_coder_could_read(cast, assignment, query, found):
    ids = [row.id for row in search_narratives(cast.study, query).rows]
    assert ids == [assignment.narrative_id] * found


def test_pages_of_results_hold_each_narrative_once(cast, flagged):
    cast.draw(hours=2)
    seen, before = [], None
    while not seen or before:
        page = search_narratives(cast.study, before=before)
        seen, before = seen + [row.id for row in page.rows], page.older
    readable = Narrative.objects.exclude(pk=flagged.pk).order_by("-pk")
    assert seen == [narrative.pk for narrative in readable] and len(seen) > 50


def test_an_excerpt_marks_matches_and_keeps_text_as_text():
    assert excerpt("a <b>Ice</b>", "ice b>") == (
        "a &lt;<mark>b&gt;</mark><mark>Ice</mark>&lt;/<mark>b&gt;</mark>"
    )
    assert "<mark>deer</mark>" in excerpt("word " * 200 + "deer", "deer")


def test_a_ruling_is_found_and_reopened(cast, ruled, client_of):
    assert [row.pair_id for row in search_rulings(cast.study, "hearsay bakery").rows] == [ruled.pk]
    assert not search_rulings(cast.study, "James").rows
    assert not search_rulings(cast.study, question="animal_type").rows
    assert client_of(cast.analyst).post(address("reopen", ruled.pk)).status_code == 404
    response = client_of(cast.supervisor).post(address("reopen", ruled.pk), {"reason": "Unsure"})
    assert response.url == address("ruling", ruled.pk)
    assert Pair.objects.get(pk=ruled.pk).label == "" and not search_rulings(cast.study).rows


def test_a_supervisor_sees_no_coder_s_name_or_record_id_beside_a_pair(cast, ruled, client_of):
    client = client_of(cast.supervisor)
    for page in (address("narrative", ruled.narrative_id), address("past_rulings")):
        shown = client.get(page).text
        assert "Hearsay counts" in shown and "1 × Yes" in shown
        assert not any(secret in shown for secret in ("coder1", "James", ruled.narrative.key))


def test_a_lone_verdict_is_not_shown(cast, assignment):
    cast.code(cast.coders[0], limit=1)
    assert not any(pair.votes for pair in narrative_history(assignment.narrative).pairs)


def test_a_note_loses_what_is_later_hidden_in_its_narrative(cast, assignment, client_of):
    skip(coder=cast.coders[0], token=assignment.token, note="I know the Zürich bakery")
    page = client_of(cast.supervisor).get(address("notes")).text
    assert "I know the Zürich" in page and "coder1" not in page
    withheld.withhold(narrative=assignment.narrative, actor=None)
    assert not search_notes(cast.study).rows
    withheld.release(narrative=assignment.narrative, passages=["Zürich"], actor=None)
    assert [row.note for row in search_notes(cast.study).rows] == ["I know the [REDACTED] bakery"]
    assert not search_notes(cast.study, "zürich").rows


def test_the_activity_log_shows_who_did_what(cast, ruled, client_of):
    client = client_of(cast.supervisor)
    assert "Drew a sample" in client.get(address("activity")).text
    own = client.get(address("activity"), {"q": "supervisor ruled"}).text
    assert ">Ruled<" in own and "Drew a sample" not in own
    assert client.get(address("activity"), {"before": "9" * 30, "q": "\0"}).status_code == 200
