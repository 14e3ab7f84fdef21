import copy
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from coding.codebooks import current_codebook, current_document, current_questions
from coding.studies import create_study
from review.team.differences import differences, mark
from tests.cast import CODEBOOK, join

DOCUMENT = copy.deepcopy(CODEBOOK) | {"owner": {"unit": 4}}
DOCUMENT["questions"]["alcohol"] |= {"source": "manual", "instructions": "Line one\nline two "}
DOCUMENT["questions"]["alcohol"]["criteria"]["examples"] = ["beer"]
DOCUMENT["questions"]["phone"].pop("criteria")
DOCUMENT["questions"]["detail"] = {"type": "score", "instructions": "?", "criteria": ["a", None]}


@pytest.fixture
def study(db):
    return create_study(slug="crashes", codebook=DOCUMENT, actor=None)


@pytest.fixture
def client(study, client_of):
    return client_of(join(study, "supervisor", "supervisor"))


def address(name, *arguments):
    return reverse(name, args=["crashes", *arguments])


def form_of(study, name, **changes):
    """The address and the fields that a browser would send."""
    question = study.question_set.get(name=name, current=True)
    values, criteria = zip(*question.criteria, strict=True)
    fields = {"instructions": question.instructions.replace("\n", "\r\n"), "gate": question.gate}
    fields |= {"value": values, "criterion": criteria}
    return address("question", question.pk), fields | changes


def test_saving_a_question_untouched_makes_no_version(study, client):
    for question in current_questions(study):
        assert client.post(*form_of(study, question.name)).url == address("codebook")
    assert current_codebook(study).version == 1


def test_an_edit_changes_one_thing_and_shows_it(study, client):
    form = form_of(
        study, "alcohol", criterion=["It suspects alcohol.", "It does not name alcohol."]
    )
    page = client.post(*form, follow=True).text
    assert "It <del>names </del><ins>suspects </ins>alcohol." in page
    expected = copy.deepcopy(DOCUMENT)
    expected["questions"]["alcohol"]["criteria"]["true"] = "It suspects alcohol."
    assert json.loads(client.get(address("codebook_file", 2)).text) == expected
    assert [q.version for q in current_questions(study)] == [2, 1, 1, 1, 1, 1]
    stale = client.post(form[0], form[1] | {"instructions": "My own words"}).text
    assert "meanwhile" in stale and "My own words" in stale


def test_a_new_option_goes_before_does_not_apply(study, client):
    page = client.post(*form_of(study, "animal_type", rearrange="add"))
    assert [value for value, _ in page.context["form"].answers] == ["deer", "dog", "", "none"]
    page = client.post(*form_of(study, "animal_type", rearrange="up 1"))
    assert [value for value, _ in page.context["form"].answers] == ["dog", "deer", "none"]
    assert current_codebook(study).version == 1


def test_questions_are_added_moved_removed_and_restored(study, client):
    new = {"name": "drink", "instructions": "Which?", "gate": "alcohol"}
    new |= {"value": ["beer", "", "none"], "criterion": ["Beer.", "", "No drink."]}
    client.post(address("new_question") + "?kind=choice", new)
    drink = current_questions(study)[-1]
    assert (drink.gate, drink.criteria) == ("alcohol", [["beer", "Beer."], ["none", "No drink."]])
    client.post(address("move_question", drink.pk), {"up": 1})
    assert current_questions(study)[-2] == drink
    assert "is the gate of drink" in client.post(*form_of(study, "alcohol", remove=1)).text
    client.post(*form_of(study, "drink", remove=1))
    assert current_document(study) == DOCUMENT
    client.post(address("codebook_version", 2))
    assert current_questions(study)[-1] == drink
    removed = differences(*study.codebook_set.filter(version__in=[3, 4]).order_by("version"))
    assert [(d.subject, d.change) for d in removed] == [
        ("The whole codebook", "changed"),
        ("drink", "removed"),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "animal"}, "already a question"),
        ({"name": "two words"}, "cannot name a question"),
        ({"value": ["a", "A"]}, "a name of its own"),
        ({"value": ["a", ""], "criterion": ["x", ""]}, "needs 2 to"),
    ],
)
def test_a_bad_question_is_refused_and_nothing_typed_is_lost(study, client, changes, message):
    new = {"name": "n", "instructions": "Typed words", "value": "ab", "criterion": ["x", "y"]}
    new["value"] = list(new["value"])
    page = client.post(address("new_question") + "?kind=choice", new | changes).text
    assert message in page and "Typed words" in page and current_codebook(study).version == 1


def test_a_file_replaces_the_codebook(study, client):
    def upload(content):
        file = SimpleUploadedFile("codebook.json", content.encode())
        return client.post(address("codebook_versions"), {"file": file})

    assert "notice error" in upload("{").text
    assert upload(json.dumps(CODEBOOK)).url == address("codebook_version", 2)
    assert current_document(study) == CODEBOOK


def test_marked_text_gives_both_versions_back():
    old, new = " A deer, or a dog.\n", "A deer or  an elk."
    marked = mark(old, new)
    assert "".join(text for change, text in marked if change != "added") == old
    assert "".join(text for change, text in marked if change != "removed") == new


def test_an_option_is_added_in_the_browser_and_enter_saves(transactional_db, study, page_of):
    page = page_of(join(study, "supervisor", "supervisor"))
    page.goto(form_of(study, "animal_type")[0])
    for count in (4, 5):
        page.get_by_role("button", name="Add an option").click()
        page.get_by_label(f"Option {count}", exact=True).wait_for()
    page.get_by_label("Option 3", exact=True).fill("cow")
    page.keyboard.press("Enter")
    page.get_by_text("Saved as version 2.").wait_for()
    options = current_document(study)["questions"]["animal_type"]["criteria"]
    assert list(options) == ["deer", "dog", "cow", "none"]
