"""Random halves of a sample, for whatever is chosen on some labels and judged on others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.stats.estimate import TAIL, Floats, Mask
from audit.stats.reference import Reference

MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Spread:
    """A mean over splits and their middle 95%. It shows stability: no confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> Spread | None:
        finite = values[np.isfinite(values)]
        if not finite.size:
            return None
        return cls(float(finite.mean()), *np.quantile(finite, [TAIL, 1 - TAIL]).tolist())


def halves(reference: Reference, splits: int) -> Mask:
    """Each pair's membership of 2 * `splits` halves. A narrative's pairs stay together.

    Columns `i` and `i + splits` are the two sides of one split.
    """
    narratives = int(reference.cluster.max(initial=0)) + 1
    sides = np.tile(np.arange(narratives)[:, None] % 2 == 0, splits)
    first = np.random.default_rng([reference.seed, splits]).permuted(sides, axis=0)
    return np.hstack([first, ~first])[reference.cluster]


def in_batches(member: Mask) -> Iterator[Mask]:
    """`halves`, a few whole splits at a time, so that a huge sample fits in memory."""
    splits = member.shape[1] // 2
    for batch in np.array_split(np.arange(splits), min(member.size // MOST_CELLS + 1, splits)):
        yield member[:, np.r_[batch, batch + splits]]


def other_half(columns: NDArray[Any]) -> NDArray[Any]:
    """Swap each half's column with that of its complement."""
    return np.roll(columns, columns.shape[-1] // 2, axis=-1)


def both_halves(columns: Floats) -> Floats:
    """Add each half's column to that of its complement, leaving one per split."""
    first, second = np.split(columns, 2, axis=-1)
    return first + second
