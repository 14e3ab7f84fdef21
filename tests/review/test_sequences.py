"""What happens to a narrative while it is on a coder's screen."""

from datetime import timedelta

import pytest
from django.utils import timezone

from coding.accounts.people import add_administrator
from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.imports.erasing import erase_narrative
from coding.members import set_member_status
from coding.models.corpus import Narrative
from coding.narratives import change_narratives, redacted
from coding.studies import change_settings
from review.assignments import check_note, flag_personal_details, next_assignment, skip
from review.batches import enqueue
from review.blinding import sheet
from review.models.work import Assignment, Batch, Pair, Verdict
from review.team import editing, withheld
from review.verdicts import submit
from review.withdrawing import withdraw
from tests.api import client_for
from tests.cast import make_cast, put_columns

CODE = "/studies/crashes/code/"


def queue(cast, name="alcohol", positions=(0, 1)):
    batch = Batch.objects.create(study=cast.study, name="Review", purpose="review")
    question = cast.study.question_set.get(name=name, current=True)
    enqueue(batch=batch, wanted=[(at, question.pk) for at in positions])
    return batch


def yes_to_all(assignment):
    return {pair.question_id: "yes" for pair in Pair.objects.filter(pk__in=assignment.pair_ids)}


def let_expire(cast, assignment):
    """A paused coder's request returns it to the queue, and takes nothing from there."""
    Assignment.objects.filter(pk=assignment.pk).update(expires=timezone.now() - timedelta(1))
    set_member_status(member=cast.coders[1], status="paused", actor=None)
    next_assignment(coder=cast.coders[1])
    assert Assignment.objects.get(pk=assignment.pk).state == "released"


def test_late_answers_are_kept_when_their_batch_has_been_withdrawn(cast):
    batch, coder = queue(cast), cast.coders[0]
    held = next_assignment(coder=coder)
    answers = yes_to_all(held)
    let_expire(cast, held)
    withdraw(study=batch.study, batches=[batch])
    submit(coder=coder, token=held.token, answers=answers)
    assert Verdict.objects.count() == Pair.objects.count() == 3


def test_a_coder_who_returns_after_expiry_codes_the_narrative_once(cast, client_of):
    queue(cast)
    coder = cast.coders[0]
    held = next_assignment(coder=coder)
    let_expire(cast, held)
    assert str(held.token) in client_of(coder).get(CODE).text
    submit(coder=coder, token=held.token, answers=yes_to_all(held))
    assert next_assignment(coder=coder).narrative != held.narrative


def test_nothing_said_of_a_narrative_is_kept_after_its_erasure(cast, client_of):
    queue(cast)
    first, second = (next_assignment(coder=coder) for coder in cast.coders)
    erase_narrative(study=cast.study, key=first.narrative.key, actor=None)
    skip(coder=cast.coders[1], token=second.token, note="It says zebra.")
    form = {f"q{pk}": "yes" for pk in yes_to_all(first)} | {"note": "It says zebra."}
    client = client_of(cast.coders[0])
    page = client.post(f"{CODE}{first.token}/", form, headers={"HX-Request": "true"})
    assert "has been erased" in page.text
    assert not Verdict.objects.exists() and not Assignment.objects.exclude(note="").exists()


def test_the_log_names_an_erased_record_to_analysts_alone(cast, client_of):
    erase_narrative(study=cast.study, key="R00007", actor=None, reason="Expunged.")
    for member in (cast.supervisor, cast.analyst):
        page = client_of(member).get("/studies/crashes/activity/").text
        assert "Erased a narrative" in page and ("R00007" in page) == member.is_analyst
        address = "/api/v1/studies/crashes/activity/"
        found = client_for(member.user).get(address, {"query": "R00007"}).json()["results"]
        assert len(found) == member.is_analyst


@pytest.mark.parametrize("change", [{"stale": True}, {"status": "screening"}])
def test_a_flag_withholds_a_narrative_that_has_changed_since_it_was_shown(cast, change):
    queue(cast, positions=[0])
    held = next_assignment(coder=cast.coders[0])
    change_narratives(cast.study, [held.narrative_id], **change)
    queue(cast, positions=[0])
    flag_personal_details(coder=cast.coders[0], token=held.token)
    assert withheld.withheld_narratives(cast.study).get().position == 0
    assert next_assignment(coder=cast.coders[1]) is None


@pytest.mark.parametrize("old, new, kept", [("yes", "no", "none"), ("no", "yes", "dog")])
def test_the_newer_of_two_versions_of_a_gate_opens_its_detail(db, old, new, kept):
    cast = make_cast(gates_open_details=True, minimum_questions=1)
    queue(cast, "animal", [0])
    gate = cast.study.question_set.get(name="animal")
    editing.change_question(question=gate, instructions="Beast?", answers=gate.criteria, actor=None)
    queue(cast, "animal", [0])
    by_name = {question.name: question for question in current_questions(cast.study)}
    newer, detail = by_name["animal"], by_name["animal_type"]
    held = next_assignment(coder=cast.coders[0])
    shown = [(asked.field, asked.gate_field) for asked in sheet(cast.study, held).questions]
    assert shown == [(f"q{gate.pk}", ""), (f"q{newer.pk}", ""), (f"q{detail.pk}", f"q{newer.pk}")]
    answers = {gate.pk: old, newer.pk: new} | ({detail.pk: "dog"} if new == "yes" else {})
    submit(coder=cast.coders[0], token=held.token, answers=answers)
    assert Verdict.objects.get(pair__question=detail).value == kept


def released(cast, text, *passages):
    put_columns(cast.study, {"text": [text]})
    queue(cast, positions=[0])
    withheld.withhold(narrative=Narrative.objects.get(), actor=None)
    withheld.release(narrative=Narrative.objects.get(), passages=passages, actor=None)
    return Narrative.objects.get()


def test_passages_that_overlap_are_both_hidden(cast):
    text = "It hit the baker from the old mill by the creek."
    narrative = released(cast, text, "the baker from", "from the old mill by the creek")
    assert redacted(cast.study, narrative) == "It hit [REDACTED]."


def test_a_passage_stays_hidden_when_a_new_pattern_matches_part_of_it(cast):
    narrative = released(cast, "It hit baker zq7 there.", "baker zq7")
    change_settings(study=cast.study, actor=None, redaction_patterns=[r"zq\d"])
    assert redacted(cast.study, narrative) == "It hit [REDACTED] [REDACTED] there."


def test_a_line_end_in_a_note_counts_once():
    assert len(check_note("a\r\n" * 999 + "aa")) == 2000


def test_a_removed_coder_who_became_an_administrator_cannot_be_resumed(cast):
    coder = cast.coders[0]
    set_member_status(member=coder, status="removed", actor=None)
    coder.user = add_administrator(username="coder1", actor=None)
    with pytest.raises(Refusal, match="administrator"):
        set_member_status(member=coder, status="active", actor=None)
