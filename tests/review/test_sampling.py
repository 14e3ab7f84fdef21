import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare, spearmanr

from coding.errors import Refusal
from review.pace import Pace, choose_fillers
from review.sampling import allocate, line_up, narrative_numbers, set_by_hand, shuffled
from review.strata import flagged_strata, stratify, stratum_names

P = np.random.default_rng(0).beta(0.1, 0.8, (4, 5000)).round(2)
PACE = Pace(questions=4)
NAMES = list("abcd")


def pairs_of(taken):
    return set(zip(taken.position.tolist(), taken.question.tolist(), strict=True))


def test_an_edge_belongs_to_the_stratum_above_and_the_threshold_to_the_one_below():
    p = np.array([0, 0.05, 0.3, 0.5, 0.51, 0.7, 0.95, 1, np.nan])
    assert stratify(p, 0.5).tolist() == [0, 1, 2, 2, 3, 4, 5, 5, -1]
    assert stratum_names(0.5)[2:4] == ["[0.3, 0.5]", "(0.5, 0.7)"]


@pytest.mark.parametrize("threshold", [0, 0.02, 0.05, 0.5, 0.7, 0.95, 0.99, 1])
def test_each_stratum_is_all_flags_or_none(threshold):
    p = np.arange(101) / 100
    assert (flagged_strata(threshold)[stratify(p, threshold)] == (p > threshold)).all()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(1.7, 60), st.integers(0, 99), st.integers(1, 5), st.integers(2, 3))
def test_a_plan_fills_its_hours_and_never_exceeds_them(hours, seed, minimum, coders):
    lines, pace = line_up(P, seed=seed), Pace(4, minimum, coders)
    hours += 0.3
    counts = allocate(lines, hours, pace)
    taken = lines.take(counts)
    extra, _ = choose_fillers(
        taken.position, taken.question, questions=4, minimum=minimum, rng=np.random.default_rng(0)
    )
    seconds = coders * (20 * len(set(taken.position)) + 7 * (len(taken.position) + len(extra)))
    assert hours - 0.1 < seconds / 3600 <= hours
    assert (counts >= np.minimum(2, lines.sizes)).all()
    assert (stratify(P[taken.question, taken.position], 0.5) == taken.stratum).all()


def test_too_few_hours_are_refused_with_a_minimum_that_works():
    lines = line_up(P, seed=0)
    with pytest.raises(Refusal, match="too few") as refusal:
        allocate(lines, 0.1, PACE)
    assert allocate(lines, float(str(refusal.value).split()[-2]), PACE).min() == 2


@pytest.mark.parametrize("hours", [0, -1, float("nan"), float("inf")])
def test_hours_must_be_a_positive_number(hours):
    with pytest.raises(Refusal, match="above zero"):
        allocate(line_up(P, seed=0), hours, PACE)


def test_ample_hours_read_everything_but_missing_probabilities():
    p = np.array([[0.1, np.nan, 0.9, 0.0, 1.0], [np.nan] * 5])
    lines = line_up(p, seed=0)
    counts = allocate(lines, 1e9, PACE)
    assert sorted(lines.take(counts).position) == [0, 2, 3, 4]
    with pytest.raises(Refusal, match="already in the sample"):
        allocate(lines, 1, PACE, counts)
    with pytest.raises(Refusal, match="no probability"):
        line_up(p[1:], seed=0)


def test_every_pair_of_a_stratum_is_equally_likely():
    p = np.tile([0.01, 0.01, 0.99], 10)
    drawn = [line_up([p], seed=seed, depth=4).take(3).position for seed in range(600)]
    times = np.bincount(np.concatenate(drawn))
    assert chisquare(times, 600 * 3 / np.where(p > 0.5, 10, 20)).pvalue > 0.01


def test_a_top_up_keeps_the_sample_and_costs_only_its_own_hours():
    lines = line_up(P, seed=1)
    first = allocate(lines, 3, PACE)
    both = allocate(lines, 2, PACE, first)
    added = lines.take(both, first)
    assert 1.9 < PACE.hours(added.position) <= 2
    assert pairs_of(lines.take(both)) - pairs_of(lines.take(first)) == pairs_of(added)
    assert (both >= first).all()


def test_an_excluded_narrative_is_replaced_by_the_next_in_line():
    lines = line_up(P[:1], seed=1)
    line = lines.take([6, 0, 0, 0, 0, 0]).position.tolist()
    assert lines.without({line[1]}).take([5, 0, 0, 0, 0, 0]).position.tolist() == [
        line[0],
        *line[2:],
    ]


def test_a_seed_gives_the_same_numbers_for_ever_and_for_any_length():
    assert narrative_numbers(0, 2).tolist() == [1170696161373001787, 10618435903245351482]
    assert (narrative_numbers(7, 100)[:10] == narrative_numbers(7, 10)).all()


def test_counts_by_hand_are_cut_to_the_stratum_and_checked():
    lines = line_up(P, seed=0)
    counts = set_by_hand(lines, [30, 40, 20, 20, 40, 9999], NAMES)
    assert counts[0].tolist() == [30, 40, 20, 20, 40, lines.sizes[0, 5]]
    assert (set_by_hand(lines, [50, 0, 0, 0, 0, 0], NAMES, counts)[:, :2] == [50, 40]).all()
    for wanted, message in [([2] * 5, "Give 6"), ([2.5] * 6, "whole"), ([1] * 6, "of a needs")]:
        with pytest.raises(Refusal, match=message):
            set_by_hand(lines, wanted, NAMES)


def test_fillers_complete_a_short_list_evenly_and_repeat_no_question():
    narrative = np.r_[np.arange(3000), 0, 0, 0]
    question = np.r_[np.zeros(3000, int), 1, 2, 3]
    rng = np.random.default_rng(0)
    where, what = choose_fillers(narrative, question, questions=5, minimum=3, rng=rng)
    assert np.bincount(where).tolist() == [0] + [2] * 2999
    assert what.min() == 1
    assert chisquare(np.bincount(what)[1:]).pvalue > 0.01


def test_the_order_for_coders_says_nothing_of_the_numbers():
    order = shuffled(np.r_[:2000, :5], seed=3)
    assert sorted(order) == list(range(2000))
    assert abs(spearmanr(narrative_numbers(3, 2000)[order], np.arange(2000))[0]) < 0.07


def test_a_sample_too_large_to_audit_is_refused():
    lines = line_up(np.tile(P, 20), seed=0)
    with pytest.raises(Refusal, match="at most 100,000 pairs"):
        allocate(lines, 1e6, PACE)
    with pytest.raises(Refusal, match="at most 100,000 pairs"):
        set_by_hand(lines, [50_000] * 6, NAMES)
