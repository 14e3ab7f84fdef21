"""The paper's review budget: the flags that must be read for the rest to meet a precision.

It is an estimate for planning. Routing certifies its thresholds and does not use this.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import Floats, Ints, Mask, ratio
from audit.stats.reference import Reference
from audit.stats.splits import Spread, halves, other_half
from audit.stats.tally import Tally, at_or_above

SPLITS = 50
BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)


@dataclass(frozen=True, eq=False)
class Flags:
    """One question's flags in the whole population."""

    position: Ints
    p: Floats


@dataclass(frozen=True)
class Budget:
    flags: float
    pairs: Spread | None  # to read
    narratives: Spread | None  # distinct, to read; unknown without the population
    precision: Spread | None  # of what is accepted, in the half that did not choose the threshold
    missed: float | None  # the share of those halves in which it is below the target


def review_budget(
    reference: Reference,
    target: float,
    population: Sequence[Flags] | None = None,
    scale: float = 1.0,
    splits: int = SPLITS,
) -> tuple[list[Budget], Budget]:
    """Budgets per question and overall. `scale` turns the population's counts into a year's."""
    member = halves(reference, splits)
    counts = np.zeros((len(reference.questions), 4, 2 * splits))  # flags, to read, accepted, hits
    cuts = []
    for question, (flags, to_read, accepted, hits) in enumerate(counts):
        own = (reference.question == question) & reference.labelled & reference.flag
        tally = _tally(reference, own, member)
        cuts.append(cut := _lowest_passing(tally, target))
        above = tally.values[:, None] >= cut
        total, positive = other_half(tally.total), other_half(tally.positive)
        accepted += (total * above).sum(axis=0)
        hits += (positive * above).sum(axis=0)
        if population is None:
            flags += reference.weight[own].sum()
            to_read += reference.weight[own] @ (reference.p[own, None] < cut)
        else:
            flags += len(population[question].p)
            to_read += np.searchsorted(np.sort(population[question].p), cut)

    def budget(counts: Floats, narratives: Floats) -> Budget:
        flags, to_read, accepted, hits = counts
        precision = ratio(hits, accepted)
        judged = precision[accepted > 0]
        return Budget(
            float(flags[0] * scale),
            Spread.of(to_read * scale),
            None if population is None else Spread.of(narratives * scale),
            Spread.of(precision),
            float(np.mean(judged < target - 1e-12)) if judged.size else None,
        )

    distinct = _distinct_narratives(population or [], cuts)
    return [budget(own, own[1]) for own in counts], budget(counts.sum(axis=0), distinct)


def _tally(reference: Reference, own: Mask, member: Mask) -> Tally:
    weights = reference.weight[own, None] * member[own]
    return Tally.of(reference.p[own], reference.label[own], weights)


def _lowest_passing(tally: Tally, target: float) -> Floats:
    """Per half, the lowest probability to accept: 0 for every flag, infinity for none."""
    total = at_or_above(tally.total)
    passes = (tally.total > 0) & (at_or_above(tally.positive) >= (target - 1e-12) * total)
    lowest = np.where(passes, tally.values[:, None], np.inf).min(axis=0, initial=np.inf)
    sampled = np.where(tally.total > 0, tally.values[:, None], np.inf).min(axis=0, initial=np.inf)
    return np.where(passes.any(axis=0) & (lowest == sampled), 0, lowest)


def _distinct_narratives(population: Sequence[Flags], cuts: list[Floats]) -> Floats:
    """Per half, the narratives with a flag to read. A bit per half keeps millions in memory."""
    halves = len(cuts[0])
    size = max((int(flags.position.max(initial=0)) for flags in population), default=0) + 1
    read = np.zeros((size, -(-halves // 8)), np.uint8)
    for flags, cut in zip(population, cuts, strict=False):
        steps = np.unique(np.r_[0, cut])
        bits = np.packbits(steps[:, None] < cut, axis=1)
        read[flags.position] |= bits[np.searchsorted(steps, flags.p, side="right") - 1]
    per_byte = [np.bincount(byte, minlength=256) @ BITS for byte in read.T]
    return np.concatenate(per_byte)[:halves].astype(float)
