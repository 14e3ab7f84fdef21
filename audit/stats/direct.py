"""Direct estimates: weighted ratios, with intervals that assume nothing about the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from audit.stats.calibration_error import calibration_errors
from audit.stats.estimate import TAIL, Floats, Ints, ratio
from audit.stats.measures import FORMULAS, Measures, Results, bounded, measures, tallies
from audit.stats.reference import Reference, sum_by
from audit.stats.unseen import Unseen, unseen
from review.strata import flagged_strata

Formula = Callable[[Floats], Floats]


def direct(reference: Reference) -> Results:
    """Every measure, per question and over all pairs of the questions that have a label."""
    extra = unseen(reference)
    bounds = direct_bounds(reference, extra)
    bounds["ece"] = np.transpose(calibration_errors(reference, extra))

    # A rate borrowed from below the threshold is no precision: it would often be a plain zero.
    read = np.bincount(
        reference.question, reference.flag & reference.labelled, len(reference.sizes)
    )
    bounds["precision"][:, np.r_[read, read.sum()] == 0] = np.nan

    def block(scope: int, labels: Ints, note: str | None = None) -> Measures:
        found = {
            name: bounded(name, point[scope], low[scope], high[scope], note)
            for name, (point, low, high) in bounds.items()
        }
        return measures(found if labels.any() else {})

    return Results(
        {name: block(q, reference.labels[q]) for q, name in enumerate(reference.questions)},
        block(-1, reference.labels, left_out(reference)),
    )


def left_out(reference: Reference) -> str | None:
    """The note on an overall figure that cannot speak for every question."""
    waiting = ~reference.labels.any(axis=1) & reference.sizes.any(axis=1)
    names = ", ".join(np.array(reference.questions)[waiting])
    return f"This leaves out the questions with no label yet: {names}." if names else None


def direct_bounds(
    reference: Reference, extra: Unseen, names: tuple[str, ...] = tuple(FORMULAS)
) -> dict[str, Floats]:
    """Estimate, low and high of each measure, of shape (3, questions + 1). Overall comes last."""
    mix = _mix(reference)
    cells = np.arange(reference.sizes.size).reshape(reference.sizes.shape)
    sizes = (reference.sizes * reference.labels.any(axis=1, keepdims=True)).ravel()
    empty = sizes * (reference.labels.ravel() == 0)
    scopes = [_Scopes(own, mix, sizes, empty, extra) for own in (cells, cells.reshape(1, -1))]
    return {name: np.hstack([s.interval(FORMULAS[name]) for s in scopes]) for name in names}


def _mix(reference: Reference) -> Floats:
    """Each cell's mean tally, of shape (totals, cells, 1 + repeats): the estimate comes first."""
    cells = reference.sizes.size
    tally = tallies(reference.p, reference.flag, reference.label)
    sums = np.stack(
        [
            np.c_[
                np.bincount(reference.cell, row * reference.weight, cells),
                sum_by(reference.cell, reference.replicates, cells, times=row),
            ]
            for row in tally
        ]
    )
    mix = np.nan_to_num(ratio(sums, sums[:4].sum(axis=0)))[:, reference.donor]
    if reference.aligned:
        # A rate borrowed from across the threshold does not bring its flags along.
        side = np.tile(flagged_strata(reference.threshold), len(reference.questions))
        crossed = side != side[reference.donor]
        mix[:, crossed] = mix[:, crossed][[2, 3, 0, 1, 4]]
    return mix


class _Scopes:
    """Intervals for several sets of cells at once: `cells` has a row for each set."""

    def __init__(
        self, cells: Ints, mix: Floats, sizes: Floats, empty: Floats, extra: Unseen
    ) -> None:
        self.cells, self.mix, self.extra, self.empty = cells, mix, extra, empty[cells]
        self.sizes = sizes
        self.totals = np.einsum("tscr,sc->tsr", mix[:, cells], sizes[cells])
        # What turning an average pair into each kind adds: (totals, side, set, cell, kind).
        self.turn = extra.tally[:, :, cells] - mix[:, None, cells, :1]
        # An unseen label speaks for all strata of its set, but for no more pairs than they hold.
        self.most = extra.room[:, cells].sum(axis=2, keepdims=True)
        self.moves = self.turn * np.minimum(extra.typical[:, cells], self.most)[..., None]
        # Moves are compared from just inside the range, where a zero cannot hide their direction.
        nudge = 1e-6 * (self.turn * ((extra.room > 0) * sizes)[:, cells, None]).mean(axis=(1, 3, 4))
        self.start = self.totals[..., 0] + nudge

    def interval(self, formula: Formula) -> Floats:
        point = formula(self.totals[..., 0])
        return np.stack([point, self._bound(formula, -1), self._bound(formula, 1)])

    def _bound(self, formula: Formula, direction: int) -> Floats:
        def gain(moves: Floats) -> Floats:
            start = self.start[:, None, :, None, None]
            return np.nan_to_num(direction * (formula(start + moves) - formula(start)))

        totals, sets = self.totals[..., 1:].copy(), np.arange(len(self.cells))
        cell, pairs, tally = [], [], []
        for side, gains in enumerate(gain(self.moves).reshape(2, len(sets), -1)):
            column, kind = np.divmod(gains.argmax(axis=1), 2)
            cell.append(self.cells[sets, column])
            most = self.most[side] * (gains.max(axis=1, keepdims=True) > 0)
            pairs.append(np.minimum(self.extra.replicates[side, cell[side]], most))
            tally.append(self.extra.tally[:, side, cell[side], kind, None])
        # Two unseen labels in one stratum dilute each other as well as the labels that were seen.
        shares = (
            np.stack(pairs)
            / np.maximum(self.sizes[cell[0], None], 1e-300)
            * (cell[0] == cell[1])[:, None]
        )
        diluted = np.nan_to_num(ratio(1 - shares[::-1], 1 - shares.prod(axis=0)), nan=0.5)
        for side in range(2):
            totals += pairs[side] * diluted[side] * (tally[side] - self.mix[:, cell[side], 1:])
        if self.empty.any():
            possible = self.extra.room[:, self.cells, None] > 0
            gains = np.where(possible, gain(self.turn * self.empty[..., None] * 1e-3), -np.inf)
            for row, place in np.argwhere(self.empty):
                sides, kinds = np.unravel_index(gains[:, row, place].argmax(), (2, 2))
                at = self.cells[row, place]
                worst = self.extra.tally[:, sides, at, kinds, None] - self.mix[:, at, 1:]
                totals[:, row] += self.empty[row, place] * worst
        # A replicate with no denominator could have any value.
        values = np.nan_to_num(formula(totals.clip(0)), nan=direction)
        return np.quantile(values, 0.5 + direction * (0.5 - TAIL), axis=1)


@dataclass(frozen=True)
class Design:
    """Kish's effective number of labels, and the labels that one effective label costs."""

    labels: int
    positives: int
    unlabelled: int
    effective_size: float | None
    design_effect: float | None


def design_effect(reference: Reference) -> Design:
    """Use `reference.only(q)` for one question."""
    labels, weight = int(reference.labelled.sum()), reference.weight
    counts = (labels, int((reference.label == 1).sum()), len(weight) - labels)
    if not labels:
        return Design(*counts, None, None)
    size = float(weight.sum() ** 2 / (weight**2).sum())
    return Design(*counts, size, labels / size)


@dataclass(frozen=True)
class Sensitivity:
    unlabelled: int
    as_errors: Results
    as_correct: Results


def sensitivity(reference: Reference) -> Sensitivity:
    """The audit if every pair without a label were a model error, and if none were."""
    as_errors, as_correct = (
        direct(replace(reference, label=np.where(reference.labelled, reference.label, answer)))
        for answer in (~reference.flag, reference.flag)
    )
    return Sensitivity(int((~reference.labelled).sum()), as_errors, as_correct)
