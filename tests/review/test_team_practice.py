import pytest
from django.urls import reverse

from coding.errors import Refusal
from review.models.work import Assignment, Verdict
from review.team.editing import remove_question
from review.team.practice import save_exercise
from tests.cast import make_cast, put_columns

CODE = "/studies/crashes/code/"
ANSWERS = {"animal": ("yes", "A near miss counts."), "animal_type": ("dog", "")}


def write(cast, text="Unit 1 swerved for a dog.", answers=ANSWERS):
    return save_exercise(study=cast.study, text=text, answers=answers, actor=None)


def field(cast, name):
    return f"q{cast.study.question_set.get(name=name).pk}"


def test_a_new_coder_practises_first_and_nothing_is_recorded(cast, client_of):
    cast.draw()
    write(cast)
    client = client_of(cast.coders[0])
    page = client.get(CODE, follow=True)
    assert "swerved for a dog" in page.text and "near miss" not in page.text
    assert "checked" not in page.text.split("<dialog")[0]
    address = page.request["PATH_INFO"]
    assert client.post(address, {field(cast, "animal"): "yes"}).status_code == 400
    shown = client.post(address, {field(cast, "animal"): "no"}).text
    assert "0 of 2" in shown and "A near miss counts." in shown
    assert not Verdict.objects.exists() and not Assignment.objects.exists()
    assert "Narrative 1" in client.get(CODE).text


def test_a_reworded_question_leaves_the_practice_and_traps_nobody(cast, client_of):
    write(cast, answers={"phone": ("no", "")})
    remove_question(question=cast.study.question_set.get(name="phone"), actor=None)
    assert client_of(cast.coders[0]).get(CODE, follow=True).request["PATH_INFO"] == CODE
    page = client_of(cast.supervisor).get(reverse("exercises", args=["crashes"])).text
    assert "answer again" in page


@pytest.mark.parametrize(
    "text",
    [
        "Driver James Smith hit a cow (black).\nCall 512-555-0142.",
        "DRIVER [NAME] hit a cow  (black). Call [PHONE].",
        "Driver [NAME] hit a [REDACTED] (black). Call [PHONE].",
    ],
)
def test_a_narrative_of_the_study_cannot_be_practised_on(cast, text):
    original = "Driver James Smith hit a cow (black). Call 512-555-0142."
    put_columns(cast.study, {"text": [original]}, first=299)
    with pytest.raises(Refusal, match="one of the study’s narratives"):
        write(cast, text)


def test_a_detail_needs_a_yes_to_its_gate(cast):
    with pytest.raises(Refusal, match="only after a yes"):
        write(cast, answers=ANSWERS | {"animal": ("no", "")})


def test_a_supervisor_writes_and_a_coder_practises_from_the_keyboard(transactional_db, page_of):
    cast = make_cast()
    cast.draw()
    page = page_of(cast.supervisor)
    page.goto("/studies/crashes/team/practice/new/")
    page.get_by_label("Narrative").fill("Unit 1 swerved for a dog.")
    page.get_by_label("Right answer to animal", exact=True).select_option("yes")
    page.get_by_label("Right answer to animal_type").select_option("dog")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("The practice narrative is saved.").wait_for()
    write(cast, "Unit 2 met a dog.")

    page = page_of(cast.coders[0])
    for keys, then in ((["y", "2", "Enter"], "2 of 2 answers"), (["Enter"], "Practice 2 of 2")):
        for key in keys:
            page.keyboard.press(key)
        page.locator("main").get_by_text(then).wait_for()
        page.wait_for_load_state()
    page.keyboard.press("s")
    page.get_by_role("heading", name="Narrative 1").wait_for()
    assert not Verdict.objects.exists()
