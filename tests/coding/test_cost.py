"""The cost figures that Rafe and Das publish."""

import numpy as np
import pytest

from audit.stats.shares import share_bounds
from coding.scoring import cost

AUTHORS = cost.TokenModel(171, 121.5, 0.236)


def test_the_papers_bills():
    assert round(cost.per_thousand(30.22, 195_857), 3) == 0.154
    assert round(cost.projected(30.22, 195_857, 5_018_080)) == 774
    screen, full = cost.per_thousand(25.23, 499_500), cost.per_thousand(30.22, 195_857)
    assert round(cost.break_even(screen, full), 2) == 0.67


def test_the_papers_token_model():
    characters = 89 / AUTHORS.per_character
    screen, full = AUTHORS.tokens(10, characters), AUTHORS.tokens(27, characters)
    assert round(cost.break_even(screen, full), 2) == 0.58


def test_the_papers_confirmed_keyword_hits():
    bounds = share_bounds(*np.array([1325.0, 1328.0, 1328.0]))
    assert np.round(100 * np.array(bounds), 2).tolist() == [99.77, 99.34, 99.95]


def test_a_pilot_recovers_the_token_model():
    questions, characters = [10, 27] * 20, np.random.default_rng(0).integers(50, 2000, 40)
    tokens = np.round(AUTHORS.tokens(np.array(questions), characters))
    fitted = cost.fit_tokens(questions, characters, tokens)
    assert vars(fitted) == pytest.approx(vars(AUTHORS), rel=0.01)


def test_a_pilot_of_one_size_still_predicts_that_size():
    fitted = cost.fit_tokens([27] * 3, [100, 500, 900], [1025, 1125, 1225])
    assert fitted.tokens(27, 2000) == pytest.approx(1500)


def test_time_is_bound_by_the_rate_or_by_the_calls_in_flight():
    assert cost.duration(1000, rate=100, concurrency=32, latency=0.2) == 10
    assert cost.duration(1000, rate=100, concurrency=4, latency=0.2) == 50
