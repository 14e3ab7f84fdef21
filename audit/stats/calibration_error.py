"""The calibration error, with an interval that allows for its upward bias.

The error adds up absolute gaps, so noise only ever raises it. That makes the replicates a safe
upper bound and no lower bound: for that, each gap counts only as far as it clears its noise.
"""

import numpy as np
from scipy.special import ndtri

from audit.stats.estimate import TAIL, Floats, Ints
from audit.stats.groups import calibration_groups
from audit.stats.reference import Reference, sum_by
from audit.stats.unseen import Unseen
from review.strata import stratify


def calibration_errors(reference: Reference, extra: Unseen) -> list[tuple[float, float, float]]:
    """Estimate, low and high for each question, and then overall. NaN without labels."""
    groups = calibration_groups(reference).index
    levels = [groups, stratify(reference.p, reference.threshold), reference.flag.astype(np.int8)]
    started = np.flatnonzero(reference.labels.any(axis=1))
    scopes = [started[started == q] for q in range(len(reference.questions))] + [started]
    return [_interval(reference, extra, questions, levels) for questions in scopes]


def _interval(
    reference: Reference, extra: Unseen, questions: Ints, levels: list[Ints]
) -> tuple[float, float, float]:
    if not questions.size:
        return np.nan, np.nan, np.nan
    own = np.isin(reference.question, questions) & reference.labelled
    p, weight, replicates = reference.p[own], reference.weight[own], reference.replicates[own]
    gap = p - reference.label[own]
    # A group with no positive still has the noise that its probabilities lead one to expect.
    noise = weight**2 * reference.unread.flat[reference.cell[own]] * np.maximum(gap**2, p * (1 - p))

    def gaps(level: Ints) -> tuple[Floats, Floats, Floats]:
        index = np.unique(level[own], return_inverse=True)[1]
        resampled = sum_by(index, replicates, int(index.max()) + 1, times=gap)
        spread = np.maximum(np.sqrt(np.bincount(index, noise)), resampled.std(axis=1))
        return np.abs(np.bincount(index, weight * gap)), spread, np.abs(resampled).sum(axis=0)

    size, spread, resampled = gaps(levels[0])
    point = size.sum()
    total_spread = max(np.linalg.norm(spread), resampled.std())
    low = point - spread.sum() + ndtri(TAIL) * total_spread
    # Merging groups can only lower the error, so a bound on coarser ones holds too.
    for level in levels[1:]:
        size, spread, _ = gaps(level)
        low = max(low, (size + ndtri(TAIL / len(size)) * spread).clip(0).sum())

    strata = reference.sizes.shape[1]
    cells = (questions[:, None] * strata + np.arange(strata)).ravel()
    for side in range(2):
        resampled += extra.replicates[side, cells[extra.typical[side, cells].argmax()]]
    borrowed = 2 * reference.sizes.flat[cells][reference.labels.flat[cells] == 0].sum()
    high = np.quantile(resampled, 1 - TAIL) + borrowed
    population = weight.sum()
    return point / population, (low - borrowed) / population, high / population
