import itertools

import numpy as np
import pytest
from scipy.stats import binom

from review.pace import Pace
from review.routing import certify as certify_module
from review.routing.certify import RISKS, Certificate, Design, certify
from review.routing.flags import Flags, rank_flags
from review.routing.forecast import forecast
from review.routing.ordering import by_errors_per_hour
from review.routing.stages import draw_stages
from review.routing.workload import workloads


def flags_of(count, target=0.9):
    return Flags.unlabelled(np.arange(count), np.linspace(0.99, 0.51, count), target)


def stream(question, stage):
    return np.random.default_rng([question, stage])


def test_the_stages_spend_five_percent_in_all():
    assert sum(RISKS) == pytest.approx(0.05)


def test_certifying_equals_testing_flag_by_flag():
    rng = np.random.default_rng(0)
    cuts = set()
    for _ in range(40):
        right = rng.random(300) > np.linspace(0, rng.uniform(0, 0.7), 300)
        design = Design(1, rng.uniform(0.2, 0.6), int(rng.integers(40, 301)))
        checked = rng.random(300) < design.rate
        wrong, unread = np.cumsum(checked & ~right), np.cumsum(~checked)
        too_many = wrong + np.floor((1 - 0.75) * unread) + 1
        passes = (binom.cdf(wrong, too_many, design.rate) <= RISKS[1])[design.start - 1 :]
        passed = np.cumprod(passes).sum()
        cut = design.start - 1 + passed if passed else 0
        found = certify(checked, right, design, 0.75)
        assert (found.cut, found.accepted) == (cut, (~checked[:cut]).sum())
        assert not cut or found.bound >= 0.75
        cuts.add(min(cut, 1) + (cut == 300))
    assert cuts == {0, 1, 2}


def test_the_exact_chance_of_a_false_bound_stays_within_the_risk(monkeypatch):
    # Every check sample of nine flags is enumerated. The risk is large so that some pass.
    monkeypatch.setattr(certify_module, "RISKS", (0.3,))
    samples = np.array(list(itertools.product([False, True], repeat=9)))
    chances = 0.45 ** samples.sum(axis=1) * 0.55 ** (~samples).sum(axis=1)
    false = []
    for truth in ["111110000", "101010101", "110100100", "000011111", "110110010"]:
        right = np.array(list(truth)) == "1"
        found = [certify(checked, right, Design(0, 0.45, 6), 0.5) for checked in samples]
        errors = [
            (~right & ~checked)[: c.cut].sum() for checked, c in zip(samples, found, strict=True)
        ]
        false.append(chances @ np.greater(errors, [c.most_errors for c in found]))
    assert 0.1 < max(false) <= 0.3


def test_flags_that_just_miss_the_target_are_rarely_accepted():
    rng = np.random.default_rng(1)
    right = np.arange(3000) % 19 % 10 != 0  # 89.5% all the way down
    missed = 0
    for _ in range(1000):
        checked = rng.random(3000) < 0.15
        accepted = certify(checked, right, Design(1, 0.15, 600), 0.9).accepted
        missed += right[~checked][:accepted].sum() < 0.9 * accepted
    assert 0 < missed <= 50


def test_checks_that_are_all_wrong_or_absent_from_few_flags_certify_nothing():
    checked = np.arange(1000) % 4 == 0
    assert certify(checked, ~checked, Design(0, 0.25, 1000), 0.9) == Certificate()
    assert certify(checked[1:4], checked[1:4], Design(0, 0.25, 3), 0.9).bound is None


def test_flags_are_ranked_by_probability_and_the_threshold_itself_is_no_flag():
    p = np.array([0.5, 0.7, np.nan, 0.95, 0.2, 0.51])
    assert rank_flags(p, 0.5, np.random.default_rng(0)).tolist() == [3, 1, 5]


@pytest.mark.parametrize("flags", [flags_of(0), flags_of(1), flags_of(30), flags_of(5000, 1.0)])
def test_no_checks_are_drawn_where_nothing_could_be_certified(flags):
    assert list(draw_stages([flags], stream)) == []
    [load] = workloads([flags], [[flags.target]], Pace(1), np.zeros(0, int))
    assert load.pairs == len(flags.p)


def test_limited_checks_go_to_the_question_with_most_flags():
    stages = list(draw_stages([flags_of(2000), flags_of(20000)], stream, most_checks=100))
    assert [stage.question for stage in stages] == [1]
    assert stages[0].checked.sum() <= 100


def test_the_forecast_learns_from_labels():
    good, bad = flags_of(1000), flags_of(1000)
    good.label[::5], bad.label[::5] = 1, 0
    good_rates, bad_rates = (guess.error_rates() for guess in forecast([good, bad]))
    assert good_rates.mean() < 0.03 < 0.85 < bad_rates.mean()
    assert good_rates[0] < good_rates[-1]


def test_a_higher_target_takes_more_hours():
    loads = workloads([flags_of(5000)], [[0.7], [0.85], [0.95], [1]], Pace(4), np.zeros(0, int))
    assert [load.hours for load in loads] == sorted({load.hours for load in loads})
    assert loads[-1].hours == pytest.approx(5000 * 2 * (20 + 3 * 7) / 3600)


def test_two_doubtful_pairs_of_one_narrative_come_before_a_worse_single_one():
    position, error = np.array([7, 3, 7, 5]), np.array([0.3, 0.5, 0.3, 0.1])
    assert by_errors_per_hour(position, error, Pace(4)).tolist() == [0, 2, 1, 3]
    assert by_errors_per_hour(position, error, Pace(4), 170 / 3600).tolist() == [0, 2, 1]
    assert by_errors_per_hour(position, error, Pace(4), 0.001).tolist() == []
