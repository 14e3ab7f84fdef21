import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.metrics import accuracy_score, precision_score

from audit.stats.budget import Flags, review_budget
from audit.stats.selective import precision_coverage, risk_coverage
from audit.stats.splits import halves
from audit.stats.table import from_table
from tests.references import drawn, population, tables

P, Y = population()
REFERENCE, _ = drawn(P, Y)
FLAGS = [Flags(np.flatnonzero(p > 0.5), p[p > 0.5]) for p in P]


def test_the_curves_are_scikit_learns_at_each_cut():
    r = REFERENCE
    for point in precision_coverage(r):
        accepted = r.p >= point.cut
        precision = precision_score(r.label, accepted, sample_weight=r.weight)
        assert point.value.estimate == pytest.approx(precision)
        assert point.coverage == pytest.approx(r.weight @ accepted / (r.weight @ r.flag))
    for point in risk_coverage(r).points:
        weight = r.weight * (np.maximum(r.p, 1 - r.p) > point.cut - 1e-9)
        accuracy = accuracy_score(r.label, r.flag, sample_weight=weight)
        assert point.value.estimate == pytest.approx(1 - accuracy)


def test_equal_confidence_on_both_sides_is_one_step_of_the_area():
    curve = risk_coverage(from_table(p=[0.07, 0.93, 0.6, 0.01], label=[1, 1, 1, 0]))
    assert [point.coverage for point in curve.points] == [0.25, 0.75, 1]
    assert curve.area.estimate == pytest.approx(0.5 * 1 / 3 + 0.25 * 1 / 4)


def test_seeing_no_error_does_not_prove_no_risk():
    area = risk_coverage(from_table(p=[0.01] * 30, label=[0] * 30)).area
    assert (area.estimate, area.high) == (0, pytest.approx(1 - 0.025 ** (1 / 30)))


@settings(max_examples=30)
@given(tables())
def test_curves_rise_to_full_coverage_and_a_higher_target_never_costs_less(table):
    for points in (risk_coverage(table).points, precision_coverage(table)):
        coverage = [point.coverage for point in points]
        assert coverage == sorted(coverage)
        assert coverage[-1:] in ([], [1])
        assert all(0 <= p.value.low <= p.value.estimate <= p.value.high <= 1 for p in points)
    lax, strict = (review_budget(table, target, splits=5)[1] for target in (0.5, 0.95))
    assert 0 <= lax.pairs.mean <= strict.pairs.mean + 1e-6 <= strict.flags + 1e-5


def test_the_budget_is_that_of_a_plain_loop_in_pairs_and_in_distinct_narratives():
    r, pairs, narratives, precisions = REFERENCE, [], [], []
    for half in halves(r, 6).T:
        cuts = []
        for q in range(3):
            own = half & r.flag & (r.question == q)
            p, y, weight = r.p[own], r.label[own], r.weight[own]
            good = [t for t in p if np.average(y[p >= t], weights=weight[p >= t]) >= 0.8]
            cuts.append(0 if p.min() in good else min(good, default=2))
        read = (P > 0.5) & (np.array(cuts)[:, None] > P)
        pairs.append(read.sum())
        narratives.append(read.any(axis=0).sum())
        accepted = r.flag & (r.p >= np.array(cuts)[r.question])
        precisions.append(precision_score(r.label, accepted, sample_weight=r.weight * ~half))
    each, overall = review_budget(r, 0.8, FLAGS, scale=2.5, splits=6)
    assert overall.flags == 2.5 * (P > 0.5).sum()
    assert overall.pairs.mean == pytest.approx(2.5 * np.mean(pairs))
    assert overall.pairs.mean == pytest.approx(sum(budget.pairs.mean for budget in each))
    assert overall.narratives.mean == pytest.approx(2.5 * np.mean(narratives))
    assert overall.narratives.mean < overall.pairs.mean
    assert overall.precision.mean == pytest.approx(np.mean(precisions))
    assert overall.missed == np.mean(np.less(precisions, 0.8))


@pytest.mark.parametrize(("truth", "share"), [(0, 1), (1, 0)])
def test_the_budget_is_every_flag_if_no_threshold_passes_and_none_if_all_do(truth, share):
    _, overall = review_budget(drawn(P, 0 * Y + truth)[0], 0.9, FLAGS)
    assert overall.pairs.low == overall.pairs.high == share * (P > 0.5).sum()
    assert overall.narratives.mean == share * (P > 0.5).any(axis=0).sum()
    assert (overall.precision is None) == (not truth)
