"""How the probabilities of a route's narratives differ from those of earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coding.charts import LANDSCAPE_EDGES

# Bins of the landscape end at their edge.
_TOPS = np.array(LANDSCAPE_EDGES[1:])
_ABOVE_HALF, _UNCERTAIN = _TOPS > 0.5, (_TOPS > 0.3) & (_TOPS <= 0.7)
NOTABLE_RATIO, NOTABLE_Z = 1.25, 3


@dataclass(frozen=True)
class Change:
    """Narratives in a range of probability, per thousand."""

    earlier: float
    now: float
    notable: bool  # by a quarter or more, and beyond chance


@dataclass(frozen=True)
class Shift:
    question: str
    earlier: int  # narratives
    now: int
    above_half: Change
    uncertain: Change

    @property
    def notable(self) -> bool:
        return self.above_half.notable or self.uncertain.notable


def shift(question: str, earlier: Sequence[int], now: Sequence[int]) -> Shift | None:
    """From two `landscape_counts`. None if there is nothing to compare."""
    counts = np.array([earlier, now])
    totals = counts.sum(axis=1)
    if not totals.all():
        return None
    changes = []
    for bins in (_ABOVE_HALF, _UNCERTAIN):
        inside = counts[:, bins].sum(axis=1)
        old, new = shares = inside / totals
        pooled = inside.sum() / totals.sum()
        noise = np.sqrt(pooled * (1 - pooled) * (1 / totals).sum())
        notable = abs(new - old) > NOTABLE_Z * noise and max(shares) >= NOTABLE_RATIO * min(shares)
        changes.append(Change(1000 * old, 1000 * new, bool(notable)))
    return Shift(question, int(totals[0]), int(totals[1]), *changes)
