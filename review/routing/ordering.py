"""Order a review by the errors that each hour of reading should remove."""

import numpy as np

from review.pace import Ints, Pace
from review.routing.flags import Floats


def by_errors_per_hour(position: Ints, error: Floats, pace: Pace, hours: float = np.inf) -> Ints:
    """Indices of the pairs that fit the hours, best narrative first and its pairs together.

    `error` is each pair's chance that the model is wrong.
    """
    narrative = np.unique(position, return_inverse=True)[1]
    seconds = pace.seconds_per_narrative + pace.seconds_per_judgment * pace.judgments(position)
    best_first = np.argsort(-np.bincount(narrative, error) / seconds, kind="stable")
    fitting = np.searchsorted(np.cumsum(seconds[best_first]) * pace.coders / 3600, hours, "right")
    rank = np.argsort(best_first)[narrative]
    chosen = np.flatnonzero(rank < fitting)
    return chosen[np.argsort(rank[chosen], kind="stable")]
