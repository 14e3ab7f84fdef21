"""Certify which of a question's flags may stay unread.

The unread flags stand in a fixed order, most probable first. A stage checks each of them
independently with the same chance. Going down the order, the wrong flags passed over before the
next wrong check are negative binomial, which bounds the errors that stay unread. The proof that
stopping at the first failure keeps the bound is in docs/routing.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.stats import nbinom

from review.routing.flags import Floats, Mask

# The chance of a false certificate that each stage may spend. They sum to 5%.
RISKS = (0.008, 0.04, 0.002)


@dataclass(frozen=True)
class Design:
    """What a stage fixes before any of its checks is drawn."""

    stage: int  # counted from 0
    rate: float  # each unread flag's chance of being checked
    start: int  # the first test covers this many flags


@dataclass(frozen=True)
class Certificate:
    cut: int = 0  # the unchecked among this many flags from the top are accepted
    accepted: int = 0
    checks: int = 0  # above the cut
    wrong: int = 0  # of those checks
    most_errors: int = 0  # upper bound among the accepted flags

    @property
    def bound(self) -> float | None:
        """Lower confidence bound on the precision of the accepted flags."""
        return 1 - self.most_errors / self.accepted if self.accepted else None


def most_errors(wrong: ArrayLike, rate: ArrayLike, risk: float) -> Floats:
    """Upper bound on the unchecked errors, given the number of wrong checks."""
    return nbinom.isf(risk, np.add(wrong, 1), rate)


def certify(checked: Mask, confirmed: Mask, design: Design, target: float) -> Certificate:
    """Accept flags from the top down, until the first set that could miss the target.

    Both arrays have one entry per flag of the stage, in its order. A check that is not
    confirmed counts as wrong, whether coders rejected it or could give it no label.

    >>> checked = np.arange(5000) % 50 == 0
    >>> certify(checked, checked, Design(stage=1, rate=0.02, start=5000), 0.9).most_errors
    159
    """
    # The cut must fall directly before a wrong check or at the end, as the proof needs. Rounding
    # it up to a whole group of equal probabilities would void the bound.
    ends = np.append(np.flatnonzero(checked & ~confirmed), len(checked))
    checks = np.searchsorted(np.flatnonzero(checked), ends)
    first = int(np.searchsorted(ends, design.start))
    bounds = most_errors(np.arange(first, len(ends)), design.rate, RISKS[design.stage])
    # Between two wrong checks the unread flags only grow, so the hardest test comes first.
    unread = np.append(design.start - checked[: design.start].sum(), (ends - checks)[first:-1])
    passed = int(np.cumprod((bounds <= (1 - target) * unread) & (unread > 0)).sum())
    if not passed:
        return Certificate()
    last = first + passed - 1
    cut, checked_above = int(ends[last]), int(checks[last])
    return Certificate(cut, cut - checked_above, checked_above, last, int(bounds[passed - 1]))
