"""The unseen label that keeps an interval honest when a large stratum shows no error.

Replicate weights can only reweigh what coders saw. So each bound also gets one label that they
did not see, as in the Clopper–Pearson interval. This module says how much of each stratum that
label would stand for, and what kinds of pair it could be.
"""

from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import Floats
from audit.stats.measures import tallies
from audit.stats.reference import Reference, sum_by


@dataclass(frozen=True, eq=False)
class Unseen:
    """Cells are `sizes.flat`. Side 0 is the flags; kind 0 is a yes."""

    tally: Floats  # (totals, side, cells, kind): what one such pair adds
    room: Floats  # (side, cells): the most pairs that can lie there
    typical: Floats  # (side, cells): the pairs that it stands for
    replicates: Floats  # (side, cells, repeats): the same under each replicate


def unseen(reference: Reference) -> Unseen:
    cells, sizes = reference.sizes.size, reference.sizes.ravel()
    share = reference.share * reference.labelled
    heaviest = np.zeros(cells)
    np.maximum.at(heaviest, *reference.units)
    draws = np.random.default_rng([reference.seed, 1]).standard_exponential(
        (2, 1, reference.repeats)
    )
    seen = sum_by(reference.cell, reference.draws, cells, times=share)
    # A last column of ones gives the typical case.
    seen = np.c_[seen, np.bincount(reference.cell, share, cells)]
    added = heaviest[:, None] * np.concatenate([draws, np.ones((2, 1, 1))], axis=2)
    unread = reference.unread.ravel()
    pairs = (sizes * np.sqrt(unread))[:, None] * added / np.where(seen > 0, seen + added, 1)
    if reference.counted:
        # In a stratum that is nearly all read, what is left still comes in whole pairs.
        pairs = np.maximum(pairs, np.minimum(heaviest > 0, sizes * unread)[:, None])
    room = _room(reference)
    pairs *= room[..., None] > 0
    # The most confident probability on each side has both the best and the worst squared error.
    p = reference.span.reshape(-1, 2).T[::-1, :, None]
    flag = np.broadcast_to(np.array([True, False])[:, None, None], p.shape)
    return Unseen(tallies(p, flag, np.array([1, 0])), room, pairs[..., -1], pairs[..., :-1])


def _room(reference: Reference) -> Floats:
    """The most pairs on each side of the threshold in each cell."""
    low, high = reference.span.reshape(-1, 2).T
    threshold = reference.threshold
    room = np.stack([high > threshold, low <= threshold]) * reference.sizes.ravel()
    if reference.population and not reference.aligned:
        strata = reference.sizes.shape[1]
        for q, landscape in enumerate(reference.population):
            # Pairs that this run did not score could lie on either side.
            unscored = np.maximum(reference.sizes[q] - landscape.sizes, 0)
            for side, mask in enumerate([landscape.p > threshold, landscape.p <= threshold]):
                known = np.bincount(landscape.stratum, landscape.count * mask, strata)
                room[side, q * strata : (q + 1) * strata] = known + unscored
    return room
