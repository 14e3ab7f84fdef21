"""The model-based statistics, and planning."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

from audit.stats.added import added_counts
from audit.stats.direct import direct
from audit.stats.estimate import NO_LABELS
from audit.stats.hierarchy import Prior, posterior_log_odds
from audit.stats.landscape import Landscape
from audit.stats.planning import expected_widths, top_up_gains
from audit.stats.smoothed import NO_POPULATION, smoothed
from audit.stats.uncoded import CodedField
from review.pace import Pace
from review.sampling import guessed_rate, line_up
from review.strata import stratify
from tests.references import drawn

rng = np.random.default_rng(0)
P = rng.beta(0.15, 0.9, (3, 6000)).round(2)
YEAR, SEVERITY = rng.integers(3, size=6000), rng.integers(2, size=6000)
Y = (rng.random(P.shape) < (0.01 + 0.9 * P**1.3) * np.where(SEVERITY, 1, 0.6)).astype(int)
CODED = Y * (rng.random(P.shape) < [[0.8], [0.5], [0.1]]) * 1.0
NAMES = list("abc")


def sample(p=P, y=Y, counts=25, seed=0):
    reference, at = drawn(p, y, counts, seed)
    return replace(reference, questions=tuple("abc"[: len(p)])), at


def added(p=P, y=Y, coded=CODED, counts=25, names=NAMES, **options):
    reference, at = sample(p, y, counts)
    year, severity = YEAR[: p.shape[1]], SEVERITY[: p.shape[1]]
    groups = {"years": 3, "severities": 2, "threshold": 0.5}
    return added_counts(
        reference,
        coded=coded[at],
        year=year[at[1]],
        severity=severity[at[1]],
        fields={
            name: CodedField.of(p[q], coded[q], year, severity, **groups)
            for name, q in zip(names, map(NAMES.index, names), strict=True)
        },
        years=["2020", "2021", "2022"],
        severities=["injury", "fatal"],
        **options,
    )


def holds(estimate, value):
    return estimate.low <= value <= estimate.high


def test_the_posterior_agrees_with_numerical_integration():
    labels, positives = np.array([[60.0], [12.0]]), np.array([[0.0], [3.0]])
    spreads = np.array([0.3, 1.5])
    prior = Prior(np.array([-3.0]), np.eye(1), spreads[:, None, None] ** 2)
    draws = posterior_log_odds(prior, labels, positives, 40_000, np.random.default_rng(0))[:, 0]
    a, b = np.meshgrid(*[np.linspace(-12, 5, 400)] * 2)
    density = sum(
        norm.pdf((a + b) / 2, -3, np.sqrt(1 + s**2 / 2)) * norm.pdf(a - b, 0, s * np.sqrt(2))
        for s in spreads
    )
    density *= expit(-a) ** 60 * expit(b) ** 3 * expit(-b) ** 9
    for found, grid in zip(draws, (a, b), strict=True):
        mean = np.average(grid, weights=density)
        assert found.mean() == pytest.approx(mean, abs=0.03)
        assert found.var() == pytest.approx(np.average((grid - mean) ** 2, weights=density), 0.05)


@pytest.mark.parametrize("grid", [True, False])
def test_a_population_read_in_full_leaves_nothing_to_the_model(grid):
    p = P[:, :700] if grid else (P[:, :700] + np.linspace(0, 0.01, 700)).clip(0, 1)
    reference, _ = sample(p, Y[:, :700], 700)
    expected = asdict(direct(reference).overall)
    for name, found in asdict(smoothed(reference).overall).items():
        if name != "ece":
            assert found == pytest.approx(expected[name], abs=1e-9 if grid else 1e-4)


def test_smoothing_is_sharper_and_still_holds_the_truth():
    truth = direct(sample(counts=6000)[0]).questions
    errors, held = [], []
    for seed in range(12):
        reference, _ = sample(counts=8, seed=seed)
        plain, model = direct(reference).questions, smoothed(reference).questions
        errors += [[r[q].f1.estimate - truth[q].f1.estimate for r in (plain, model)] for q in NAMES]
        held += [holds(model[q].recall, truth[q].recall.estimate) for q in NAMES]
    plain_error, model_error = np.square(errors).mean(axis=0)
    assert model_error < 0.7 * plain_error
    assert np.mean(held) >= 0.9


def test_another_run_is_smoothed_within_the_strata_that_were_drawn():
    other = (0.5 * Y + 0.6 * np.random.default_rng(1).random(P.shape) ** 6).clip(0, 1).round(2)
    reference, at = sample()
    population = [Landscape.of(q, 0.5, stratify(p, 0.5)) for p, q in zip(P, other, strict=True)]
    found = smoothed(reference.with_run(other[at], population)).overall
    assert holds(found.precision, Y[other > 0.5].mean())
    assert holds(found.prevalence, Y.mean())
    assert found.precision.high - found.precision.low < 0.3
    assert smoothed(reference.with_run(other[at])).overall.f1.reason == NO_POPULATION


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.sampled_from([0, 0.01, 0.5, 0.777, 1]), min_size=1, max_size=3),
    st.lists(st.sampled_from([1, 0, -1]), min_size=1, max_size=3),
    st.lists(st.sampled_from([1, 0, np.nan]), min_size=1, max_size=2),
    st.sampled_from([1, 3, 200]),
)
def test_degenerate_samples_give_ordered_numbers_or_a_reason(values, labels, field, counts):
    p, y, coded = (np.resize(np.array(x, float), (3, 200)) for x in (values, labels, field))
    reference, _ = sample(p, y, counts)

    def check(found):
        if "estimate" in found and found["estimate"] is None:
            assert found["reason"]
        elif "estimate" in found:
            assert found["low"] <= found["estimate"] <= found["high"]
        return found

    results = [smoothed(reference), added(p, y, coded, counts), *top_up_gains(reference, Pace(3))]
    for result in results:
        assert json.loads(json.dumps(asdict(result), allow_nan=False), object_hook=check)


def test_one_label_gives_a_wide_interval():
    found = smoothed(sample(np.full((1, 1000), 0.8), np.ones((1, 1000)), 1)[0]).overall.precision
    assert found.high - found.low > 0.5


def test_added_counts_hold_the_truth_and_add_up():
    truth = Y * (CODED == 0)
    found = added(counts=60, names=["c", "a"], paper_maps=dict.fromkeys("ac", lambda p: p))
    assert holds(found.total.added, truth[[0, 2]].sum())
    assert holds(found.factors["c"].by_severity["fatal"].added, truth[2, SEVERITY == 1].sum())
    assert found.factors["a"].paper == pytest.approx(P[0, CODED[0] == 0].sum())
    assert found.factors["a"].by_year["2021"].coded == CODED[0, YEAR == 1].sum()
    assert [found.factors[name].rank_before for name in "ac"] == [1, 2]
    total = found.total
    for parts in (found.factors, total.by_year, total.by_severity):
        assert sum(x.added.estimate for x in parts.values()) == pytest.approx(total.added.estimate)


def test_added_counts_are_exact_when_all_is_read_and_scale_to_the_corpus():
    p, y, coded = P[:, :500], Y[:, :500], CODED[:, :500].copy()
    coded[0, :20] = np.nan
    truth = y * (coded == 0)
    found = added(p, y, coded, 500)
    year = found.factors["a"].by_year["2020"].added
    assert (year.low, year.high) == (truth[0, YEAR[:500] == 0].sum(),) * 2
    assert found.total.unknown == 20
    after = np.nansum(coded, axis=1) + truth.sum(axis=1)
    assert found.factors[NAMES[after.argmax()]].rank_after.high == 1
    corpus = added(p, y, coded, 500, scale=10).total.added
    assert corpus.estimate == pytest.approx(10 * truth.sum(), rel=0.01)
    assert corpus.high - corpus.low == pytest.approx(3.92 * np.sqrt(90 * truth.sum()), rel=0.15)


def test_a_factor_without_labels_has_no_count_and_stays_out_of_the_total():
    found = added(y=np.where(np.arange(3)[:, None] == 1, -1, Y))
    assert found.factors["b"].added.estimate is None
    assert found.total.coded == CODED[[0, 2]].sum()
    assert "b" in found.total.added.reason.split()[-1]


def test_planned_widths_are_those_that_an_audit_then_has():
    y = (np.random.default_rng(3).random(P.shape) < guessed_rate(P)).astype(int)
    lines = line_up(P, seed=0)
    small, large = (expected_widths(lines, np.full((3, 6), n), NAMES).overall for n in (20, 80))
    audits = [direct(sample(y=y, counts=20, seed=seed)[0]).overall.f1 for seed in range(8)]
    assert small.f1 == pytest.approx(np.median([f1.high - f1.low for f1 in audits]), rel=0.2)
    assert large.f1 < 0.6 * small.f1
    unflagged = line_up(P[:1] / 2, seed=0)
    assert expected_widths(unflagged, unflagged.sizes.clip(0, 9), "a").overall.precision is None


def test_a_top_up_goes_first_to_the_question_with_the_fewest_labels():
    reference, _ = sample(counts=np.array([[80], [5], [6000]]))
    gains = top_up_gains(reference, Pace(3), hours=2)
    assert [gain.question for gain in gains] == ["b", "a"]
    assert sum(gains[0].add) == 2 * 3600 // 82
    assert gains[0].expected_width < 0.7 * gains[0].width


def test_a_sample_that_nobody_has_reached_gives_reasons():
    assert smoothed(sample(counts=0)[0]).overall.f1.reason == NO_LABELS
    assert added(counts=0).total.added.estimate is None
    assert added(names=[]).factors == {}
    assert top_up_gains(sample(counts=0)[0], Pace(3)) == []


def test_a_calibrated_model_is_not_called_miscalibrated():
    p = np.random.default_rng(6).beta(0.15, 0.9, (1, 200_000)).round(2)
    y = np.random.default_rng(7).random(p.shape) < p
    truth = np.abs(np.bincount(np.rint(100 * p[0]).astype(int), (p - y)[0])).sum() / p.size
    references = [sample(p, y, 300, seed)[0] for seed in range(10)]
    for method in (direct, smoothed):
        assert sum(holds(method(r).overall.ece, truth) for r in references) >= 9


@pytest.mark.parametrize("floor", [0, 0.01])
def test_extreme_continuous_scores_neither_invent_misses_nor_hide_them(floor):
    p = np.random.default_rng(8).beta(0.05, 1, (3, 100_000))
    y = np.random.default_rng(9).random(p.shape) < np.maximum(p, floor)
    found = smoothed(sample(p, y, np.array([4000, 600, 300, 300, 300, 100]))[0]).overall.prevalence
    assert found.estimate == pytest.approx(y.mean(), rel=0.04)
    assert holds(found, y.mean())


def test_a_field_that_misses_nothing_may_add_nothing():
    complete = added(coded=np.r_[Y[:1], CODED[1:]].astype(float))
    field = complete.factors["a"]
    assert field.added.low == field.by_year["2021"].added.low == 0 < field.added.high
    assert complete.factors["c"].added.low > 0 < complete.total.added.low
