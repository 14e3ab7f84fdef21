"""The strata of a question's probabilities: fixed edges, and a cut at the flag threshold."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

EDGES = (0.05, 0.3, 0.7, 0.95)
STRATA = len(EDGES) + 2
NO_STRATUM = -1


def cuts(threshold: float) -> NDArray[np.float64]:
    """The lowest probability of each stratum but the first. A flag lies above the threshold."""
    return np.sort([*EDGES, np.nextafter(threshold, 2)])


def stratify(p: NDArray[np.float64], threshold: float) -> NDArray[np.int8]:
    """Each probability's stratum, or NO_STRATUM for NaN.

    >>> stratify(np.array([0.01, 0.05, 0.5, 0.51, 0.7, 1, np.nan]), 0.5).tolist()
    [0, 1, 2, 3, 4, 5, -1]
    """
    stratum = np.full(p.shape, NO_STRATUM, np.int8)
    for cut in (0, *cuts(threshold)):
        stratum += p >= cut
    return stratum


def flagged_strata(threshold: float) -> NDArray[np.bool_]:
    """Which strata hold the flags."""
    return np.r_[0, cuts(threshold)] > threshold


def stratum_names(threshold: float) -> list[str]:
    """Each stratum as an interval, such as `[0.3, 0.5]`."""
    bounds = sorted([*((edge, ")[") for edge in EDGES), (threshold, "](")])
    return [
        f"{opens[1]}{low:g}, {high:g}{closes[0]}"
        for (low, opens), (high, closes) in pairwise([(0, " ["), *bounds, (1, "] ")])
    ]
