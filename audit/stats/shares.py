"""The interval of a weighted share in a part of the sample (Korn and Graubard, 1998)."""

import numpy as np
from scipy.special import betaincinv

from audit.stats.estimate import TAIL, Estimate, Floats, Mask, ratio
from audit.stats.reference import Reference


def variance_weights(reference: Reference) -> Floats:
    """Each pair's part in a total's variance: none in a stratum that was read in full."""
    return reference.weight**2 * reference.unread.ravel()[reference.cell]


def share_bounds(hits: Floats, total: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """Share, low and high: the Clopper-Pearson interval at Kish's effective size.

    The arguments are sums of weights with the property, of all weights and of `variance_weights`.
    """
    share = np.clip(ratio(hits, total), 0, 1)
    size = ratio(total**2, variance)
    yes, no = size * share, size * (1 - share)
    low = np.where((variance > 0) & (share > 0), betaincinv(yes, no + 1, TAIL), share)
    high = np.where((variance > 0) & (share < 1), betaincinv(yes + 1, no, 1 - TAIL), share)
    return share, low, high


def positive_share(reference: Reference, among: Mask, reason: str) -> Estimate:
    """The weighted share of positive labels among some pairs, or `reason` if none has a label."""
    weight = reference.weight * among
    if not weight.any():
        return Estimate(reason=reason)
    sums = weight @ (reference.label == 1), weight.sum(), variance_weights(reference) @ among
    share, low, high = map(float, share_bounds(*np.array(sums)))
    return Estimate(share, low, high)
