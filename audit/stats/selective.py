"""What is gained by trusting only the model's most confident answers."""

from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import NO_LABELS, Estimate, Floats, Mask
from audit.stats.reference import Reference
from audit.stats.shares import share_bounds, variance_weights
from audit.stats.tally import Tally, at_or_above

MOST_POINTS = 25


@dataclass(frozen=True)
class Point:
    """Accepting everything at or above `cut` covers this share, with this risk or precision."""

    cut: float
    coverage: float
    value: Estimate


@dataclass(frozen=True)
class RiskCoverage:
    points: list[Point]
    area: Estimate


def risk_coverage(reference: Reference) -> RiskCoverage:
    """The error rate among the pairs of highest confidence max(p, 1 - p), and its area.

    The area's bounds are those of the pointwise bounds, so they err on the wide side.
    """
    if not reference.labelled.any():
        return RiskCoverage([], Estimate(reason=NO_LABELS))
    # In binary, 1 - 0.07 is not 0.93, and the two must tie.
    confidence = np.maximum(reference.p, 1 - reference.p).round(12)
    wrong = reference.flag != reference.label
    curve = _curve(reference, reference.labelled, confidence, wrong)
    return RiskCoverage(_points(curve), Estimate(*curve[2:] @ np.diff(curve[1], prepend=0)))


def precision_coverage(reference: Reference) -> list[Point]:
    """The precision of the flags at or above each probability, against their share of all flags."""
    flags = reference.labelled & reference.flag
    if not flags.any():
        return []
    return _points(_curve(reference, flags, reference.p, reference.label == 1))


def _curve(reference: Reference, among: Mask, score: Floats, outcome: Mask) -> Floats:
    """Rows of cut, coverage, share with the outcome, low and high, from the top score down."""
    weights = np.stack([reference.weight, variance_weights(reference)], axis=1)
    tally = Tally.of(score[among], outcome[among].astype(np.int8), weights[among])
    total, variance = at_or_above(tally.total).T
    bounds = share_bounds(at_or_above(tally.positive)[:, 0], total, variance)
    return np.stack([tally.values, total / total[0], *bounds])[:, ::-1]


def _points(curve: Floats) -> list[Point]:
    kept = np.unique(np.linspace(0, curve.shape[1] - 1, MOST_POINTS).round().astype(int))
    return [Point(cut, share, Estimate(*rest)) for cut, share, *rest in curve.T[kept].tolist()]
