"""The groups of probabilities within which calibration is judged."""

from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import Floats, Ints
from audit.stats.reference import Reference
from review.strata import cuts

BIN_EDGES = (0.01, 0.1, 0.2, 0.4, 0.5, 0.6, 0.8, 0.9, 0.99)


@dataclass(frozen=True, eq=False)
class Groups:
    """`index` numbers each pair's group, in the order of probability."""

    index: Ints
    exact: bool

    @property
    def description(self) -> str:
        return "exact, over the distinct values" if self.exact else "binned"


def on_grid(p: Floats) -> bool:
    """Steps of 0.01, or so few distinct values that they repeat."""
    hundredths = np.allclose(p * 100, np.round(p * 100), rtol=0, atol=1e-5)
    return hundredths or len(np.unique(p)) <= min(101, len(p) / 10)


def group(p: Floats, threshold: float, exact: bool) -> Groups:
    """The distinct values, or fixed bins: tenths, cut again near the ends and at the threshold."""
    edges = np.union1d(cuts(threshold), [edge for edge in BIN_EDGES if edge != threshold])
    index = np.unique(p if exact else np.digitize(p, edges), return_inverse=True)[1]
    return Groups(index, exact)


def calibration_groups(reference: Reference) -> Groups:
    return group(reference.p, reference.threshold, on_grid(reference.p))
