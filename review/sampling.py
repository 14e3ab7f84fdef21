"""Draw a stratified audit sample by permanent random numbers.

Every narrative has one seeded number, and each stratum of each question is a line in the order
of those numbers. A sample is the head of every line: a simple random sample of each stratum, in
which questions share narratives, and a top-up or a replacement is the next in line.
"""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import ceil, isfinite

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coding.errors import Refusal
from review.pace import Ints, Pace
from review.strata import STRATA, flagged_strata, stratify, stratum_names

FEWEST_PER_STRATUM = 2
MOST_PER_STRATUM = 50_000
MOST_PAIRS = 100_000  # an audit holds every pair's replicate weights in memory
PRECISION_STAKE = 3
SHARED_COST = 0.25
LARGEST_SEED = 2**63 - 1
# Streams of our own: a corpus may itself have been sampled or sorted with NumPy and the same seed.
NUMBERS, ORDER = 0xD0B1E, 0xD0B1F


@dataclass(frozen=True, eq=False)
class Pairs:
    position: Ints
    question: Ints
    stratum: Ints


@dataclass(frozen=True, eq=False)
class Lines:
    """All that a draw needs of a run. Arrays have the shape (questions, strata)."""

    sizes: Ints
    mean_p: NDArray[np.float64]
    heads: tuple[Ints, ...]  # positions, first in line first, for each cell of `sizes.flat`
    threshold: float

    @property
    def available(self) -> Ints:
        return np.reshape([len(head) for head in self.heads], self.sizes.shape)

    def without(self, excluded: Collection[int]) -> Lines:
        """The next in line move up for the excluded narratives. Stratum sizes stay as they are."""
        gone = np.fromiter(excluded, np.int64)
        heads = tuple(head[~np.isin(head, gone)] for head in self.heads)
        return Lines(self.sizes, self.mean_p, heads, self.threshold)

    def take(self, counts: ArrayLike, existing: ArrayLike = 0) -> Pairs:
        """The first `counts` of each line, less the first `existing`."""
        first, last = (np.broadcast_to(n, self.sizes.shape).flat for n in (existing, counts))
        taken = [head[a:b] for head, a, b in zip(self.heads, first, last, strict=True)]
        cell = np.repeat(np.arange(len(taken)), [len(part) for part in taken])
        return Pairs(np.concatenate(taken), cell // STRATA, cell % STRATA)


def choose_seed(given: int | None) -> int:
    """The given seed, checked. Without one, a fresh one that is short enough to retype."""
    if given is None:
        return secrets.randbelow(10**6)
    if not 0 <= given <= LARGEST_SEED:
        raise Refusal(f"The seed must be a whole number from 0 to {LARGEST_SEED}.")
    return given


def narrative_numbers(seed: int, narratives: int) -> NDArray[np.uint64]:
    """Raw generator output, which NumPy keeps the same across its versions and for any length."""
    if seed < 0:
        raise Refusal("The seed must not be negative.")
    return np.random.PCG64([seed, NUMBERS]).random_raw(narratives)


def line_up(
    columns: Iterable[NDArray[np.float64]],
    *,
    seed: int,
    threshold: float = 0.5,
    depth: int = MOST_PER_STRATUM,
) -> Lines:
    """Reduce each question's probabilities, by position, to the first `depth` of its lines.

    NaN marks a pair outside the population. Only one column is held at a time.
    """
    numbers = np.empty(0, np.uint64)
    sizes, means, heads = [], [], []
    for p in columns:
        if len(p) > len(numbers):
            numbers = narrative_numbers(seed, len(p))
        stratum = stratify(p, threshold)
        for h in range(STRATA):
            line = np.flatnonzero(stratum == h)
            sizes.append(len(line))
            means.append(p[line].mean() if len(line) else 0.0)
            if len(line) > depth:
                line = line[np.argpartition(numbers[line], depth)[:depth]]
            heads.append(line[np.argsort(numbers[line])])
    if not any(sizes):
        raise Refusal("The run has no probability for any narrative that can be sampled.")
    shape = (-1, STRATA)
    return Lines(np.reshape(sizes, shape), np.reshape(means, shape), tuple(heads), threshold)


def allocate(lines: Lines, hours: float, pace: Pace, existing: Ints | None = None) -> Ints:
    """The largest counts, of shape (questions, strata), that fit the hours.

    For a top-up, the hours pay for what is added to `existing`, and the result includes both.
    """
    if not (isfinite(hours) and hours > 0):
        raise Refusal("The coder-hours must be a number above zero.")
    existing = np.zeros_like(lines.sizes) if existing is None else existing
    most = np.maximum(lines.available, existing)
    fewest = np.clip(FEWEST_PER_STRATUM, existing, most)
    merit = _merit(lines)

    def counts(scale: float) -> Ints:
        return np.clip(scale * merit, fewest, most).astype(np.int64)

    def cost(scale: float) -> float:
        return pace.hours(lines.take(counts(scale), existing).position)

    if cost(0) > hours:
        raise Refusal(
            f"{hours:g} coder-hours are too few: two pairs from each stratum of each question "
            f"take {ceil(cost(0) * 100) / 100:g} hours."
        )
    low, high = 0.0, 1 / merit.max()
    while cost(high) <= hours and (counts(low) < most).any():
        _within_limit(counts(high))
        low, high = high, 2 * high
    while (counts(high) - counts(low)).sum() > 1 and high - low > 1e-9 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if cost(middle) <= hours else (low, middle)
    if existing.any() and (counts(low) == existing).all():
        full = (existing == most).all()
        raise Refusal(
            "Every pair that can be drawn is already in the sample."
            if full
            else f"{hours:g} coder-hours are too few to add a pair to the sample."
        )
    return _within_limit(counts(low))


def _within_limit(counts: Ints) -> Ints:
    if counts.sum() > MOST_PAIRS:
        raise Refusal(f"A sample holds at most {MOST_PAIRS:,} pairs. Ask for fewer.")
    return counts


def guessed_rate(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """A guess at the share of positives, before any label: it steers effort, never an estimate."""
    odds = (p / np.maximum(1 - p, 1e-9)) ** 1.63 / np.e
    return (odds / (1 + odds)).clip(0.001, 0.9)


def _merit(lines: Lines) -> NDArray[np.float64]:
    """Neyman's allocation, with costs, for every question's positives and its precision."""
    sizes, rate, flagged = lines.sizes, guessed_rate(lines.mean_p), flagged_strata(lines.threshold)
    positives, flags = (np.maximum((sizes * x).sum(1, keepdims=True), 1) for x in (rate, flagged))
    stake = 1 / (positives * positives.mean()) + PRECISION_STAKE * flagged / flags**2
    # The questions' largest strata begin with the same narratives, which are read only once.
    cost = np.where(2 * sizes > sizes.sum(axis=1, keepdims=True), SHARED_COST, 1)
    return sizes * np.sqrt(rate * (1 - rate) * stake / cost)


def set_by_hand(
    lines: Lines, wanted: ArrayLike, questions: Sequence[str], existing: Ints | None = None
) -> Ints:
    """Check an analyst's counts: one per stratum, or a row of them per question.

    A count is cut to the size of its stratum, and never falls below what is drawn already.
    """
    counts = np.asarray(wanted, float)
    if counts.shape not in (lines.sizes.shape, (STRATA,)):
        raise Refusal(f"Give {STRATA} counts for each question, one for each stratum.")
    if not (np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))).all():
        raise Refusal("Each count must be a whole number, zero or more.")
    if (np.minimum(counts, lines.sizes) > MOST_PER_STRATUM).any():
        raise Refusal(f"At most {MOST_PER_STRATUM:,} pairs can be drawn from one stratum.")
    counts = np.maximum(np.minimum(counts, lines.available), 0 if existing is None else existing)
    for q, h in np.argwhere(counts < np.minimum(FEWEST_PER_STRATUM, lines.available)).tolist():
        raise Refusal(
            f"Stratum {stratum_names(lines.threshold)[h]} of {questions[q]} needs at least "
            f"{min(FEWEST_PER_STRATUM, lines.available[q, h])}, or nothing can be said about it."
        )
    if existing is not None and (counts == existing).all():
        raise Refusal("These counts add nothing to the sample.")
    return _within_limit(counts.astype(np.int64))


def shuffled(position: Ints, *, seed: int, top_up: int = 0) -> Ints:
    """The distinct narratives in the order for coders, which is independent of their numbers."""
    narratives = np.unique(position)
    return narratives[np.random.PCG64([seed, ORDER, top_up]).random_raw(len(narratives)).argsort()]
