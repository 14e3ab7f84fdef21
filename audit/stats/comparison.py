"""Two runs on the same labels. The weights stay those of the run that the sample was drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import bdtr

from audit.stats.calibration import Significance
from audit.stats.direct import direct
from audit.stats.estimate import TAIL, Estimate, Floats, Mask, ratio
from audit.stats.landscape import Landscape
from audit.stats.measures import FORMULAS, Measures, tallies
from audit.stats.reference import Reference, sum_by
from audit.stats.shares import variance_weights
from audit.stats.unseen import unseen

PAIRED = ("precision", "recall", "f1", "accuracy", "kappa", "brier")


@dataclass(frozen=True)
class McNemar:
    """`exact_p_value` counts sampled pairs alike, and `weighted` speaks for the population."""

    only_first_right: int
    only_second_right: int
    exact_p_value: float
    weighted: Significance


@dataclass(frozen=True)
class Comparison:
    """A difference is the second run's figure minus the first's."""

    labels: int
    first: Measures
    second: Measures
    difference: dict[str, Estimate]
    mcnemar: McNemar


def as_run(drawn: Reference, p: Floats, population: Sequence[Landscape] | None) -> Reference:
    """`drawn.with_run`, in which a question that the run has not scored has no population."""
    if population is not None:
        drawn = replace(drawn, sizes=drawn.sizes * [[part.count.any()] for part in population])
    return drawn.with_run(p, population)


def compare(first: Reference, second: Reference) -> tuple[list[Comparison], Comparison]:
    """Per question and overall. The two references must hold the same pairs in the same order."""
    sizes = np.minimum(first.sizes, second.sizes)
    first, second = replace(first, sizes=sizes), replace(second, sizes=sizes)
    pairing, started = _Pairing(first, second), first.labels.any(axis=1)
    scopes = np.vstack([np.eye(len(first.questions)) > 0, started])
    comparisons = []
    for questions, a, b in zip(scopes, direct(first).rows, direct(second).rows, strict=True):
        cells = np.repeat(questions, first.sizes.shape[1])
        # A stratum with no label could favour either run by any amount, which pairing cannot see.
        complete = (first.labels > 0)[questions][first.sizes[questions] > 0].all()
        difference = {}
        for name in (*PAIRED, "ece"):
            found = _unpaired(getattr(a, name), getattr(b, name))
            if name in PAIRED and complete and found.estimate is not None:
                low, high = (pairing.bound(name, cells, direction) for direction in (-1, 1))
                found = replace(found, low=min(low, found.estimate), high=max(high, found.estimate))
            difference[name] = found
        own = questions[first.question] & first.labelled
        test = mcnemar(first, second, own)
        comparisons.append(Comparison(int(own.sum()), a, b, difference, test))
    return comparisons[:-1], comparisons[-1]


def mcnemar(first: Reference, second: Reference, among: Mask) -> McNemar:
    """With equal weights and one pair per narrative, z squared is McNemar's chi-square."""
    gain = among * (1 * (second.flag == second.label) - (first.flag == first.label))
    lost, won = int((gain < 0).sum()), int((gain > 0).sum())
    by_narrative = np.bincount(first.cluster, np.sqrt(variance_weights(first)) * gain)
    reason = "The runs differ on no labelled pair, or only in strata that were read in full."
    weighted = Significance.of(first.weight @ gain, by_narrative @ by_narrative, reason)
    return McNemar(lost, won, min(2 * float(bdtr(min(lost, won), lost + won, 0.5)), 1), weighted)


def _unpaired(a: Estimate, b: Estimate) -> Estimate:
    """Newcombe's interval for a difference, from the two intervals alone."""
    if a.estimate is None or b.estimate is None:
        return Estimate(reason=a.reason if a.estimate is None else b.reason)
    a_low, a_high, b_low, b_high = (
        (bound or 0) - (x.estimate or 0) for x in (a, b) for bound in (x.low, x.high)
    )
    point = b.estimate - a.estimate
    return Estimate(point, point - np.hypot(b_low, a_high), point + np.hypot(b_high, a_low))


class _Pairing:
    """Both runs' totals under the same replicates, and the labels that coders may not have seen.

    As in the direct intervals, a bound gets one unseen label: of the kind, and in the stratum,
    that moves the difference most. A kind is each run's side of the threshold and a label.
    """

    def __init__(self, first: Reference, second: Reference) -> None:
        cells, runs = first.sizes.size, (first, second)
        weights = np.c_[first.weight, first.replicates]
        rows = [row for run in runs for row in tallies(run.p, run.flag, run.label)]
        # Of shape (totals, runs, cells, 1 + repeats), with the estimate first.
        sums = np.stack([sum_by(first.cell, weights, cells, times=row) for row in rows])
        self.totals = sums.reshape(2, -1, *sums.shape[1:]).swapaxes(0, 1)
        self.mean = np.nan_to_num(ratio(self.totals, self.totals[:4].sum(axis=0)))

        anywhere = np.broadcast_to([0.0, 1.0], first.span.shape)
        free = unseen(replace(first, span=anywhere, aligned=False, population=None))
        self.draws = free.replicates[0]
        a, b = map(unseen, runs)
        # Where the flags agree, squared errors differ by no more than they have been seen to.
        agreed = first.labelled & (first.flag == second.flag)
        reach = np.abs(rows[4] - rows[9])[agreed].max(initial=0)
        kinds, room = [], []
        for side_a, side_b, label, sign in product(range(2), range(2), range(2), (-1, 1)):
            pair = np.stack([a.tally[:, side_a, :, label], b.tally[:, side_b, :, label]], axis=1)
            if side_a == side_b:
                pair[4, 1] = (pair[4, 0] + sign * reach).clip(0, 1)
            kinds.append(pair)
            room.append(np.minimum(a.typical[side_a], b.typical[side_b]))
        self.kinds, self.typical = np.stack(kinds, axis=2), np.stack(room)
        self.most = np.where(self.typical < free.typical[0], self.typical, np.inf)

    def bound(self, name: str, cells: Mask, direction: int) -> float:
        def difference(totals: Floats) -> Floats:
            a, b = FORMULAS[name](totals.clip(0))
            return np.nan_to_num(b - a, nan=direction)

        totals = self.totals[:, :, cells].sum(axis=2)
        moves = (self.kinds - self.mean[:, :, None, :, 0]) * self.typical
        gains = direction * difference(totals[..., :1, None] + moves)
        best = np.where(cells & (self.typical > 0), gains, -np.inf).argmax()
        kind, cell = np.unravel_index(best, gains.shape)
        pairs = np.minimum(self.draws[cell], self.most[kind, cell]) * cells[cell]
        move = self.kinds[:, :, kind, cell, None] - self.mean[:, :, cell, 1:]
        values = [direction * difference(totals[..., 1:] + x * move) for x in (0, pairs)]
        return direction * float(np.quantile(np.maximum(*values), 1 - TAIL))
