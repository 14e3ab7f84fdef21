from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.db.models import Count
from django.utils import timezone

from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.members import set_member_status
from review.assignments import flag_personal_details, next_assignment, skip, take_up_skipped
from review.batches import enqueue, set_priority
from review.models.work import Assignment, Batch, Pair, Seat, Verdict
from review.rulings import disputes, late_corrections, reopen, rule
from review.verdicts import Saved, submit
from tests.cast import make_cast


def queue(cast, *positions, names=("alcohol",), **options):
    batch = Batch.objects.create(study=cast.study, name="Test", purpose="review")
    ids = {question.name: question.pk for question in current_questions(cast.study)}
    enqueue(batch=batch, wanted=[(at, ids[name]) for at in positions for name in names], **options)
    return batch


def answer(coder, assignment, value, **options):
    questions = Pair.objects.filter(pk__in=assignment.pair_ids).values_list("question", flat=True)
    answers = dict.fromkeys(questions, value)
    return submit(coder=coder, token=assignment.token, answers=answers, **options)


def take(coder, value):
    assignment = next_assignment(coder=coder)
    answer(coder, assignment, value)
    return assignment


def outcomes():
    return set(Pair.objects.values_list("status", "label"))


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        ("yes", "yes", ("agreed", "yes")),
        ("no", "no", ("agreed", "no")),
        ("yes", "no", ("disputed", "")),
        ("no", "unclear", ("disputed", "")),
        ("unclear", "unclear", ("disputed", "")),
    ],
)
def test_only_equal_clear_verdicts_resolve_a_pair(cast, first, second, outcome):
    queue(cast, 0)
    take(cast.coders[0], first)
    assert outcomes() == {("open", "")}
    take(cast.coders[1], second)
    assert outcomes() == {outcome}


def test_fillers_bring_each_narrative_to_three_questions_or_to_all(db):
    for slug, settings, expected in [("a", {}, 3), ("b", {"ask_every_question": True}, 4)]:
        batch = queue(make_cast(slug, **settings), *range(40))
        counts = batch.pair_set.values("narrative").annotate(n=Count("pk"))
        assert [row["n"] for row in counts] == [expected] * 40


def test_a_narrative_that_is_read_again_gets_fresh_fillers(db):
    cast = make_cast(minimum_questions=2)
    queue(cast, 0, fillers=False)
    take(cast.coders[0], "no")
    queue(cast, 0, names=["phone"])
    assert len(next_assignment(coder=cast.coders[0]).pair_ids) == 2


def test_the_shared_block_comes_first_for_everyone_and_a_majority_resolves_it(db):
    cast = make_cast(coders=3, shared_block_size=1)
    queue(cast, 5, 6)
    set_priority(batch=queue(cast, 7), priority=1, actor=None)
    first = [take(c, v) for c, v in zip(cast.coders, ["yes", "no", "yes"], strict=True)]
    assert {assignment.narrative.position for assignment in first} == {5}
    assert set(Pair.objects.filter(shared=True).values_list("label", flat=True)) == {"yes"}
    assert next_assignment(coder=cast.coders[0]).narrative.position == 7


def test_the_database_refuses_a_third_seat_and_a_second_for_one_coder(db):
    cast = make_cast(coders=3)
    queue(cast, 0, fillers=False)
    take(cast.coders[0], "no")
    for coder, number in [(0, 1), (2, 0), (2, 2)]:
        with pytest.raises(IntegrityError), transaction.atomic():
            Seat.objects.create(
                pair=Pair.objects.get(), coder=cast.coders[coder], number=number, capacity=2
            )


def test_eight_coders_at_once_give_every_pair_exactly_two(transactional_db):
    cast = make_cast(coders=8)
    cast.draw(hours=3)

    def work(coder):
        try:
            return len(cast.code(coder))
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        read = list(pool.map(work, cast.coders))
    coders = Pair.objects.annotate(n=Count("verdict__coder", distinct=True), rows=Count("verdict"))
    assert set(coders.values_list("n", "rows", "status")) == {(2, 2, "agreed")}
    assert sum(read) == 2 * Batch.objects.get().narrative_count


def test_coders_who_take_turns_are_paired_evenly(db):
    cast = make_cast(coders=4)
    queue(cast, *range(90), fillers=False)
    while [done for coder in cast.coders for done in cast.code(coder, limit=1)]:
        pass
    met = Counter(
        couple
        for pair in Pair.objects.prefetch_related("seat_set")
        for couple in combinations(sorted(seat.coder_id for seat in pair.seat_set.all()), 2)
    )
    assert len(met) == 6
    assert max(met.values()) - min(met.values()) <= 4


def test_a_repeat_changes_nothing_even_after_a_correction(cast):
    queue(cast, 0, fillers=False)
    coder = cast.coders[0]
    assignment = take(coder, "yes")
    assert answer(coder, assignment, "yes") == Saved.REPEAT
    assert answer(coder, assignment, "no", revision=1) == Saved.CORRECTION
    assert answer(coder, assignment, "yes") == Saved.REPEAT
    assert list(Verdict.objects.order_by("pk").values_list("value", flat=True)) == ["yes", "no"]
    assert (Seat.objects.get().value, coder.narratives_read) == ("no", 1)


def test_an_answer_that_is_no_option_or_is_missing_saves_nothing(cast):
    queue(cast, 0)
    assignment = next_assignment(coder=cast.coders[0])
    with pytest.raises(Refusal, match="not an answer"):
        answer(cast.coders[0], assignment, "banana")
    with pytest.raises(Refusal, match="Answer every question"):
        submit(coder=cast.coders[0], token=assignment.token, answers={})
    with pytest.raises(Assignment.DoesNotExist):
        answer(cast.coders[1], assignment, "yes")
    assert not Verdict.objects.exists()


def test_abandoned_work_returns_and_a_late_answer_is_kept_but_not_counted(db):
    cast = make_cast(coders=3)
    queue(cast, 0, fillers=False)
    slow = next_assignment(coder=cast.coders[0])
    take(cast.coders[1], "no")
    assert next_assignment(coder=cast.coders[2]) is None
    Assignment.objects.update(expires=timezone.now())
    take(cast.coders[2], "no")
    answer(cast.coders[0], slow, "yes")
    assert outcomes() == {("agreed", "no")}
    assert Verdict.objects.get(spare=True).value == "yes"


def test_a_paused_coder_gets_nothing_and_their_open_work_returns(db):
    cast = make_cast(coders=3)
    queue(cast, 0)
    for coder in cast.coders[:2]:
        next_assignment(coder=coder)
    set_member_status(member=cast.coders[0], status="paused", actor=None)
    assert next_assignment(coder=cast.coders[2])
    assert next_assignment(coder=cast.coders[0]) is None


def test_a_skipped_narrative_comes_back_only_when_asked_for(cast):
    queue(cast, 0)
    coder = cast.coders[0]
    skip(coder=coder, token=next_assignment(coder=coder).token)
    assert next_assignment(coder=coder) is None
    take_up_skipped(coder=coder)
    assert next_assignment(coder=coder).narrative.position == 0


def test_a_flag_pulls_the_narrative_from_everyone(cast):
    queue(cast, 0, 1)
    held = [next_assignment(coder=coder) for coder in cast.coders]
    flag_personal_details(coder=cast.coders[0], token=held[0].token)
    assert [next_assignment(coder=c).narrative.position for c in cast.coders] == [1, 1]
    assert set(held[0].narrative.pair_set.values_list("status", flat=True)) == {"withheld"}


def test_each_coders_reason_for_a_flag_is_kept_once(cast):
    queue(cast, 0)
    held = [next_assignment(coder=coder) for coder in cast.coders]
    for at, note in [(0, "A name"), (1, "A plate"), (1, "A plate")]:
        flag_personal_details(coder=cast.coders[at], token=held[at].token, note=note)
    held[0].narrative.refresh_from_db()
    reasons = held[0].narrative.withheld_reason.splitlines()
    assert [reason.partition(". ")[2] for reason in reasons] == ["A name", "A plate"]


def test_a_correction_after_a_ruling_is_shown_and_does_not_undo_it(cast):
    queue(cast, 0, fillers=False)
    take(cast.coders[0], "yes")
    second = take(cast.coders[1], "no")
    pair, supervisor = disputes(cast.study).get(), cast.supervisor.user
    rule(pair=pair, value="no", supervisor=supervisor)
    with pytest.raises(Refusal, match="meanwhile"):
        rule(pair=pair, value="yes", supervisor=supervisor)
    answer(cast.coders[1], second, "yes", revision=1)
    assert outcomes() == {("ruled", "no")}
    assert late_corrections(cast.study).get() == pair
    reopen(pair=pair, supervisor=supervisor)
    assert outcomes() == {("agreed", "yes")}
    assert pair.ruling_set.count() == 2


def test_a_yes_on_a_gate_opens_its_detail_and_a_no_answers_it(db):
    cast = make_cast(gates_open_details=True)
    queue(cast, 0, names=["animal"], fillers=False)
    with pytest.raises(Refusal, match="Which animal"):
        take(cast.coders[0], "yes")
    cast.code(cast.coders[0], lambda pair: "deer" if pair.question.gate else "yes")
    cast.code(cast.coders[1], lambda pair: "dog" if pair.question.gate else "no")
    detail = disputes(cast.study).get(question__name="animal_type")
    assert set(detail.seat_set.values_list("value", flat=True)) == {"deer", "none"}


def test_the_coders_loop_takes_the_same_few_queries_however_many_questions(
    db, client_of, django_assert_max_num_queries
):
    cast = make_cast(ask_every_question=True)
    queue(cast, *range(50))
    cast.code(cast.coders[1], limit=3)
    client, held = client_of(cast.coders[0]), next_assignment(coder=cast.coders[0])
    client.get("/studies/crashes/code/")
    form = {f"q{question.pk}": "no" for question in current_questions(cast.study)}
    with django_assert_max_num_queries(13 if connection.vendor == "postgresql" else 30) as asked:
        response = client.post(
            f"/studies/crashes/code/{held.token}/", form, headers={"HX-Request": "true"}
        )
    assert "Narrative 2" in response.text
    if connection.vendor == "sqlite":  # whose plans do not depend on the size of a table
        plans = "\n".join(
            step[-1]
            for query in asked
            if query["sql"].split()[0] in ("SELECT", "UPDATE")
            for step in connection.connection.execute(f"EXPLAIN QUERY PLAN {query['sql']}")
        )
        assert "USING INDEX queue" in plans
        assert "SCAN" not in plans and "pair_status" not in plans


def test_an_upgrade_keeps_each_coders_place_in_the_queue(transactional_db):
    cast = make_cast(coders=3, shared_block_size=2)
    queue(cast, *range(8))
    for coder, limit in zip(cast.coders, (6, 3), strict=False):
        cast.code(coder, limit=limit)
    before = dict(Pair.objects.values_list("pk", "seated"))
    assert {len(seated.split()) for seated in before.values()} == {0, 1, 2}
    call_command("migrate", "review", "0002", verbosity=0)
    call_command("migrate", verbosity=0)
    assert dict(Pair.objects.values_list("pk", "seated")) == before
