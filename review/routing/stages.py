"""Decide which questions get another stage of checks, and draw them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from review.pace import Ints
from review.routing.certify import RISKS, Design, most_errors
from review.routing.flags import Flags, Floats, Mask
from review.routing.forecast import Forecast, forecast

FIRST_ERRORS = 7  # wrong checks that the first stage would meet if the target were just missed
FIRST_RATE = 0.2  # the most that the first stage checks
LAST_RATE = 0.75
RATES = 14  # tried for a later stage
LEAST_GAIN = (0, 10, 100)  # flags that each stage must be expected to save


@dataclass(frozen=True, eq=False)
class Checks:
    question: int
    design: Design
    among: Ints  # indices of the flags that were unread
    checked: Mask  # of those


def draw_stages(
    questions: Sequence[Flags],
    random: Callable[[int, int], np.random.Generator],
    rounds: int = 0,
    most_checks: float = np.inf,
) -> Iterator[Checks]:
    """The next stage of each question that gains by one, while the checks last.

    Questions with the most flags still to settle come first. `random(question, stage)` must be
    independent of every earlier draw. A question that sat out one of the earlier `rounds` forfeits
    that stage, so that coders never see more rounds than there are stages.
    """
    forecasts = forecast(questions)
    unsettled = [int(flags.unread.sum()) - flags.accepted for flags in questions]
    for q in sorted(np.flatnonzero(unsettled).tolist(), key=lambda q: -unsettled[q]):
        # The margin leaves room for a draw that comes out large.
        room = np.sqrt(max(most_checks, 1)) - 1
        if design := next_design(questions[q], forecasts[q], rounds, room**2):
            among = np.flatnonzero(questions[q].unread)
            checked = random(q, design.stage).random(len(among)) < design.rate
            if checked.sum() <= most_checks:
                most_checks -= checked.sum()
                yield Checks(q, design, among, checked)


def next_design(flags: Flags, guess: Forecast, rounds: int, most_checks: float) -> Design | None:
    """The stage that should leave the most flags unread, if one is worth its checks.

    A stage gives up the certificate before it and is tested on its own checks alone. That is what
    lets earlier labels choose its rate and its start.
    """
    count, stage = int(guess.ends[-1]), max(flags.next_stage, rounds)
    if stage == 0 and 0 < (rate := first_rate(count, flags.target)) * count < most_checks:
        return Design(0, rate, count)
    stage = max(stage, 1)
    if stage >= len(RISKS):
        return None
    design, chances = best_design(guess, flags.target, stage, most_checks)
    return design if chances @ guess.sizes >= flags.accepted + LEAST_GAIN[stage] else None


def first_rate(flags: int, target: float) -> float:
    """A rate that certifies all of an easy question. 0 if there are too few flags for that."""
    allowed = (1 - target) * flags
    rate = min(FIRST_ERRORS / allowed, FIRST_RATE) if allowed else 0
    return rate if rate and most_errors(0, rate, RISKS[0]) <= allowed * (1 - rate) else 0


def best_design(
    guess: Forecast, target: float, stage: int, most_checks: float = np.inf
) -> tuple[Design | None, Floats]:
    """Also, for each band, a flag's chance of staying unread under that design."""
    risk, count = RISKS[stage], guess.ends[-1]
    least, most = -np.log(risk), min(LAST_RATE, most_checks / count)
    if least >= most * (1 - target) * count:
        return None, np.zeros(len(guess.ends))
    rates = np.geomspace(least / (1 - target) / count, most, RATES)
    rate = rates[:, None, None]
    errors = np.cumsum((guess.lost + (1 - guess.lost) * guess.rates) * guess.sizes, axis=1)
    # Square roots make both the wrong checks and the number allowed nearly normal.
    margin = np.sqrt(rate * (1 - target) * guess.ends) - np.sqrt(rate * errors + 0.25)
    passes = ndtr(2 * margin / np.sqrt(1 - rate) + ndtri(risk))  # (rates, scenarios, bands)
    # Start where passing is likeliest, and among near ties as low as possible.
    starts = (passes.mean(axis=1) * guess.ends**0.05).argmax(axis=1)[:, None, None]
    passes = np.where(
        np.arange(len(guess.ends)) < starts, np.take_along_axis(passes, starts, axis=2), passes
    )
    chances = (1 - rates[:, None]) * np.minimum.accumulate(passes, axis=2).mean(axis=1)
    best = (chances @ guess.sizes).argmax()
    return Design(stage, float(rates[best]), int(guess.ends[starts.flat[best]])), chances[best]
