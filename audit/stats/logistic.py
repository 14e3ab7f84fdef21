"""Many small weighted logistic fits at once."""

import numpy as np
from scipy.special import expit

from audit.stats.estimate import Floats

MOST_STEPS = 200
TOLERANCE = 1e-8


def fit_lines(
    x: Floats,
    total: Floats,
    positive: Floats,
    *,
    intercept: bool = True,
    start: Floats | None = None,
) -> Floats:
    """Unpenalised intercepts and slopes, of shape (2, columns), by Newton's method.

    `total` and `positive` are weights of shape (len(x), columns). The caller rules out separation.
    A column that does not settle is NaN.
    """
    basis = np.stack([np.full(len(x), float(intercept)), x], axis=1)
    ends = basis[[x.argmin(), x.argmax()]]
    squares = np.stack([basis[:, 0], basis[:, 0] * x, x * x])
    mass = np.maximum(total.sum(axis=0), np.finfo(float).tiny)
    total, observed = total / mass, basis.T @ positive / mass
    lines = np.zeros((2, len(mass))) if start is None else np.tile(start[:, None], len(mass))
    active = np.arange(len(mass))
    for _ in range(MOST_STEPS):
        rate = expit(basis @ lines[:, active])
        expected = total * rate
        first, second = observed - basis.T @ expected
        curvature = expected * (1 - rate)
        a, b, c = squares @ curvature
        # The ridge changes the path, not the answer: it lets a line through one value be found.
        ridge = 1e-10 * (a + c) + 1e-100
        a, c = a + ridge, c + ridge
        step = np.stack([c * first - b * second, a * second - b * first]) / (a * c - b * b)
        # Far from the answer a full step overshoots. The curvature grows by at most e^change, so
        # a step cut to log(1 + change) always raises the likelihood.
        change = np.abs(ends @ step).max(axis=0) + 1e-300
        lines[:, active] += step * np.log1p(change) / change
        moving = (change > TOLERANCE) & (np.abs(first) + np.abs(second) > 1e-15)
        if not moving.any():
            return lines
        if not moving.all():
            active, total, observed = active[moving], total[:, moving], observed[:, moving]
    lines[:, active] = np.nan
    return lines
