import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from scipy.special import logit
from sklearn.calibration import _sigmoid_calibration
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, f1_score

from audit.stats.groups import calibration_groups
from audit.stats.maps import METHODS, Map, fit_map
from audit.stats.recalibration import recalibrate
from audit.stats.splits import halves
from audit.stats.table import from_table
from audit.stats.tally import Tally
from audit.stats.thresholds import tune_thresholds
from tests.references import drawn, population, tables

REFERENCE, _ = drawn(*population())
GRID = np.linspace(0, 1, 201)


def fitted(method, reference=REFERENCE):
    tally = Tally.of(reference.p, reference.label, reference.weight)
    return fit_map(method, tally, reference.weight[reference.labelled].min())


def recalibrated(reference, **options):
    return recalibrate(reference, calibration_groups(reference).index, **options)


def test_platts_map_is_scikit_learns():
    weight = REFERENCE.weight / REFERENCE.weight.min()
    slope, intercept = _sigmoid_calibration(logit(REFERENCE.p), REFERENCE.label, weight)
    found = fitted("platt")
    assert (found.intercept, found.slope) == pytest.approx((-intercept, -slope), abs=1e-4)


def test_temperature_is_the_fit_of_statsmodels_through_the_origin():
    weight, y = REFERENCE.weight / REFERENCE.weight.min(), REFERENCE.label
    target = np.where(y, 1 - 1 / (weight @ y + 2), 1 / (weight @ (1 - y) + 2))
    fit = sm.GLM(target, logit(REFERENCE.p), sm.families.Binomial(), var_weights=weight).fit()
    found = fitted("temperature")
    assert (found.intercept, found.slope) == pytest.approx((0, fit.params[0]), abs=1e-7)


def test_the_isotonic_map_is_scikit_learns_and_constant_outside_its_range():
    model = IsotonicRegression(out_of_bounds="clip")
    model.fit(REFERENCE.p, REFERENCE.label, REFERENCE.weight)
    assert fitted("isotonic")(GRID) == pytest.approx(model.predict(GRID))


@pytest.mark.parametrize("method", METHODS)
def test_a_map_survives_json_and_leaves_a_missing_probability_missing(method):
    p = np.r_[GRID, np.nan]
    found = Map.from_json(json.loads(json.dumps(asdict(fitted(method)))))(p)
    np.testing.assert_array_equal(found, fitted(method)(p))
    assert np.isnan(found).tolist() == [False] * len(GRID) + [True]


def test_separated_labels_give_a_map_that_is_never_certain():
    table = from_table(p=[0.1, 0.2, 0.8, 0.9] * 5, label=[0, 0, 1, 1] * 5)
    low, high = fitted("platt", table)(np.array([0.1, 0.9]))
    assert 0.01 < low < 0.1 < 0.9 < high < 0.99


@settings(max_examples=30)
@given(tables())
def test_maps_give_probabilities_whatever_the_scale_of_the_weights(table):
    for method in METHODS if table.labelled.any() else ():
        found, scaled = (
            fitted(method, t) for t in (table, replace(table, sizes=table.sizes / 999))
        )
        assert ((found(GRID) >= 0) & (found(GRID) <= 1)).all()
        seen = table.p[table.labelled]
        assert found(seen) == pytest.approx(scaled(seen), abs=1e-5)
        assert method != "isotonic" or (np.diff(found(GRID)) >= -1e-12).all()


def test_halves_are_complementary_and_keep_a_narrative_together():
    member = halves(REFERENCE, 5)
    assert (member[:, :5] != member[:, 5:]).all()
    assert len(np.unique(np.c_[REFERENCE.cluster, member], axis=0)) == REFERENCE.cluster.max() + 1
    assert len(np.unique(member, axis=1).T) == 10


def test_scores_out_of_fold_are_those_of_a_loop_over_scikit_learn():
    r, briers, errors = REFERENCE, [], []
    for half in halves(r, 3).T:
        q = np.empty(len(r.p))
        for own in (r.question == question for question in range(3)):
            fit = own & half
            model = IsotonicRegression(out_of_bounds="clip")
            q[own] = model.fit(r.p[fit], r.label[fit], r.weight[fit]).predict(r.p[own])
        weight = r.weight * ~half
        briers.append(brier_score_loss(r.label, q, sample_weight=weight))
        errors.append(
            sum(abs(weight * (r.p == v) @ (q - r.label)) for v in set(r.p)) / weight.sum()
        )
    each, overall = recalibrated(r, splits=3)
    assert all(question.own for question in each)
    assert overall.scores["isotonic"].brier.mean == pytest.approx(np.mean(briers))
    assert overall.scores["isotonic"].ece.mean == pytest.approx(np.mean(errors))


def test_the_chosen_map_brings_the_sum_close_to_the_true_count():
    p, y = population(narratives=20_000)
    each, overall = recalibrated(drawn(p, y, counts=80)[0])
    assert overall.method != "none"
    assert p.sum() > 1.5 * y.sum()
    assert sum(each[q].map(p[q]).sum() for q in range(3)) == pytest.approx(y.sum(), rel=0.07)


def test_a_question_with_few_positives_shares_the_pooled_map():
    p, y = population()
    y[2] *= p[2] == 0.9
    reference, _ = drawn(p, y)
    each, overall = recalibrated(reference, splits=5)
    assert [question.own for question in each] == [True, True, False]
    assert each[2].map == fitted(overall.method, reference)


def test_too_few_labels_give_no_map():
    (question,), overall = recalibrated(from_table(p=[0.1, 0.9] * 9, label=[0, 1] * 9))
    assert question.map == Map()
    assert "needs 10 positive" in overall.reason


def test_tuned_thresholds_are_those_of_a_loop_over_scikit_learn():
    r = REFERENCE.only(0)

    def best(among):
        def f1(cut):
            return f1_score(r.label[among], r.p[among] >= cut, sample_weight=r.weight[among])

        return max(sorted(set(r.p[among & (r.label == 1)]), reverse=True), key=f1)

    scores = []
    for half in halves(r, 2).T[:2]:
        flag = r.p >= np.where(half, best(~half), best(half))
        scores.append(f1_score(r.label, flag, sample_weight=r.weight))
    (tuning,), overall = tune_thresholds(r, splits=2)
    assert tuning.best == best(r.labelled)
    assert tuning.f1.mean == overall.f1.mean == pytest.approx(np.mean(scores))
    usual = f1_score(r.label, r.flag, sample_weight=r.weight)
    assert tuning.gain.mean == pytest.approx(np.mean(scores) - usual)


def test_tuning_finds_a_misplaced_threshold_and_declines_without_positives():
    p = np.repeat([0.01, 0.1, 0.2, 0.9], 30)
    (tuning,), _ = tune_thresholds(from_table(p=p, label=p > 0.15))
    assert (tuning.best, tuning.f1.low, tuning.gain.mean) == (0.2, 1, pytest.approx(1 / 3))
    assert "at least 5" in tune_thresholds(from_table(p=p, label=p > 1))[1].reason


def test_working_in_batches_changes_no_result(monkeypatch):
    def results():
        return tune_thresholds(REFERENCE, splits=7)[1], recalibrated(REFERENCE, splits=7)[1]

    tuning, maps = results()
    monkeypatch.setattr("audit.stats.splits.MOST_CELLS", 900)
    batched_tuning, batched_maps = results()
    assert vars(batched_tuning.f1) == pytest.approx(vars(tuning.f1))
    assert vars(batched_maps.scores["platt"].ece) == pytest.approx(vars(maps.scores["platt"].ece))
