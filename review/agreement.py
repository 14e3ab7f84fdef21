"""How far coders agree beyond chance, with answers taken as unordered categories.

The coefficients and standard errors are those of Gwet's Handbook of Inter-Rater Reliability,
which allow for missing ratings. A standard error is zero when no two coders have differed yet, so
the intervals do not use it. They come from a Bayesian bootstrap of narratives with one unseen pair
added against each bound, which for a plain share is the Clopper-Pearson interval.

>>> found = agreement(count_answers([0, 0, 1, 1, 2, 2], [0, 0, 0, 1, 1, 1], categories=2))
>>> round(found.fleiss.estimate, 3)
0.333
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

Floats = NDArray[np.float64]
# From sums over pairs, in the last axis, to a coefficient. The first two sums count all pairs
# and those with at least two verdicts.
Formula = Callable[[Floats], Floats]

TAIL, REPLICATES, GROUPS = 0.025, 2000, 200
TOO_FEW = "No pair has two verdicts yet."
ALL_ALIKE = "Every verdict is the same, so agreement cannot be told from chance."
NO_YES = "No coder has answered yes."


@dataclass(frozen=True)
class Coefficient:
    """An estimate with its 95% interval, or the reason that there is none."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    standard_error: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Agreement:
    observed: Coefficient
    fleiss: Coefficient
    alpha: Coefficient
    ac1: Coefficient
    # When one coder gives the first category, how often another does too.
    positive: Coefficient


def count_answers(pair: ArrayLike, answer: ArrayLike, categories: int) -> Floats:
    """Verdicts by pair and category, from each verdict's pair and category number."""
    pairs, row = np.unique(pair, return_inverse=True)
    cells = row * categories + np.asarray(answer, np.int64)
    counts = np.bincount(cells, minlength=len(pairs) * categories)
    return counts.reshape(-1, categories).astype(float)


def agreement(counts: ArrayLike, narrative: ArrayLike | None = None) -> Agreement:
    """From counts of shape (pairs, categories). Give `narrative` if pairs share narratives."""
    counts = np.asarray(counts, float)
    kinds = counts.shape[1]
    sums = _by_narrative(_features(counts), narrative)
    first, second = _unseen(kinds)
    unseen = _features(np.eye(kinds)[first] + np.eye(kinds)[second])

    def observed(t: Floats) -> Floats:
        return t[..., 2] / t[..., 1]

    def by_chance(t: Floats) -> Floats:
        return ((t[..., 6 : 6 + kinds] / t[..., :1]) ** 2).sum(-1)

    def fleiss(t: Floats) -> Floats:
        return _beyond(observed(t), by_chance(t))

    def ac1(t: Floats) -> Floats:
        return _beyond(observed(t), (1 - by_chance(t)) / (kinds - 1))

    def alpha(t: Floats) -> Floats:
        each = t[..., 6 + kinds :]
        verdicts = each.sum(-1)
        ratio = verdicts * (verdicts - t[..., 3]) / (verdicts**2 - (each**2).sum(-1))
        return 1 - ratio * (1 - 1 / sums[:, 6 + kinds :].sum())

    def positive(t: Floats) -> Floats:
        return t[..., 4] / t[..., 5]

    return Agreement(
        observed=_coefficient(observed, sums, unseen, TOO_FEW),
        fleiss=_coefficient(fleiss, sums, unseen, ALL_ALIKE, all_pairs=True),
        alpha=_coefficient(alpha, sums, unseen, ALL_ALIKE),
        ac1=_coefficient(ac1, sums, unseen, TOO_FEW, all_pairs=True),
        positive=_coefficient(positive, sums, unseen, NO_YES),
    )


def cohen(
    first: ArrayLike, second: ArrayLike, categories: int, narrative: ArrayLike | None = None
) -> Coefficient:
    """Cohen's kappa of two coders, from the category number that each gave to each pair."""

    def features(one: ArrayLike, other: ArrayLike) -> Floats:
        a, b = (np.eye(categories)[np.asarray(given, np.int64)] for given in (one, other))
        return np.column_stack([np.ones((len(a), 2)), (a * b).sum(1), a, b])

    def kappa(t: Floats) -> Floats:
        a, b = np.split(t[..., 3:] / t[..., :1], 2, axis=-1)
        return _beyond(t[..., 2] / t[..., 0], (a * b).sum(-1))

    sums = _by_narrative(features(first, second), narrative)
    return _coefficient(kappa, sums, features(*_unseen(categories)), ALL_ALIKE)


def share(hits: int, total: int, reason: str) -> Coefficient:
    """With its Clopper-Pearson interval, or `reason` if the total is zero."""
    if not total:
        return Coefficient(reason=reason)
    low = betaincinv(hits, total - hits + 1, TAIL) if hits else 0
    high = betaincinv(hits + 1, total - hits, 1 - TAIL) if hits < total else 1
    return Coefficient(hits / total, float(low), float(high))


def _beyond(observed: Floats, chance: Floats) -> Floats:
    return (observed - chance) / (1 - chance)


def _features(counts: Floats) -> Floats:
    """What each pair adds to the sums of which every coefficient is a function."""
    verdicts = counts.sum(1, keepdims=True)
    paired, each = verdicts >= 2, np.maximum(verdicts, 1)
    matches = counts * (counts - 1) / np.maximum(verdicts - 1, 1)
    matched = matches.sum(1, keepdims=True)
    singles = [verdicts > 0, paired, matched / each, matched, matches[:, :1]]
    return np.hstack([*singles, counts[:, :1] * paired, counts / each, counts * paired])


def _unseen(categories: int) -> tuple[list[int], list[int]]:
    """Two coders' answers to pairs that the sample may have missed: alike, and then differing."""
    return [0, categories - 1, 1, 0, 1], [0, categories - 1, 1, 1, 0]


def _by_narrative(features: Floats, narrative: ArrayLike | None) -> Floats:
    if narrative is not None:
        row = np.unique(narrative, return_inverse=True)[1]
        features = np.column_stack([np.bincount(row, column) for column in features.T])
    return features[features[:, 0] > 0]


@cache
def _weights() -> Floats:
    return np.random.default_rng(0).exponential(size=(REPLICATES, GROUPS + 1))


def _coefficient(
    formula: Formula, sums: Floats, unseen: Floats, reason: str, *, all_pairs: bool = False
) -> Coefficient:
    """`sums` has a row per narrative. `all_pairs` says that lone verdicts enter the formula."""
    total = sums.sum(0)
    if not total[1]:
        return Coefficient(reason=TOO_FEW)
    with np.errstate(all="ignore"):
        point = float(formula(total))
        if not np.isfinite(point):
            return Coefficient(reason=reason)
        # Narratives are resampled in groups, so that the work does not grow with their number.
        groups = min(GROUPS, len(sums))
        padded = np.pad(sums, ((0, -len(sums) % groups), (0, 0)))
        resampled = _weights()[:, 1 : groups + 1] @ padded.reshape(-1, groups, len(total)).sum(0)
        moved = formula(total + unseen)
        against = unseen[[np.nanargmin(moved), np.nanargmax(moved)]]
        low, high = (
            np.nanquantile(formula(resampled + _weights()[:, :1] * pair), level)
            for pair, level in zip(against, (TAIL, 1 - TAIL), strict=True)
        )
        error = _standard_error(formula, sums, all_pairs)
    return Coefficient(point, min(max(float(low), -1), point), max(float(high), point), error)


def _standard_error(formula: Formula, sums: Floats, all_pairs: bool) -> float | None:
    """By linearisation. As Gwet does, it takes the share of pairs with two verdicts as fixed."""
    total, count = sums.sum(0), len(sums)
    # The imaginary part of a tiny complex step is the gradient, with no rounding error.
    stepped: NDArray[Any] = total + 1e-20j * np.eye(len(total))
    values = formula(stepped)
    if all_pairs:
        values = values * stepped[:, 1] / stepped[:, 0] * total[0] / total[1]
    influence = sums @ (values.imag / 1e-20)
    return float(np.sqrt(count * influence.var(ddof=1))) if count > 1 else None
