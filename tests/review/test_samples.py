import numpy as np
import pytest
from django.core.management import CommandError, call_command
from sklearn import metrics

from audit.references import SampledPairs, reached
from audit.stats.direct import direct
from coding.codebooks import presence_questions
from coding.errors import Refusal
from coding.narratives import change_narratives, narrative_ids
from review.elsewhere import Coded, record_coded
from review.models.samples import Sample
from review.samples import draw, plan_draw, replace_excluded
from tests.cast import PRESENCE, make_cast, put_columns
from tests.routed import answer, open_pairs, route


def drawn(sample):
    rows = sample.draw_set.order_by("order", "pair__question__name")
    return list(rows.values_list("pair__narrative__key", "pair__question__name", "p", "stratum"))


def finished(cast, sample):
    for coder in cast.coders:
        cast.code(coder)
    return SampledPairs.of(sample)


def test_the_same_inputs_give_the_same_sample(db):
    first, second, third = (make_cast(slug) for slug in "abc")
    assert drawn(first.draw(seed=3)) == drawn(second.draw(seed=3)) != drawn(third.draw(seed=4))


def test_a_later_draw_tops_up_and_anything_else_is_a_new_sample(cast):
    call_command("draw", "crashes", run="model", hours=1)
    before = drawn(Sample.objects.get())
    call_command("draw", "crashes", run="model", hours=0.5)
    sample = Sample.objects.get()
    assert drawn(sample)[: len(before)] == before
    assert np.sum(sample.counts) == len(drawn(sample)) > len(before)
    assert 1.4 < sum(sample.hours) <= 1.5
    assert cast.draw(seed=sample.seed + 1).number == 2
    put_columns(cast.study, {"alcohol": [0.123]}, cast.run)
    assert cast.draw(seed=sample.seed).number == 3
    assert sample.population.probabilities("alcohol")[0] == cast.p["alcohol"][0]


def test_a_plan_that_was_overtaken_is_refused(cast):
    plan = plan_draw(study=cast.study, run=cast.run, hours=1, seed=1)
    draw(plan=plan, actor=None)
    with pytest.raises(Refusal, match="just drawn"):
        draw(plan=plan, actor=None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"run": "other", "hours": 1}, "Its runs are: model"),
        ({"run": "model", "hours": 0.01}, "too few"),
        ({"run": "model", "hours": float("nan")}, "above zero"),
        ({"run": "model", "hours": 1, "seed": -1}, "seed must be"),
    ],
)
def test_a_bad_draw_changes_nothing(cast, options, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("draw", "crashes", **options)
    assert not Sample.objects.exists()


def test_weights_sum_to_the_population_and_estimates_match_scikit_learn(cast):
    pairs = finished(cast, cast.draw(hours=2))
    results = direct(pairs.reference())
    assert not pairs.interim
    for name, rows in pairs.table.to_pandas().groupby("question"):
        assert rows.weight.sum() == pytest.approx(300, abs=1e-9)
        np.testing.assert_allclose(rows.weight, 1 / rows.inclusion_probability)
        for measure, oracle, given in [
            ("precision", metrics.precision_score, rows.p > 0.5),
            ("recall", metrics.recall_score, rows.p > 0.5),
            ("f1", metrics.f1_score, rows.p > 0.5),
            ("kappa", metrics.cohen_kappa_score, rows.p > 0.5),
            ("brier", metrics.brier_score_loss, rows.p),
        ]:
            expected = oracle(rows.label, given, sample_weight=rows.weight)
            estimate = getattr(results.questions[name], measure).estimate
            assert estimate == pytest.approx(expected, abs=1e-9)


def test_verdicts_outside_the_sample_leave_the_reference_unchanged(cast):
    sample = cast.draw()
    before = finished(cast, sample).table
    asked = set(cast.study.pair_set.values_list("narrative__position", flat=True))
    question = presence_questions(cast.study)[0]
    rows = [Coded(at, question, c, "yes") for at in set(range(300)) - asked for c in cast.coders]
    assert record_coded(study=cast.study, verdicts=rows) == len(rows)
    assert SampledPairs.of(sample).table == before


def test_an_interim_reference_uses_only_what_coders_have_reached(cast):
    sample = cast.draw(hours=2)
    assert not SampledPairs.of(sample).reached.any()
    for coder in cast.coders:
        cast.code(coder, limit=30)
    pairs = SampledPairs.of(sample)
    assert pairs.interim
    assert len(set(pairs.position[pairs.reached])) == 30
    coded = np.array([1, 1, 0, 1, 1, 0, 0, 0, 1, 0], bool)
    assert reached(~coded, np.arange(10) < 4).tolist() == [True] * 5 + [False] * 5


@pytest.mark.parametrize("part", [{"question__name": "phone"}, {"narrative__position__lt": 90}])
def test_verdicts_imported_for_a_part_of_the_sample_all_count(cast, part):
    sample = cast.draw(hours=2)
    answer(cast, open_pairs().filter(**part))
    rows = SampledPairs.of(sample).table.to_pandas()
    assert 0 < rows.label.notna().mean() < 0.4
    assert (rows.weight > 0).equals(rows.label.notna())
    assert rows.weight[rows.question == "phone"].sum() == pytest.approx(300)


def test_a_narrative_read_early_for_a_review_does_not_move_the_point_reached(cast):
    sample = cast.draw(hours=1)
    review = route(cast, precision=1).review_batch
    answer(cast, open_pairs().filter(narrative__in=review.pair_set.values("narrative")))
    pairs = SampledPairs.of(sample)
    assert (pairs.status == "agreed").any()
    assert not pairs.reached.any()


def test_flags_reviewed_before_the_draw_wait_until_coders_reach_them(cast):
    route(cast, precision=1)
    answer(cast, open_pairs())
    sample = cast.draw(hours=2)
    pairs = SampledPairs.of(sample)
    assert (pairs.status == "agreed").mean() > 0.5
    assert not pairs.reached.any()
    assert finished(cast, sample).reached.all()


def test_an_excluded_narrative_is_counted_and_replaced_by_the_next_in_line(cast):
    sample = cast.draw()
    narrative = sample.draw_set.filter(stratum=0).first().pair.narrative
    lost = sample.draw_set.filter(pair__narrative=narrative).count()
    change_narratives(cast.study, [narrative.pk], status="excluded")
    for _ in range(2):
        replace_excluded(narrative=narrative)
    pairs = finished(cast, sample)
    assert list(pairs.status).count("excluded") == lost
    assert list(pairs.status).count("agreed") == np.sum(sample.counts)
    assert sum(pairs.table["weight"].to_pylist()) == pytest.approx(300 * len(PRESENCE))


def test_a_narrative_excluded_earlier_gives_way_in_a_draw_a_top_up_and_a_replacement(cast):
    def draw_up_to(count):
        counts = np.minimum(lines.available, count)
        by_name = dict(zip(names, counts.tolist(), strict=True))
        plan = plan_draw(study=cast.study, run=cast.run, counts=by_name, seed=1)
        return draw(plan=plan, actor=None)

    def exclude(positions):
        ids = narrative_ids(cast.study, positions)
        change_narratives(cast.study, list(ids.values()), status="excluded")
        gone.extend(positions)

    def is_the_head_of_each_line(sample):
        kept = sample.draw_set.exclude(pair__narrative__status="excluded")
        found = kept.values_list("pair__narrative__position", "pair__question__name")
        heads = lines.without(gone).take(sample.counts)
        return set(found) == set(zip(heads.position, np.take(names, heads.question), strict=True))

    plan = plan_draw(study=cast.study, run=cast.run, hours=1, seed=1)
    lines, names, gone = plan.lines, [question.name for question in plan.questions], []
    line = max(lines.heads, key=len).tolist()
    exclude([line[0], line[2], line[5], line[10]])
    for count in (2, 4, 7):
        assert is_the_head_of_each_line(sample := draw_up_to(count))
    exclude([line[1]])
    replace_excluded(narrative=cast.study.narrative_set.get(position=line[1]))
    assert is_the_head_of_each_line(sample)
    assert sum(finished(cast, sample).table["weight"].to_pylist()) == pytest.approx(
        300 * len(names)
    )


def test_a_narrative_that_fails_the_privacy_screen_reaches_no_coder(cast):
    put_columns(cast.study, {"pii_residual": np.arange(300) % 2 * 0.01 + 0.2}, cast.run)
    cast.draw()
    assert {done.narrative.position % 2 for done in cast.code(cast.coders[0])} == {0}
