"""What every statistic gives: a number with its interval, or the reason that there is none."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

TAIL = 0.025
NO_LABELS = "No sampled pair has a label yet."


@dataclass(frozen=True)
class Estimate:
    """A 95% interval and its estimate. None stands where no number exists, never NaN."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        for name in ("estimate", "low", "high"):
            value = getattr(self, name)
            value = float(value) if value is not None and isfinite(value) else None
            object.__setattr__(self, name, value)
        if self.estimate is None and not self.reason:
            raise ValueError("An estimate without a number needs a reason.")


def ratio(numerator: Any, denominator: Any) -> Floats:
    """A quotient that is NaN, without a warning, where the denominator is zero."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))
