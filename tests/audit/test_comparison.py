import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar

from audit.stats.coded import against_coders, against_field
from audit.stats.comparison import PAIRED, compare
from audit.stats.landscape import Landscape
from audit.stats.table import from_table
from review.strata import stratify
from tests.references import drawn, population

P, Y = population()
rng = np.random.default_rng(1)
BETTER = np.where(rng.random(P.shape) < 0.4, 0.05 + 0.9 * Y, P)
CODED = np.where(rng.random(P.shape) < 0.1, np.nan, rng.random(P.shape) < 0.01 + 0.5 * Y)
REFERENCE, AT = drawn(P, Y)


def landscapes(other):
    return [Landscape.of(b, 0.5, stratify(a, 0.5)) for a, b in zip(P, other, strict=True)]


def test_differences_are_scikit_learns_under_the_drawn_runs_weights():
    r, other = REFERENCE, BETTER[AT]
    _, overall = compare(r, r.with_run(other))
    scores = {"f1": metrics.f1_score, "kappa": metrics.cohen_kappa_score}
    for name, score in (scores | {"recall": metrics.recall_score}).items():
        a, b = (score(r.label, p > 0.5, sample_weight=r.weight) for p in (r.p, other))
        assert overall.difference[name].estimate == pytest.approx(b - a, abs=1e-9)


def test_pairing_shows_a_gain_that_overlapping_intervals_hide():
    second = REFERENCE.with_run(BETTER[AT], landscapes(BETTER))
    _, overall = compare(REFERENCE, second)
    gain = overall.difference["f1"]
    true = np.diff([metrics.f1_score(Y.ravel(), p.ravel() > 0.5) for p in (P, BETTER)])[0]
    assert overall.second.f1.low < overall.first.f1.high
    assert 0 < gain.low < true < gain.high
    back = compare(second, REFERENCE)[1].difference["f1"]
    assert (-back.high, -back.low) == pytest.approx((gain.low, gain.high), abs=1e-3)


def test_a_run_does_not_differ_from_itself():
    _, overall = compare(REFERENCE, REFERENCE.with_run(P[AT], landscapes(P)))
    for name in PAIRED:
        found = overall.difference[name]
        assert (found.low, found.estimate, found.high) == pytest.approx((0, 0, 0), abs=1e-12)
    assert overall.mcnemar.exact_p_value == 1
    assert "differ on no labelled pair" in overall.mcnemar.weighted.reason


def test_agreeing_on_the_sample_does_not_prove_agreement_outside_it():
    _, overall = compare(REFERENCE, REFERENCE.with_run(P[AT]))
    assert overall.difference["f1"].low < -0.02 < 0.02 < overall.difference["f1"].high


def test_a_stratum_with_no_label_widens_the_difference():
    keep = (REFERENCE.question > 0) | (REFERENCE.stratum > 0)
    part = REFERENCE.subset(keep)
    (lacking, whole, _), _ = compare(part, part.with_run(BETTER[AT][keep]))
    assert lacking.difference["recall"].low < -0.5 < whole.difference["recall"].low


def test_mcnemars_tests_are_those_of_statsmodels_under_equal_weights():
    first = from_table(p=P[0, :300], label=Y[0, :300])
    other = BETTER[0, :300].copy()
    other[:8] = 1 - Y[0, :8]
    table = metrics.confusion_matrix(first.flag == first.label, (other > 0.5) == first.label)
    found = compare(first, first.with_run(other))[1].mcnemar
    assert (found.only_first_right, found.only_second_right) == (table[1, 0], table[0, 1])
    assert found.exact_p_value == pytest.approx(mcnemar(table).pvalue)
    plain = mcnemar(table, exact=False, correction=False)
    assert (found.weighted.z**2, found.weighted.p_value) == pytest.approx(
        (plain.statistic, plain.pvalue)
    )


def test_the_run_against_a_coded_field_leaves_out_empty_fields():
    found, known = against_field(P[0], CODED[0], 0.5), ~np.isnan(CODED[0])
    p, coded = P[0, known], CODED[0, known]
    table = metrics.confusion_matrix(coded, p > 0.5).ravel().tolist()
    assert [found.neither, found.narrative_only, found.field_only, found.both] == table
    gaps = sum(abs((p - coded)[p == value].sum()) for value in set(p))
    expected = (
        metrics.cohen_kappa_score(coded, p > 0.5),
        metrics.brier_score_loss(coded, p),
        gaps / len(p),
    )
    assert [found.measures[key].estimate for key in ("kappa", "brier", "ece")] == pytest.approx(
        expected
    )
    assert "No narrative has both" in against_field(P[0], P[0] * np.nan, 0.5).measures["ece"].reason


def test_coders_confirm_a_weighted_share_of_the_narrative_only_flags():
    r, coded = REFERENCE, np.where(REFERENCE.question < 2, CODED[AT], np.nan)
    each, overall = against_coders(r, coded)
    confirmed = metrics.precision_score(r.label, r.flag & (coded == 0), sample_weight=r.weight)
    assert overall.confirmed.estimate == pytest.approx(confirmed)
    assert overall.recall.low < 0.51 < overall.recall.high
    assert "No labelled pair is a flag with" in each[2].confirmed.reason
