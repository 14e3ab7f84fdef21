"""A compact summary of one question's probabilities over the whole population."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from audit.stats.estimate import Floats, Ints
from review.strata import STRATA, cuts, stratify

MOST_EXACT_VALUES = 256
FINE_BIN = 0.1  # in logits
CLIP = 1e-6
BAND_EDGES = (0.001, 0.01, 0.02, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.98)
BANDS = len(BAND_EDGES) + STRATA


def band(p: Floats, threshold: float) -> Ints:
    """The narrow range of probability within which the smoothed estimates take one rate."""
    return np.digitize(p, np.union1d(cuts(threshold), BAND_EDGES))


def log_odds(p: Floats, clip: float = CLIP) -> Floats:
    return logit(np.clip(p, clip, 1 - clip))


@dataclass(frozen=True, eq=False)
class Landscape:
    """`count[i]` pairs of sampling stratum `stratum[i]` have probability `p[i]`.

    The entries are the distinct values where `exact`, else the means of fine bins. No bin
    crosses the edge of a band, and so none crosses a stratum's or the flag threshold.
    """

    stratum: Ints
    p: Floats
    count: Ints
    exact: bool

    @classmethod
    def of(cls, p: Floats, threshold: float, stratum: Ints | None = None) -> Landscape:
        """Summarise a column in which NaN marks a pair outside the population.

        Give `stratum` when the sample was drawn from another run than `p`.
        """
        own = stratify(p, threshold)
        stratum = own if stratum is None else np.where(own < 0, own, stratum)
        parts: list[tuple[Floats, Ints]]
        parts = [np.unique(p[stratum == h], return_counts=True) for h in range(STRATA)]
        exact = all(len(values) <= MOST_EXACT_VALUES for values, _ in parts) and (
            len(np.unique(np.concatenate([values for values, _ in parts]))) <= MOST_EXACT_VALUES
        )
        if not exact:
            parts = [_binned(values, counts, threshold) for values, counts in parts]
        return cls(
            np.repeat(np.arange(STRATA), [len(values) for values, _ in parts]),
            np.concatenate([values for values, _ in parts]),
            np.concatenate([counts for _, counts in parts]),
            exact,
        )

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.stratum, self.count, STRATA).astype(np.int64)


def _binned(values: Floats, counts: Ints, threshold: float) -> tuple[Floats, Ints]:
    if not values.size:
        return values, counts
    key = log_odds(values) // FINE_BIN + band(values, threshold)
    starts = np.flatnonzero(np.diff(key, prepend=-np.inf))
    total = np.add.reduceat(counts, starts)
    mean = np.add.reduceat(values * counts, starts) / total
    # Rounding must not carry a mean over its bin's edge.
    return np.clip(mean, values[starts], np.maximum.reduceat(values, starts)), total
