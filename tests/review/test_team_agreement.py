import pytest
from django.urls import reverse
from sklearn.metrics import cohen_kappa_score

from coding.models.jobs import Job
from review.models.work import Seat
from review.rulings import disputes, rule
from review.team import panel_store
from review.team.editing import change_question
from review.team.panel import measure_panel
from tests.cast import make_cast, run_jobs

PAGE = "/studies/crashes/team/agreement/"


def wrong(cast, when):
    def answer(pair):
        true = cast.true_answer(pair)
        return {"yes": "no", "no": "yes", "deer": "dog"}[true] if when(pair) else true

    return answer


def test_figures_match_the_verdicts_and_single_out_a_question(cast, client_of):
    assert "Nothing to compare" in client_of(cast.supervisor).get(PAGE).text
    cast.draw()
    cast.code(cast.coders[0])
    confused = wrong(cast, lambda p: p.question.name == "phone" and p.narrative.position % 2)
    cast.code(cast.coders[1], confused)
    for pair in disputes(cast.study):
        rule(pair=pair, value=cast.true_answer(pair), supervisor=cast.supervisor.user)

    panel = measure_panel(cast.study)
    [phone] = [row for row in panel.questions if row.warning]
    seats = Seat.objects.order_by("pair").values_list("value", flat=True)
    of_phone = [seats.filter(coder=c, pair__question__name="phone") for c in cast.coders]
    assert phone.name == "phone" and phone.pairs == len(of_phone[0])
    assert phone.cohen.estimate == pytest.approx(cohen_kappa_score(*map(list, of_phone)))
    overall = cohen_kappa_score(*(list(seats.filter(coder=coder)) for coder in cast.coders))
    assert [row.partners.cohen.estimate for row in panel.coders] == pytest.approx([overall] * 2)
    assert [row.overruled.estimate for row in panel.coders] == [0, 1]
    assert [bool(row.warning) for row in panel.coders] == [False, True]
    client = client_of(cast.supervisor)
    assert "cause disputes" in client.get(PAGE).text
    detail = client.get(reverse("question_agreement", args=["crashes", phone.question_id]))
    assert f"{phone.cohen.estimate:.3f}" in detail.text


def test_a_coder_far_from_the_panel_is_pointed_out(db):
    cast = make_cast(coders=4, shared_block_size=30)
    cast.draw()
    for coder in cast.coders[:3]:
        cast.code(coder, limit=30)
    cast.code(cast.coders[3], wrong(cast, lambda pair: pair.pk % 3 == 0), limit=30)
    panel = measure_panel(cast.study)
    assert [row.partners.coder for row in panel.coders if row.warning] == ["coder4"]
    assert all(row.cohen.reason for row in panel.questions)


def test_versions_of_a_question_are_kept_apart(cast):
    def code_a_sample(answer):
        cast.draw()
        cast.code(cast.coders[0])
        cast.code(cast.coders[1], answer)

    code_a_sample(wrong(cast, lambda pair: pair.question.name == "phone"))
    phone = cast.study.question_set.get(name="phone")
    change_question(question=phone, instructions="Clearer?", answers=phone.criteria, actor=None)
    code_a_sample(None)
    rows = [row for row in measure_panel(cast.study).questions if row.name == "phone"]
    assert [(row.version, row.agreement.observed.estimate) for row in rows] == [(2, 1), (1, 0)]


def test_details_behind_a_closed_gate_do_not_count_as_agreement(db):
    cast = make_cast(gates_open_details=True)
    cast.draw()
    cast.code(cast.coders[0])
    cast.code(cast.coders[1], wrong(cast, lambda pair: pair.question.name == "animal_type"))
    row = measure_panel(cast.study).questions[-1]
    opened = Seat.objects.filter(coder=cast.coders[0], value="deer").count()
    assert (row.name, row.pairs, row.agreement.observed.estimate) == ("animal_type", opened, 0)
    assert row.disputed.estimate == 1


def test_a_few_pairs_do_not_show_whose_verdict_was_whose(cast):
    cast.draw()
    cast.code(cast.coders[0], lambda pair: "yes", limit=1)
    cast.code(cast.coders[1], lambda pair: "no", limit=1)
    rule(pair=disputes(cast.study).first(), value="yes", supervisor=cast.supervisor.user)
    first, second = measure_panel(cast.study).coders
    assert first.overruled == second.overruled and first.partners.cohen.estimate is None


def test_a_large_study_is_measured_in_the_background(cast, client_of, monkeypatch):
    monkeypatch.setattr(panel_store, "MEASURED_AT_ONCE_UP_TO", 0)
    monkeypatch.setattr(panel_store, "KEPT_AT_LEAST", panel_store.timedelta(0))
    cast.draw()
    client = client_of(cast.supervisor)
    for turn in range(3):
        for coder in cast.coders:
            cast.code(coder, limit=4)
        assert ("being counted" if turn else "Measuring agreement") in client.get(PAGE).text
        run_jobs()
        latest = panel_store.latest_panel(cast.study)
        assert latest.panel.questions == measure_panel(cast.study).questions
        assert not latest.updating
    assert Job.objects.count() == 2
