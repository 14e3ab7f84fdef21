import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from audit.stats.direct import design_effect, direct, sensitivity
from audit.stats.estimate import NO_LABELS, Estimate
from audit.stats.groups import calibration_groups
from audit.stats.landscape import Landscape
from audit.stats.reference import Reference
from audit.stats.table import from_table
from coding.errors import Refusal
from review.strata import stratify
from tests.references import drawn

rng = np.random.default_rng(0)
P = rng.beta(0.15, 0.9, (3, 6000)).round(2)
Y = (rng.random(P.shape) < 0.01 + 0.9 * P**1.3).astype(int)
OTHER = (0.5 * Y + 0.6 * rng.random(P.shape) ** 6).clip(0, 1).round(2)


def sample(p=P, y=Y, counts=25, seed=0):
    reference, at = drawn(p, y, counts, seed)
    return replace(reference, questions=tuple("abc"[: len(p)])), at


def by_scikit_learn(p, y, weight=None):
    flag = p > 0.5
    weight = np.ones(len(p)) if weight is None else weight
    gaps = [np.sum((weight * (p - y))[p == value]) for value in set(p)]
    return {
        "precision": metrics.precision_score(y, flag, sample_weight=weight),
        "recall": metrics.recall_score(y, flag, sample_weight=weight),
        "f1": metrics.f1_score(y, flag, sample_weight=weight),
        "prevalence": np.average(y, weights=weight),
        "accuracy": metrics.accuracy_score(y, flag, sample_weight=weight),
        "kappa": metrics.cohen_kappa_score(y, flag, sample_weight=weight),
        "brier": metrics.brier_score_loss(y, p, sample_weight=weight),
        "ece": np.abs(gaps).sum() / weight.sum(),
    }


def interval(estimate):
    return estimate.estimate, estimate.low, estimate.high


@pytest.mark.parametrize("other_run", [False, True])
def test_estimates_agree_with_scikit_learn_and_weights_sum_to_the_population(other_run):
    reference, at = sample()
    lost = (np.arange(len(reference.p)) % 7 == 0) | (reference.cell == 4)
    reference = replace(reference, label=np.where(lost, -1, reference.label))
    reference = reference.with_run(OTHER[at]) if other_run else reference
    results = direct(reference)
    assert np.bincount(reference.question, reference.weight) == pytest.approx([6000] * 3)
    assert reference.replicates.sum(axis=0) == pytest.approx(18000)
    for block, own in [(results.overall, ~lost), (results.questions["a"], ~lost & (at[0] == 0))]:
        expected = by_scikit_learn(reference.p[own], reference.label[own], reference.weight[own])
        found = {name: value["estimate"] for name, value in asdict(block).items()}
        assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("hits", [0, 3, 19, 20])
def test_one_stratum_gives_the_clopper_pearson_interval(hits):
    label = np.r_[np.arange(20) < hits, np.zeros(30)]
    reference = from_table(p=np.r_[[0.9] * 20, [0.1] * 30], label=label)
    precision = direct(replace(reference, repeats=20_000)).overall.precision
    expected = binomtest(hits, 20).proportion_ci()
    assert interval(precision) == pytest.approx((hits / 20, *expected), abs=0.007)


def test_no_miss_among_few_labels_does_not_prove_full_recall():
    p = np.r_[[0.01] * 145_000, [0.99] * 1000][None]
    recall = direct(sample(p, (p > 0.5).astype(int), 75)[0]).overall.recall
    most_missed = 145_000 * binomtest(0, 75).proportion_ci().high
    assert interval(recall) == pytest.approx((1, 1000 / (1000 + most_missed), 1), abs=0.015)


def test_a_population_read_in_full_has_no_sampling_error():
    p, y = P[:, :300], Y[:, :300]
    found = direct(sample(p, y, 300)[0]).overall
    for name, value in by_scikit_learn(p.ravel(), y.ravel()).items():
        assert interval(getattr(found, name)) == pytest.approx([value] * 3)


def test_one_unread_pair_could_be_an_error():
    p, y = np.full((1, 20), 0.99), np.r_[-1, [1] * 19][None]
    assert direct(sample(p, y)[0]).overall.precision.low <= 19 / 20


@pytest.mark.parametrize("view", ["own run", "other run", "other run, population", "table"])
def test_intervals_hold_the_truth(view):
    p = OTHER if view.startswith("other") else P
    truth = by_scikit_learn(p[0], Y[0])
    held = []
    for seed in range(40):
        reference, at = sample(P[:1], Y[:1], seed=seed)
        if view == "table":
            reference = from_table(
                p=reference.p, label=Y[at], weight=reference.weight, stratum=reference.stratum
            )
        elif view != "own run":
            known = [Landscape.of(p[0], 0.5, stratify(P[0], 0.5))]
            reference = reference.with_run(p[at], known if "population" in view else None)
        found = asdict(direct(replace(reference, repeats=300)).overall)
        held.append([found[name]["low"] <= x <= found[name]["high"] for name, x in truth.items()])
    assert np.mean(held, axis=0).min() >= 0.9


def test_a_stratum_without_labels_borrows_a_rate_and_spans_everything():
    p = np.r_[[0.01] * 10, [0.6] * 10, [0.99] * 10][None]
    y = np.r_[[0] * 10, [-1] * 10, [1] * 8, 0, 0][None]
    assert interval(direct(sample(p, y)[0]).overall.precision) == pytest.approx((0.8, 0.4, 0.9))
    y[0, 20:] = -1
    unread = direct(sample(p, y)[0]).overall
    assert interval(unread.precision) == (None, None, None)
    assert unread.precision.reason == "No labelled pair is a flag."
    assert interval(unread.prevalence)[2] == pytest.approx(2 / 3)


def test_no_positive_is_a_result_and_no_denominator_is_a_reason():
    found = direct(sample(P, 0 * Y)[0]).overall
    assert found.precision.estimate == found.precision.low == 0 < found.precision.high < 0.2
    assert interval(found.recall) == (None, None, None)
    assert "no positive" in found.recall.reason
    unflagged = direct(sample(P / 2, Y)[0]).overall
    assert unflagged.precision.estimate is None
    assert interval(unflagged.recall) == (0, 0, 0)


def test_a_question_without_labels_is_left_out_of_the_overall_figures_by_name():
    results = direct(sample(P[:2], np.stack([Y[0], 0 * Y[0] - 1]))[0])
    assert results.questions["b"].prevalence.estimate is None
    assert interval(results.overall.f1) == pytest.approx(interval(results.questions["a"].f1))
    assert results.overall.f1.reason.endswith(": b.")


PAIRS = st.tuples(
    st.integers(0, 1),
    st.sampled_from([0, 0.01, 0.3, 0.5, 0.777, 1]),
    st.sampled_from([1, 0, None]),
    st.integers(1, 50),
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(PAIRS, min_size=1, max_size=8), st.booleans())
def test_any_small_sample_gives_ordered_numbers_or_a_reason(rows, bare):
    question, p, label, weight = zip(*rows, strict=True)
    reference = (
        from_table(p=p, label=label, weight=weight, stratum=np.array(weight) % 2, question=question)
        if bare
        else Reference.from_sample(
            questions="ab",
            question=question,
            narrative=weight,
            p=p,
            label=label,
            sizes=np.full((2, 6), 9),
        )
    )
    results = json.loads(
        json.dumps(asdict(direct(replace(reference, repeats=50))), allow_nan=False)
    )
    for block in [results["overall"], *results["questions"].values()]:
        for found in block.values():
            if found["estimate"] is None:
                assert found["reason"]
            else:
                assert -1 <= found["low"] <= found["estimate"] <= found["high"] <= 1
                assert found["high"] - found["low"] > 0.01


def test_weight_two_is_a_duplicated_row_of_the_same_cluster():
    p, y, weight = P[0, :200], Y[0, :200], np.arange(200) % 2 + 1
    rows = np.repeat(np.arange(200), weight)
    weighted = from_table(p=p, label=y, weight=weight * 1e-3)
    repeated = from_table(p=p[rows], label=y[rows], cluster=rows)
    assert direct(weighted).overall.f1.estimate == pytest.approx(
        direct(repeated).overall.f1.estimate
    )
    assert weighted.replicates[1] * 1e3 == pytest.approx(2 * repeated.replicates[1])


def test_continuous_scores_are_binned_so_a_calibrated_model_looks_calibrated():
    p = np.random.default_rng(1).random(5000)
    reference = from_table(p=p, label=np.random.default_rng(2).random(5000) < p)
    assert not calibration_groups(reference).exact
    assert calibration_groups(sample()[0]).exact
    error = direct(reference).overall.ece
    assert error.low == 0 < error.estimate < 0.03
    wrong = direct(replace(reference, p=p / 2)).overall.ece
    assert 0.2 < wrong.low < 0.25 < wrong.high < 0.3


def test_kish_effective_size():
    design = design_effect(from_table(p=[0.1] * 4, label=[0, 1, 0, 0], weight=[1, 1, 1, 3]))
    assert (design.effective_size, design.design_effect) == pytest.approx((3, 4 / 3))


def test_unlabelled_pairs_count_as_errors_and_as_correct():
    found = sensitivity(sample(np.full((1, 4), 0.9), np.array([[1, 1, 0, -1]]))[0])
    assert found.unlabelled == 1
    assert found.as_errors.overall.precision.estimate == 0.5
    assert found.as_correct.overall.precision.estimate == 0.75


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"p": [0.1, 1.2]}, "row 2: the probability"),
        ({"label": [2, 0]}, "row 1: the label"),
        ({"weight": [1, 0]}, "row 2: the weight"),
        ({"stratum_size": [5, 6]}, "differs"),
        ({"stratum_size": [1, 1]}, "below"),
    ],
)
def test_a_bad_table_is_refused_with_its_row(columns, message):
    with pytest.raises(Refusal, match=message):
        from_table(**{"p": [0.1, 0.9], "label": [0, 1]} | columns)


@pytest.mark.parametrize("per_stratum", [1, 2, 4])
def test_many_tiny_strata_do_not_shrink_the_interval(per_stratum):
    label = np.random.default_rng(5).random(1200) < 0.5
    reference = from_table(p=[0.9] * 1200, label=label, stratum=np.arange(1200) // per_stratum)
    precision = direct(replace(reference, repeats=3000)).overall.precision
    assert precision.high - precision.low == pytest.approx(3.92 * np.sqrt(0.25 / 1200), rel=0.12)


def test_rows_of_one_cluster_count_as_one_label():
    once = from_table(p=[0.9] * 5, label=[1] * 5)
    often = from_table(p=[0.9] * 500, label=[1] * 500, cluster=np.arange(500) % 5)
    assert direct(often).overall.precision.low == pytest.approx(direct(once).overall.precision.low)


def test_a_sample_that_nobody_has_reached_gives_reasons():
    reference = sample()[0]
    nothing = reference.subset(np.zeros(len(reference.p), bool))
    assert direct(nothing).overall.f1 == Estimate(reason=NO_LABELS)
    assert design_effect(nothing).effective_size is None


def test_false_flags_of_another_run_that_the_sample_missed_stay_within_the_interval():
    p = np.tile(np.r_[[0.01] * 20_000, [0.99] * 300], (3, 1))
    other = np.where(np.arange(20_300) % 100 == 0, 0.99, p)
    reference, at = sample(p, (p > 0.5).astype(int), 30)
    population = [Landscape.of(row, 0.5, stratify(p[0], 0.5)) for row in other]
    unseen = reference.with_run(other[at], population).subset((other == p)[at])
    precision = direct(unseen).overall.precision
    assert 0.3 < precision.low < 300 / 500 < precision.estimate
