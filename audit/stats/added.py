"""The crashes that narratives add to a coded field, by factor, year and severity.

The rate of a yes is estimated among the crashes whose coded field is negative. A map fitted to all
crashes overstates it, because most true cases at any probability are the ones already coded.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit.stats.curve import hull
from audit.stats.estimate import Estimate, Floats, Ints, Mask
from audit.stats.reference import Reference
from audit.stats.uncoded import CodedField, stated

NO_NEGATIVES = "No labelled pair has a negative coded field."
NO_RANKS = "Ranks need an added count for every factor."


@dataclass(frozen=True)
class Count:
    coded: float
    added: Estimate


@dataclass(frozen=True)
class Factor:
    """Rank 1 has the most crashes. `paper` sums the recalibrated probability, as the paper does."""

    coded: float
    added: Estimate
    by_year: dict[str, Count]
    by_severity: dict[str, Count]
    unknown: float
    paper: float | None
    rank_before: int | None = None
    rank_after: Estimate | None = None


@dataclass(frozen=True)
class Added:
    """`total` adds up the factors that have an estimate: a crash counts once for each."""

    factors: dict[str, Factor]
    total: Factor


def added_counts(
    reference: Reference,
    *,
    coded: Floats,
    year: Ints,
    severity: Ints,
    fields: Mapping[str, CodedField],
    years: Sequence[str],
    severities: Sequence[str],
    scale: float = 1,
    paper_maps: Mapping[str, Callable[[Floats], Floats]] | None = None,
) -> Added:
    """`coded`, `year` and `severity` have an entry per pair; `fields` has one per coded question.

    The reference is that of the run that the sample was drawn from. Counts are multiplied by
    `scale`, the size of the corpus over that of the population.
    """
    rng = np.random.default_rng([reference.seed, 3])
    names = list(fields)
    index = np.array([reference.questions.index(name) for name in names], int)
    own = np.isin(reference.question, index)
    row = np.zeros(len(reference.questions), int)
    row[index] = np.arange(len(index))
    pairs = replace(reference.subset(own), question=row[reference.question[own]])
    used = (coded[own] == 0) & pairs.labelled
    group = np.c_[year, len(years) + severity.astype(int)][own]
    splits = [slice(len(years)), slice(len(years), None)]
    counted = scale * np.array([fields[n].coded for n in names]).reshape(
        -1, len([*years, *severities])
    )
    negatives = np.array([fields[n].negatives.count.sum() for n in names])
    started = (np.bincount(pairs.question, used, len(names)) > 0) | (negatives == 0)
    found = np.bincount(pairs.question, used & (pairs.label == 1), len(names)) > 0
    draws = np.zeros((*counted.shape, 2, 4))
    if used.any():
        draws = stated(pairs, used, group, list(fields.values()), splits, rng)
        # The rest of the corpus differs by chance from its random rows.
        noise = rng.normal(size=draws.shape) * np.sqrt(scale * max(scale - 1, 0) * draws)
        draws = (scale * draws + noise).clip(0)
    # One set of central draws gives every estimate, so that all of them add up.
    order = draws[started, splits[0], 0].sum(axis=(0, 1)).argsort()
    central = order[len(order) // 4 : -(len(order) // 4)]
    by_year, by_severity = (draws[:, split, 0][..., central].mean(-1) for split in splits)
    level = by_year.sum(axis=1, keepdims=True) / by_severity.sum(axis=1, keepdims=True).clip(1e-9)
    points = np.c_[by_year, by_severity * level]

    def factor(rows: Mask) -> Factor:
        chosen = [name for name, taken in zip(names, rows, strict=True) if taken]
        before, point, spread = (part[rows].sum(axis=0) for part in (counted, points, draws))

        def count(groups: slice) -> Count:
            added = _estimate(point[groups].sum(), spread[groups].sum(axis=0))
            if not found[rows].any():  # only the prior would rule out a field that misses nothing
                added = replace(added, low=0)
            known = rows.any() and started[rows].all()
            return Count(
                float(before[groups].sum()), added if known else Estimate(reason=NO_NEGATIVES)
            )

        whole, parts = count(splits[0]), [count(slice(g, g + 1)) for g in range(len(before))]
        paper = None
        if paper_maps and all(name in paper_maps for name in chosen):
            seen = [(fields[name].negatives, paper_maps[name]) for name in chosen]
            paper = scale * float(sum(part.count @ mapped(part.p) for part, mapped in seen))
        return Factor(
            whole.coded,
            whole.added,
            dict(zip(years, parts[splits[0]], strict=True)),
            dict(zip(severities, parts[splits[1]], strict=True)),
            scale * sum(fields[name].unknown for name in chosen),
            paper,
        )

    before = counted[:, splits[0]].sum(axis=1)
    after = _ranks(before + by_year.sum(axis=1))
    ranks = _ranks(before[:, None, None] + draws[:, splits[0]].sum(axis=1))
    factors = {
        name: replace(
            factor(np.arange(len(names)) == q),
            rank_before=int(_ranks(before)[q]),
            rank_after=_rank(after[q], ranks[q]) if started.all() else Estimate(reason=NO_RANKS),
        )
        for q, name in enumerate(names)
    }
    total = factor(started)
    if started.any() and not started.all():
        waiting = ", ".join(np.array(names)[~started])
        note = f"This leaves out the factors with no count yet: {waiting}."
        total = replace(total, added=replace(total.added, reason=note))
    return Added(factors, total)


def _ranks(crashes: Floats) -> Floats:
    return 1.0 + (crashes[None] > crashes[:, None]).sum(axis=1)


def _estimate(point: float, draws: Floats) -> Estimate:
    low, high = hull(draws)
    return Estimate(point, min(low, point), max(high, point))


def _rank(point: float, draws: Floats) -> Estimate:
    low, high = hull(draws)
    return Estimate(point, min(np.floor(low), point), max(np.ceil(high), point))
