import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from audit.stats.calibration import (
    calibration_line,
    murphy,
    reliability,
    resolution_floor,
    spiegelhalter,
)
from audit.stats.groups import calibration_groups
from audit.stats.shares import positive_share
from audit.stats.table import from_table
from tests.references import drawn, population, tables


@pytest.mark.parametrize("grid", [True, False])
def test_the_line_is_the_weighted_logistic_fit_of_statsmodels(grid):
    reference, _ = drawn(*population(grid=grid))
    x = sm.add_constant(logit(reference.p))
    fit = sm.GLM(reference.label, x, sm.families.Binomial(), var_weights=reference.weight).fit()
    line = calibration_line(reference)
    assert [line.intercept.estimate, line.slope.estimate] == pytest.approx(fit.params, abs=1e-7)


def test_with_many_equal_weights_the_slopes_interval_is_the_textbook_one():
    p, y = (x[0] for x in population(narratives=3000))
    fit = sm.Logit(y, sm.add_constant(logit(p))).fit(disp=False, cov_type="HC0")
    slope = calibration_line(from_table(p=p, label=y)).slope
    assert [slope.low, slope.high] == pytest.approx(fit.conf_int()[1], abs=0.08)


def test_a_large_stratum_with_no_positive_does_not_prove_a_steep_slope():
    p = [0.01] * 30 + [0.4, 0.6, 0.8] * 20
    label = [0] * 30 + [0, 0, 1, 0, 1, 1, 1, 1, 0] * 6 + [0, 1, 1] * 2
    table = from_table(p=p, label=label, weight=[3000] * 30 + [5] * 60, stratum=np.greater(p, 0.1))
    slope = calibration_line(table).slope
    assert slope.estimate > 1.9 > 1 > slope.low


@pytest.mark.parametrize(
    ("p", "label", "cause"),
    [
        ([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], "separate"),
        ([0.1, 0.5, 0.5, 0.9], [0, 0, 1, 1], "separate"),
        ([0.1, 0.2, 0.8, 0.9], [1, 1, 0, 0], "separate"),
        ([0.1, 0.9], [0, 0], "labels are the same"),
        ([0.3, 0.3], [0, 1], "probabilities are the same"),
        ([0.3], [np.nan], "has a label"),
    ],
)
def test_where_no_line_exists_there_is_a_reason_and_no_number(p, label, cause):
    line = calibration_line(from_table(p=p, label=label))
    assert line.slope.estimate is line.intercept.estimate is None
    assert cause in line.slope.reason


def test_a_run_of_zeros_and_ones_has_the_line_through_its_two_rates():
    line = calibration_line(from_table(p=[0] * 10 + [1] * 4, label=[1] + [0] * 10 + [1] * 3))
    assert line.slope.estimate == pytest.approx((logit(0.75) - logit(0.1)) / 2 / logit(1 - 1e-6))


def test_spiegelhalters_z_is_the_standardised_brier_score():
    p, y = (x[0] for x in population(narratives=300))
    expected, variance = np.mean(p * (1 - p)), np.sum((1 - 2 * p) ** 2 * p * (1 - p)) / 300**2
    z = (brier_score_loss(y, p) - expected) / np.sqrt(variance)
    assert spiegelhalter(from_table(p=p, label=y)).z == pytest.approx(z)
    assert "other than 0" in spiegelhalter(from_table(p=[0, 0.5, 1], label=[0, 1, 1])).reason


def test_under_uneven_weights_a_calibrated_run_has_a_standard_z():
    rng = np.random.default_rng(0)
    p, weight = rng.random(400), rng.choice([1, 30], 400)
    tests = [from_table(p=p, label=rng.random(400) < p, weight=weight) for _ in range(300)]
    z = [spiegelhalter(table).z for table in tests]
    assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.15)


@settings(max_examples=40)
@given(tables())
def test_on_a_grid_murphys_parts_add_up_to_the_brier_score(table):
    parts, own = murphy(table, calibration_groups(table).index), table.labelled
    assert (parts is None) == (not own.any())
    if parts:
        weight = table.weight[own]
        brier = brier_score_loss(table.label[own], table.p[own], sample_weight=weight, pos_label=1)
        assert parts.reliability - parts.resolution + parts.uncertainty == pytest.approx(brier)
        assert parts.within == pytest.approx(0, abs=1e-12)
        assert 0 <= parts.resolution <= parts.uncertainty + 1e-12


def test_murphys_parts_by_hand():
    table = from_table(p=[0.2] * 4 + [0.9] * 4, label=[0, 0, 0, 1, 1, 1, 1, 0])
    parts = murphy(table, calibration_groups(table).index)
    assert list(vars(parts).values()) == pytest.approx([(0.05**2 + 0.15**2) / 2, 1 / 16, 1 / 4, 0])


def test_the_reliability_diagram_is_scikit_learns_with_rows_repeated_by_weight():
    rng = np.random.default_rng(0)
    p = rng.choice([0.11, 0.15, 0.25, 0.45, 0.55, 0.72, 0.78], 600)
    y, weight = rng.random(600) < p, rng.integers(1, 4, 600)
    rates, means = calibration_curve(
        y.repeat(weight), p.repeat(weight), n_bins=10, strategy="uniform"
    )
    bins = reliability(from_table(p=p, label=y, weight=weight))
    assert [each.rate.estimate for each in bins] == pytest.approx(rates)
    assert [each.p for each in bins] == pytest.approx(means)
    assert sum(each.share for each in bins) == pytest.approx(1)


@pytest.mark.parametrize("positives", [0, 7, 20])
def test_with_equal_weights_a_shares_interval_is_clopper_pearson(positives):
    table = from_table(p=[0.9] * 20, label=np.arange(20) < positives, weight=[50] * 20)
    share = positive_share(table, table.flag, "")
    assert (share.low, share.high) == pytest.approx(binomtest(positives, 20).proportion_ci())


def test_a_share_that_was_read_in_full_has_no_sampling_error():
    table = from_table(p=[0.9] * 4, label=[1, 1, 1, 0], stratum_size=[4] * 4)
    share = positive_share(table, table.flag, "")
    assert share.low == share.estimate == share.high == 0.75


def test_the_resolution_floor():
    assert resolution_floor(np.array([0.01, 0.5]), np.array([9, 1])).floor == 0.01
    floor = resolution_floor(np.array([0, 0.02, 0.5]), np.array([3, 0.5, 0.5]))
    assert (floor.smallest, floor.zero_share, floor.floor) == (0.02, 0.75, 0.005)
    assert resolution_floor(np.zeros(2), np.ones(2)) is None
