import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats.inter_rater import fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

from review.agreement import ALL_ALIKE, NO_YES, TOO_FEW, agreement, cohen, count_answers, share


def counts_of(table):
    """From a row per pair and a column per coder, with gaps."""
    given = pd.DataFrame(table).stack().dropna()
    answers, kinds = pd.factorize(given, sort=True)
    return count_answers(given.index.get_level_values(0), answers, len(kinds))


def test_four_raters_with_gaps_give_the_published_values(shared):
    found = agreement(counts_of(pd.read_csv(shared / "agreement/four_raters.csv", index_col=0)))
    values = found.alpha.estimate, found.ac1.estimate, found.ac1.standard_error
    assert values == pytest.approx((0.74342, 0.77544, 0.14295), abs=5e-6)
    assert found.fleiss.estimate == pytest.approx(0.76117, abs=5e-6)


def test_two_abstractors_give_the_published_values(shared):
    table = pd.read_csv(shared / "agreement/two_abstractors.csv", index_col=0).to_numpy()
    first, second = np.divmod(np.repeat(np.arange(9), table.ravel()), 3)
    kappa, ac1 = cohen(first, second, 3), agreement(np.eye(3)[first] + np.eye(3)[second]).ac1
    assert (kappa.estimate, ac1.estimate) == pytest.approx((0.7964094, 0.8493305), abs=5e-8)
    # The published variances for a table divide by n, and those for raw ratings by n - 1.
    errors = np.array([kappa.standard_error, ac1.standard_error]) * np.sqrt(99 / 100)
    assert errors == pytest.approx([0.05891072, 0.04321747], abs=5e-9)


def test_fleiss_s_diagnoses_give_the_published_value(shared):
    found = agreement(counts_of(pd.read_csv(shared / "agreement/fleiss1971_diagnoses.csv")))
    assert found.fleiss.estimate == pytest.approx(0.430, abs=5e-4)


def test_coefficients_match_other_libraries():
    rng = np.random.default_rng(0)
    table = np.where(rng.random((500, 4)) < 0.7, rng.integers(3, size=(500, 1)), 2).astype(float)
    a, b = table[:, :2].T.astype(int)
    assert cohen(a, b, 3).estimate == pytest.approx(cohen_kappa_score(a, b))
    assert agreement(counts_of(table)).fleiss.estimate == pytest.approx(
        fleiss_kappa(counts_of(table))
    )
    positive = agreement(counts_of(table[:, :2])).positive
    assert positive.estimate == pytest.approx(f1_score(a == 0, b == 0))
    table[rng.random(table.shape) < 0.3] = np.nan
    expected = krippendorff.alpha(table.T, level_of_measurement="nominal")
    assert agreement(counts_of(table)).alpha.estimate == pytest.approx(expected)


def test_the_interval_of_a_plain_share_is_clopper_pearson():
    expected = proportion_confint(45, 50, method="beta")
    exact, observed = share(45, 50, ""), agreement([[2, 0]] * 45 + [[1, 1]] * 5).observed
    assert (exact.low, exact.high) == pytest.approx(expected)
    assert (observed.low, observed.high) == pytest.approx(expected, abs=0.01)


def test_perfect_agreement_on_a_rare_factor_is_not_certain():
    found = agreement([[2, 0]] * 2 + [[0, 2]] * 98)
    assert found.fleiss.estimate == found.positive.estimate == 1
    assert found.fleiss.low < 0.5 and found.positive.low < 0.5 and found.ac1.low > 0.9


def test_what_cannot_be_estimated_has_a_reason():
    alike = agreement([[0, 2]] * 7)
    assert (alike.fleiss.reason, alike.alpha.reason) == (ALL_ALIKE, ALL_ALIKE)
    assert alike.positive.reason == NO_YES and alike.ac1.estimate == 1
    assert cohen([1] * 7, [1] * 7, 2).reason == ALL_ALIKE
    assert agreement([[1, 0]]).ac1.reason == agreement(np.zeros((0, 2))).alpha.reason == TOO_FEW


def test_pairs_of_one_narrative_are_resampled_together():
    counts = np.repeat([[2, 0]] * 10 + [[1, 1]] * 10 + [[0, 2]] * 20, 9, axis=0)
    apart, together = (agreement(counts, n).ac1 for n in (None, np.arange(360) // 9))
    assert together.high - together.low > 2.5 * (apart.high - apart.low)


@given(st.lists(st.lists(st.integers(0, 4), min_size=3, max_size=3), min_size=1, max_size=12))
def test_every_result_is_an_ordered_interval_or_a_reason(counts):
    for found in vars(agreement(counts)).values():
        assert found.reason or -np.inf < found.low <= found.estimate <= found.high <= 1 + 1e-12
