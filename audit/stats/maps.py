"""Recalibration maps: how one is fitted, stored and applied."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
lazy from scipy.optimize import isotonic_regression

from audit.stats.estimate import Floats
from audit.stats.landscape import log_odds
from audit.stats.logistic import fit_lines
from audit.stats.tally import Tally

METHODS = ("none", "platt", "temperature", "isotonic")


@dataclass(frozen=True)
class Map:
    """Turns a run's probability into a recalibrated one. A missing one (NaN) stays missing.

    >>> Map("isotonic", p=(0.2, 0.6), rate=(0.0, 1.0))(np.array([0.1, 0.4, 0.9])).round(2)
    array([0. , 0.5, 1. ])
    """

    method: str = "none"
    intercept: float = 0.0
    slope: float = 1.0
    p: tuple[float, ...] = ()  # isotonic: the corners, joined by lines and constant outside
    rate: tuple[float, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Map:
        """The inverse of `dataclasses.asdict`."""
        corners = tuple(stored["p"]), tuple(stored["rate"])
        return cls(stored["method"], stored["intercept"], stored["slope"], *corners)

    def __call__(self, p: Floats) -> Floats:
        if self.method == "none":
            return p
        if self.method == "isotonic":
            return np.where(np.isnan(p), np.nan, np.interp(p, self.p, self.rate))
        return expit(self.intercept + self.slope * log_odds(p))


def fit_map(method: str, tally: Tally, unit: float) -> Map:
    """The map of a tally with one column. `unit` is the weight of the lightest label."""
    if method == "none":
        return Map()
    if method == "isotonic":
        p, rate = _isotonic(tally, 0)
        steps = np.diff(rate) != 0
        corner = np.r_[True, steps] | np.r_[steps, True]
        return Map(method, p=tuple(p[corner].tolist()), rate=tuple(rate[corner].tolist()))
    return Map(method, *_lines(method, tally, unit)[:, 0].tolist())


def fitted_rates(method: str, tally: Tally, unit: float) -> Floats:
    """Each column's own map at all of the tally's values. A column with no label maps nothing."""
    rates = np.tile(tally.values[:, None], tally.total.shape[1])
    used = tally.total.any(axis=0)
    if method == "isotonic":
        for column in np.flatnonzero(used):
            rates[:, column] = np.interp(tally.values, *_isotonic(tally, int(column)))
    elif method != "none":
        intercept, slope = _lines(method, tally, unit)[:, used]
        rates[:, used] = expit(intercept + slope * log_odds(tally.values)[:, None])
    return rates


def _lines(method: str, tally: Tally, unit: float) -> Floats:
    # Platt's targets, a little inside 0 and 1, keep the fit finite when the labels are separated.
    negative = tally.total - tally.positive
    yes, no = tally.positive.sum(axis=0) / unit, negative.sum(axis=0) / unit
    target = tally.positive * ((yes + 1) / (yes + 2)) + negative / (no + 2)
    lines = fit_lines(log_odds(tally.values), tally.total, target, intercept=method == "platt")
    return np.where(np.isnan(lines), [[0.0], [1.0]], lines)


def _isotonic(tally: Tally, column: int) -> tuple[Floats, Floats]:
    seen = tally.total[:, column] > 0
    weight = tally.total[seen, column]
    rate = isotonic_regression(tally.positive[seen, column] / weight, weights=weight).x
    return tally.values[seen], np.clip(rate, 0, 1)
