"""Would another flag threshold give a better F1? Tuned on one half, judged on the other."""

from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import Floats, Ints, ratio
from audit.stats.reference import Reference
from audit.stats.splits import Spread, both_halves, halves, in_batches, other_half
from audit.stats.tally import Tally, at_or_above

SPLITS = 200
FEWEST_POSITIVES = 5


@dataclass(frozen=True)
class Tuning:
    """`best` is the lowest probability to flag, chosen on all labels; the rest is out of fold."""

    best: float | None = None
    chosen: Spread | None = None
    f1: Spread | None = None
    gain: Spread | None = None  # over the study's threshold
    reason: str | None = None


def tune_thresholds(reference: Reference, splits: int = SPLITS) -> tuple[list[Tuning], Tuning]:
    """One tuning per question, and the overall effect of using them all."""
    member = halves(reference, splits)
    too_few = Tuning(reason=f"Tuning needs at least {FEWEST_POSITIVES} positive labels.")
    tunings, overall = [], np.zeros((2, 2, splits))
    for question in range(len(reference.questions)):
        own = (reference.question == question) & reference.labelled
        p, label, weight = reference.p[own], reference.label[own], reference.weight[own]
        flag = reference.flag[own]
        # Twice the hits, and flags plus positives: F1's two sides, before and after tuning.
        sides = np.tile([[weight @ (2 * flag * label)], [weight @ (flag + label)]], (2, 1, splits))
        if label.sum() < FEWEST_POSITIVES:
            tunings.append(too_few)
        else:
            batches = (Tally.of(p, label, weight[:, None] * b) for b in in_batches(member[own]))
            found = [_cross_fit(tally, reference.threshold) for tally in batches]
            cuts, hits, flags = map(np.concatenate, zip(*found, strict=True))
            sides[1] = 2 * hits, flags + weight @ label
            whole = Tally.of(p, label, weight)
            best, chosen = whole.values[_best_rows(whole)[0]], Spread.of(cuts)
            tunings.append(Tuning(float(best), chosen, *_effect(sides)))
        overall += sides
    if all(tuning.reason for tuning in tunings):
        return tunings, too_few
    return tunings, Tuning(None, None, *_effect(overall))


def _best_rows(tally: Tally) -> Ints:
    """Per column, the row from which to flag. Of equally good ones it is the highest."""
    hits, flags = at_or_above(tally.positive), at_or_above(tally.total)
    f1 = hits / np.maximum(flags + hits[0], np.finfo(float).tiny)
    return len(f1) - 1 - f1[::-1].round(12).argmax(axis=0)


def _cross_fit(tally: Tally, usual: float) -> tuple[Floats, Floats, Floats]:
    """The halves' thresholds, and each split's hits and flags when its halves swap them.

    A half with no positive keeps the `usual` threshold.
    """
    tuned = tally.positive.any(axis=0)
    rows = np.where(tuned, _best_rows(tally), np.searchsorted(tally.values, usual, side="right"))
    flagged = np.arange(len(tally.values))[:, None] >= other_half(rows)
    hits, flags = (both_halves((x * flagged).sum(axis=0)) for x in (tally.positive, tally.total))
    return tally.values[rows[tuned]], hits, flags


def _effect(sides: Floats) -> tuple[Spread | None, Spread | None]:
    before, after = ratio(sides[:, 0], sides[:, 1])
    return Spread.of(after), Spread.of(after - before)
