"""Guess how often flags are wrong, to size check samples and to order reviews.

A poor guess costs reading time. No certificate depends on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from review.pace import Ints
from review.routing.flags import LOST, Flags, Floats

BANDS = 24
SCENARIOS = 48
OWN_SHAPE = 0.05  # the chance that a question's curve is shaped unlike the others'

# Curves of truth on probability. A shape is a slope on the logit, and a floor of errors that the
# probability cannot see. Each question shifts it.
_SHIFTS = np.arange(-6, 5, 0.25)
_SLOPES, _FLOORS = (a.ravel() for a in np.meshgrid([0.5, 1, 1.6, 2.5], [0.001, 0.03, 0.1, 0.25]))
_SHIFT_PRIOR = softmax(-0.5 * (_SHIFTS / 2) ** 2)
_SHAPE_PRIOR = softmax(-0.5 * (np.log(_SLOPES / 1.3) / 0.6) ** 2 - 10 * _FLOORS)

# Probabilities are rounded to these log odds, so that the curves are worked out once.
_STEP = 0.125
_LOG_ODDS = np.arange(-43, 44) * _STEP
_WRONG = 1 - (1 - _FLOORS[:, None, None]) * expit(
    _SHIFTS[:, None] + _SLOPES[:, None, None] * _LOG_ODDS
)  # (shapes, shifts, log odds)
_LOG_WRONG, _LOG_RIGHT = np.log(_WRONG), np.log1p(-_WRONG)


@dataclass(frozen=True, eq=False)
class Forecast:
    """Equally likely error rates for bands of the unread flags, most probable flags first."""

    ends: Ints  # (bands,) unread flags down to each band's end
    rates: Floats  # (scenarios, bands)
    lost: float  # the share of checks that will get no label

    @property
    def sizes(self) -> Ints:
        return np.diff(self.ends, prepend=0)

    def error_rates(self) -> Floats:
        """Each unread flag's chance of being wrong."""
        return np.repeat(self.rates.mean(axis=0), self.sizes)


def forecast(questions: Sequence[Flags]) -> list[Forecast]:
    """One per question, from the flags that have labels. Questions lend each other a shape."""
    fits = [_fit(flags) for flags in questions]
    shapes = np.log([fit.sum(axis=1) + 1e-12 for fit in fits])
    lost = sum(int((flags.label == LOST).sum()) for flags in questions)
    labelled = sum(int((flags.label >= 0).sum()) for flags in questions)
    forecasts = []
    for flags, fit, own in zip(questions, fits, shapes, strict=True):
        others = softmax(np.log(_SHAPE_PRIOR) + shapes.sum(axis=0) - own)
        weights = np.cumsum(fit * (OWN_SHAPE * _SHAPE_PRIOR + (1 - OWN_SHAPE) * others)[:, None])
        curves = np.searchsorted(weights, weights[-1] * (np.arange(SCENARIOS) + 0.5) / SCENARIOS)
        p = flags.p[flags.unread]
        # Bands narrow toward the bottom, where errors gather and most cuts fall.
        shares = 1 - np.linspace(1, 0, BANDS + 1)[1:] ** 1.5
        ends = np.setdiff1d(np.ceil(len(p) * shares).astype(int), 0)
        middles = _rounded(p[ends - 1 - np.diff(ends, prepend=0) // 2])
        rates = _WRONG.reshape(-1, len(_LOG_ODDS))[curves][:, middles]
        forecasts.append(Forecast(ends, rates, lost / (lost + labelled + 1)))
    return forecasts


def _fit(flags: Flags) -> Floats:
    """How well each shape and shift explains a question's labels."""
    read = flags.label >= 0
    at, label = _rounded(flags.p[read]), flags.label[read]
    wrong, right = (np.bincount(at[label == y], minlength=len(_LOG_ODDS)) for y in (0, 1))
    return softmax(_LOG_WRONG @ wrong + _LOG_RIGHT @ right + np.log(_SHIFT_PRIOR))


def _rounded(p: Floats) -> Ints:
    return np.rint((logit(np.clip(p, 0.005, 0.995)) - _LOG_ODDS[0]) / _STEP).astype(int)
