"""Labels added up by distinct probability: the form in which every curve and fit is computed."""

from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import Floats, Ints
from audit.stats.reference import sum_by


@dataclass(frozen=True, eq=False)
class Tally:
    """`total` and `positive` weight, of shape (values, columns), at each of the rising `values`.

    A column is one resample or one half. Ties share a row, so nothing built on it can split them.
    """

    values: Floats
    index: Ints  # each pair's row
    total: Floats
    positive: Floats

    @classmethod
    def of(cls, p: Floats, label: Ints, weights: Floats) -> Tally:
        """`weights` has shape (pairs,) or (pairs, columns), and is zero without a label."""
        values, index = np.unique(p, return_inverse=True)
        weights = weights[:, None] if weights.ndim == 1 else weights
        sums = sum_by(index + len(values) * (label == 1), weights, 2 * len(values))
        negative, positive = np.split(sums, 2)
        return cls(values, index, negative + positive, positive)


def at_or_above(weights: Floats) -> Floats:
    """For each row of a tally, its own weight and that of all higher values."""
    return np.cumsum(weights[::-1], axis=0)[::-1]
