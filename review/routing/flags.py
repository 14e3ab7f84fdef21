"""One question's flags, in the order in which they can be accepted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from review.pace import Ints

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NO_LABEL = -1
LOST = -2  # sent to coders, and unclear or withheld


@dataclass(eq=False)
class Flags:
    """Arrays have one entry per flag. The unread ones stand most probable first."""

    position: Ints
    p: Floats
    target: float
    unread: Mask  # neither read nor waiting to be read
    label: NDArray[np.int8]  # 1, 0, NO_LABEL or LOST
    next_stage: int = 0
    accepted: int = 0  # unread flags, from the top, that the latest stage certifies

    @classmethod
    def unlabelled(cls, position: Ints, p: Floats, target: float) -> Flags:
        return cls(position, p, target, np.ones(len(p), bool), np.full(len(p), NO_LABEL, np.int8))


def rank_flags(p: Floats, threshold: float, rng: np.random.Generator) -> Ints:
    """The positions of a column's flags, most probable first, and equal ones in random order."""
    positions = rng.permutation(np.flatnonzero(p > threshold))
    return positions[np.argsort(-p[positions], kind="stable")]
