import io

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from audit.exports.kinds import export
from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.imports.erasing import erase_narrative
from coding.jobs import run_job
from coding.models.jobs import Job
from review import backlog
from review.batches import enqueue
from review.elsewhere import Coded, Rejected, check, record_coded
from review.models.work import Backlog, Batch, Pair, Seat, Verdict
from tests.cast import make_cast
from tests.coding.files import bring, held


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(backlog, "VERDICTS_PER_PART", 2)
    monkeypatch.setattr(backlog, "PARTS_WHILE_NOBODY_CODES", 1)
    monkeypatch.setattr(backlog, "SECONDS_BETWEEN_LOOKS", 0)


def both_say_yes(cast, narratives):
    alcohol = current_questions(cast.study)[0]
    return [Coded(at, alcohol, c, "yes") for at in range(narratives) for c in cast.coders[:2]]


def outcomes():
    return set(Pair.objects.values_list("status", "label"))


def test_verdicts_from_elsewhere_are_all_or_nothing_and_never_a_third(db):
    cast = make_cast(coders=3)
    alcohol = current_questions(cast.study)[0]
    rows = [Coded(4, alcohol, coder, "yes") for coder in cast.coders]
    with pytest.raises(Rejected) as rejected:
        record_coded(study=cast.study, verdicts=rows)
    assert rejected.value.causes == {2: "This pair already has its 2 coders."}
    assert not Pair.objects.exists()
    assert record_coded(study=cast.study, verdicts=rows[:2]) == 2
    assert record_coded(study=cast.study, verdicts=rows[:2]) == 0
    assert outcomes() == {("agreed", "yes")}


def test_a_fault_in_the_last_part_refuses_the_first_too(db):
    cast = make_cast(coders=3)
    rows = both_say_yes(cast, 5)
    with pytest.raises(Rejected):
        record_coded(
            study=cast.study, verdicts=[*rows, Coded(4, rows[0].question, cast.coders[2], "no")]
        )
    assert not Verdict.objects.exists() and not Backlog.objects.exists()


def test_they_are_refused_if_a_text_is_amended_before_they_are_accepted(cast):
    checked = check(cast.study, both_say_yes(cast, 1))
    bring(cast.study, "narratives", "id,text\nR00000,New.\n", update=True)
    with pytest.raises(Refusal, match="changed meanwhile"):
        checked.accept()
    assert not Verdict.objects.exists()


def by_command(cast, tmp_path):
    call_command("describe_corpus", "crashes", size=1000, years=1, stdout=io.StringIO())


def by_export(cast, tmp_path):
    export(study=cast.study, kind="queue", file_name="q.csv", actor=None)


def by_standby_job(cast, tmp_path):
    Job.objects.update(not_before=timezone.now())
    run_job(Job.objects.get().pk)


@pytest.mark.parametrize("finish", [by_command, by_export, by_standby_job])
def test_what_a_crash_leaves_is_recorded_once_before_anything_reads_it(cast, tmp_path, finish):
    check(cast.study, both_say_yes(cast, 5)).accept()
    assert Verdict.objects.count() == 2
    finish(cast, tmp_path)
    assert (Verdict.objects.count(), Backlog.objects.count()) == (10, 0)
    assert outcomes() == {("agreed", "yes")}
    assert Batch.objects.values_list("pair_count", "open_count").get() == (5, 0)
    assert not Job.objects.exclude(state="done").exists()


def test_a_fault_after_acceptance_says_that_the_rest_will_follow(cast, monkeypatch):
    def fail():
        raise OperationalError

    file = "id,question,coder,verdict\n" + "".join(f"R0000{n},phone,coder1,y\n" for n in range(9))
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="file was accepted"):
        patch.setattr(backlog, "give_way", fail)
        bring(cast.study, "verdicts", file)
    assert not bring(cast.study, "verdicts", file).changed
    assert Verdict.objects.count() == 9


def test_a_pair_that_is_filled_meanwhile_keeps_the_verdict_as_a_spare(db):
    cast = make_cast(coders=3, shared_block_size=0)
    rows = both_say_yes(cast, 2)
    batch = Batch.objects.create(study=cast.study, name="Test", purpose="review")
    enqueue(batch=batch, wanted=[(1, rows[0].question.pk)], fillers=False)
    check(cast.study, rows).accept()
    cast.code(cast.coders[2], lambda pair: "yes")
    backlog.clear(cast.study)
    assert Seat.objects.filter(pair__narrative__position=1).count() == 2
    assert (Verdict.objects.count(), Verdict.objects.filter(spare=True).count()) == (5, 1)


def test_a_narrative_that_is_erased_meanwhile_gets_no_verdict(cast):
    check(cast.study, both_say_yes(cast, 3)).accept()
    erase_narrative(study=cast.study, key="R00002", actor=None)
    backlog.clear(cast.study)
    assert set(Verdict.objects.values_list("pair__narrative__position", flat=True)) == {0, 1}


def test_a_no_on_a_gate_answers_its_detail_only_where_that_is_asked(db):
    cast = make_cast()
    animal = cast.study.question_set.get(name="animal")
    record_coded(study=cast.study, verdicts=[Coded(0, animal, cast.coders[0], "no")])
    cast.study.gates_open_details = True
    rows = [Coded(at, animal, cast.coders[1], "no") for at in (0, 1)]
    assert record_coded(study=cast.study, verdicts=rows) == 3
    detail = Seat.objects.get(pair__question__name="animal_type")
    assert (detail.pair.narrative.position, detail.value) == (1, "none")


def test_the_standby_job_stays_out_while_another_process_records(cast, monkeypatch):
    monkeypatch.setattr(backlog, "VERDICTS_PER_PART", 1)
    due = []

    def a_minute_passes():
        due.append(Job.objects.filter(not_before__lte=timezone.now()).exists())
        Job.objects.update(not_before=timezone.now())

    monkeypatch.setattr(backlog, "give_way", a_minute_passes)
    rows = "".join(f"{key},phone,coder1,yes\n" for key in held(cast.study)["id"][:5])
    bring(cast.study, "verdicts", f"id,question,coder,verdict\n{rows}")
    assert due == [False] * 4
    assert not Job.objects.exists()


@pytest.mark.parametrize(("by_the_other", "turns"), [(3, "mooo"), (2, "moo.m"), (1, "mo.mm")])
def test_a_process_that_is_overtaken_records_again_only_once_the_other_has_stopped(
    cast, monkeypatch, tmp_path, by_the_other, turns
):
    """Turns are taken by me, by the other, or by nobody while I watch."""
    check(cast.study, both_say_yes(cast, 5)).accept()
    others, taken = list(Backlog.objects.order_by("pk")[1 : 1 + by_the_other]), []

    def the_others_turn(seconds=0):
        taken.append("o" if others and others.pop(0).delete() else ".")

    def after_mine():
        taken.append("m")
        if others:
            the_others_turn()

    monkeypatch.setattr(backlog.time, "sleep", the_others_turn)
    monkeypatch.setattr(backlog, "give_way", after_mine)
    by_export(cast, tmp_path)
    assert ("".join(taken), Backlog.objects.count()) == (turns, 0)


def test_of_two_that_take_over_together_the_second_records_nothing(cast):
    check(cast.study, both_say_yes(cast, 5)).accept()
    first, second, *_ = Backlog.objects.order_by("pk").values_list("pk", flat=True)
    assert [backlog._record_from(cast.study, first) for _ in range(2)] == [second, None]
    assert Verdict.objects.count() == 4
