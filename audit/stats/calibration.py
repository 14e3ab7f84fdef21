"""How a run's probabilities relate to the labels, beyond the one figure of calibration error."""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from scipy.special import ndtr

from audit.stats.estimate import NO_LABELS, TAIL, Estimate, Floats, Ints
from audit.stats.landscape import log_odds
from audit.stats.logistic import fit_lines
from audit.stats.reference import Reference
from audit.stats.shares import positive_share
from audit.stats.splits import MOST_CELLS
from audit.stats.tally import Tally
from audit.stats.unseen import unseen
from review.strata import EDGES

FINE_EDGES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95)
LABELS_FOR_FINE_EDGES = 500


@dataclass(frozen=True)
class Bin:
    """One point of a reliability diagram."""

    low: float
    high: float
    labels: int
    share: float  # of the population
    p: float
    rate: Estimate


@dataclass(frozen=True)
class Murphy:
    """Brier = reliability - resolution + uncertainty + within. On a grid, `within` is zero."""

    reliability: float
    resolution: float
    uncertainty: float
    within: float


@dataclass(frozen=True)
class Line:
    intercept: Estimate
    slope: Estimate


@dataclass(frozen=True)
class Significance:
    """A standard normal statistic and its two-sided p-value."""

    z: float | None = None
    p_value: float | None = None
    reason: str | None = None

    @classmethod
    def of(cls, total: Any, variance: Any, reason: str) -> Significance:
        if variance <= 0:
            return cls(reason=reason)
        z = float(total / np.sqrt(variance))
        return cls(z, float(2 * ndtr(-abs(z))))


@dataclass(frozen=True)
class Floor:
    """No prevalence below `floor` can be calibrated by a run that never goes below `smallest`."""

    smallest: float
    zero_share: float
    floor: float


def reliability(reference: Reference) -> list[Bin]:
    """The observed rate in each bin that has labels. The bins never join flags with others."""
    inner = FINE_EDGES if reference.labelled.sum() >= LABELS_FOR_FINE_EDGES else EDGES
    cuts = np.sort([*inner, np.nextafter(reference.threshold, 2)])
    index = np.searchsorted(cuts, reference.p, side="right")
    bins = []
    for number, (low, high) in enumerate(pairwise([0.0, *cuts.round(12).tolist(), 1.0])):
        if (own := (index == number) & reference.labelled).any():
            weight = reference.weight[own]
            share = float(weight.sum() / reference.weight.sum())
            p = float(np.average(reference.p[own], weights=weight))
            bins.append(Bin(low, high, len(weight), share, p, positive_share(reference, own, "")))
    return bins


def murphy(reference: Reference, group: Ints) -> Murphy | None:
    """Murphy's (1973) decomposition over each pair's `group`, or None without labels."""
    if not (own := reference.labelled).any():
        return None
    p, label, weight = reference.p[own], reference.label[own], reference.weight[own]
    weight, index = weight / weight.sum(), np.unique(group[own], return_inverse=True)[1]
    share = np.bincount(index, weight)
    mean, rate = (np.bincount(index, weight * x) / share for x in (p, label))
    prevalence = min(float(weight @ label), 1)
    miss, spread = float(share @ (mean - rate) ** 2), float(share @ (rate - prevalence) ** 2)
    uncertainty = prevalence * (1 - prevalence)
    within = float(weight @ (p - label) ** 2) - (miss - spread + uncertainty)
    return Murphy(miss, spread, uncertainty, round(within, 14) + 0.0)


def calibration_line(reference: Reference) -> Line:
    """The unpenalised weighted logistic fit of label on logit(p). Calibrated is 0 and 1."""
    own = reference.labelled
    x, label = log_odds(reference.p[own]), reference.label[own]
    yes, no = x[label == 1], x[label == 0]
    if not own.any():
        reason = NO_LABELS
    elif not (yes.size and no.size):
        reason = "All labels are the same, so no line can be fitted."
    elif x.min() == x.max():
        reason = "All probabilities are the same, so no line can be fitted."
    elif yes.min() >= no.max() or no.min() >= yes.max():
        reason = "The probabilities separate the labels, so the slope has no finite value."
    else:
        whole = Tally.of(x, label, reference.weight[own])
        point = fit_lines(whole.values, whole.total, whole.positive)[:, 0]
        reason = "The fit did not settle."
        if np.isfinite(point).all():
            low, high = _line_bounds(reference, point)
            note = None if np.isfinite(low).all() else "There are too few labels for an interval."
            return Line(*map(Estimate, point, low, high, [note] * 2, strict=True))
    return Line(Estimate(reason=reason), Estimate(reason=reason))


def _line_bounds(reference: Reference, point: Floats) -> tuple[Floats, Floats]:
    """Percentiles of the replicates, as they are and with either or both of two unseen labels.

    These are a yes among the pairs that are not flagged and a no among the flags, each in the
    stratum where it has the most leverage. Without them, finding neither would look like proof.
    """
    extra, cells = unseen(reference), reference.sizes.size
    x, bounds = log_odds(reference.p), [point]
    added_x, added_weights = [], []
    for side, among in enumerate([reference.flag, ~reference.flag]):
        weight = np.bincount(reference.cell, reference.weight * among, cells)
        mean = np.bincount(reference.cell, reference.weight * among * x, cells) / weight.clip(
            1e-300
        )
        cell = (extra.typical[side] * (weight > 0) * (1 + np.abs(mean))).argmax()
        added_x.append(mean[cell])
        added_weights.append(extra.replicates[side, cell] * (weight[cell] > 0))
    fits: list[list[Floats]] = []
    batches = min(reference.replicates.size // MOST_CELLS + 1, reference.repeats)
    for columns in np.array_split(np.arange(reference.repeats), batches):
        tally = Tally.of(x, reference.label, reference.replicates[:, columns])
        weights, values = np.array(added_weights)[:, columns], np.r_[tally.values, added_x]
        fits.append([])
        for used in product((0, 1), repeat=2):
            no, yes = weights * np.c_[[*used]]
            total = np.vstack([tally.total, no, yes])
            positive = np.vstack([tally.positive, 0 * no, yes])
            fits[-1].append(fit_lines(values, total, positive, start=point))
    for lines in np.concatenate(fits, axis=2):
        # A fit that does not settle is all but separated, and could be as steep as any.
        if (settled := np.isfinite(lines[1])).mean() > 1 - TAIL:
            bounds += [*np.quantile(lines[:, settled], [TAIL, 1 - TAIL], axis=1)]
        else:
            bounds.append(np.full(2, np.nan))
    return np.min(bounds, axis=0), np.max(bounds, axis=0)


def spiegelhalter(reference: Reference) -> Significance:
    """Spiegelhalter's (1986) test of the Brier score, with its variance under the weights."""
    if not reference.labelled.any():
        return Significance(reason=NO_LABELS)
    p = reference.p
    lever = reference.weight * (1 - 2 * p)
    reason = "The test needs probabilities other than 0, 0.5 and 1."
    return Significance.of(lever @ (reference.label - p), lever**2 @ (p * (1 - p)), reason)


def resolution_floor(p: Floats, count: Floats | Ints) -> Floor | None:
    """The floor of a run on a grid, with `count` pairs at each `p`. A run of zeros has none."""
    positive = p > 0
    if not positive.any() or not count.any():
        return None
    smallest, zero_share = float(p[positive].min()), float(count[~positive].sum() / count.sum())
    return Floor(smallest, zero_share, smallest * (1 - zero_share))
