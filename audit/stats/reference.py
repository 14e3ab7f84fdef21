"""What every statistic takes: the sampled pairs, their labels and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from audit.stats.estimate import Floats, Ints, Mask
from audit.stats.landscape import Landscape
from review.strata import cuts, flagged_strata, stratify

MISSING = -1


def sum_by(group: Ints, values: Floats, groups: int, times: Floats | None = None) -> Floats:
    """Sum the rows of `values`, of shape (pairs,) or (pairs, replicates), by group."""
    pairs = len(group)
    factor = np.ones(pairs) if times is None else times
    return csc_array((factor, group, np.arange(pairs + 1)), (groups, pairs)) @ values


@dataclass(frozen=True, eq=False)
class Reference:
    """One array entry per sampled pair. Build it with `from_sample` or `table.from_table`."""

    questions: tuple[str, ...]
    question: Ints  # index into `questions`
    cluster: Ints  # dense index of the narrative, the unit of every resample and split
    p: Floats
    stratum: Ints
    label: Ints  # 1, 0 or MISSING
    share: Floats  # relative weight within the stratum: 1 in a drawn sample
    sizes: Floats  # (questions, strata)
    span: Floats  # (questions, strata, 2): the lowest and highest `p` that a stratum can hold
    threshold: float
    aligned: bool  # the strata are those of `p` itself, so each is all flags or none
    counted: bool  # `sizes` count real pairs, so a stratum can be read in full
    population: tuple[Landscape, ...] | None  # of `p`, per question
    seed: int
    repeats: int

    @classmethod
    def from_sample(
        cls,
        *,
        questions: Sequence[str],
        question: ArrayLike,
        narrative: ArrayLike,
        p: ArrayLike,
        label: ArrayLike,
        sizes: ArrayLike,
        threshold: float = 0.5,
        population: Sequence[Landscape] | None = None,
        seed: int = 0,
    ) -> Reference:
        """A drawn sample. `narrative` is any key; a label is 1, 0, or MISSING, None or NaN."""
        p = np.asarray(p, float)
        label = np.asarray(label, float)
        span = np.c_[np.r_[0, cuts(threshold)], np.r_[np.nextafter(cuts(threshold), 0), 1]]
        return cls(
            questions=tuple(questions),
            question=np.asarray(question, np.int64),
            cluster=np.unique(np.asarray(narrative), return_inverse=True)[1],
            p=p,
            stratum=stratify(p, threshold),
            label=np.where(np.isnan(label), MISSING, label).astype(np.int8),
            share=np.ones(len(p)),
            sizes=np.asarray(sizes, float),
            span=np.tile(span.clip(0, 1), (len(questions), 1, 1)),
            threshold=threshold,
            aligned=True,
            counted=True,
            population=None if population is None else tuple(population),
            seed=seed,
            # Replicate weights are held whole: fewer of them keep a huge sample in memory.
            repeats=int(np.clip(10_000_000 // max(len(p), 1), 200, 1000)),
        )

    def with_run(self, p: ArrayLike, population: Sequence[Landscape] | None = None) -> Reference:
        """Another run's probabilities for the same pairs, under the same weights.

        Pairs whose `p` is NaN are dropped. To pair two runs, `subset` both to what they share.
        """
        p = np.asarray(p, float)
        summary = None if population is None else tuple(population)
        span = np.zeros_like(self.span) + np.array([0, 1])
        other = replace(self, p=p, span=span, aligned=False, population=summary)
        return other.subset(~np.isnan(p))

    def subset(self, keep: Mask) -> Reference:
        """Some of the pairs, weighted up to the same population, with the same replicates."""
        fields = ("question", "cluster", "p", "stratum", "label", "share")
        kept: dict[str, Any] = {name: getattr(self, name)[keep] for name in fields}
        return replace(self, **kept)

    def only(self, question: int) -> Reference:
        """One question, as question 0 of a reference of its own."""
        pairs, one = self.subset(self.question == question), slice(question, question + 1)
        return replace(
            pairs,
            questions=self.questions[one],
            question=np.zeros_like(pairs.question),
            sizes=self.sizes[one],
            span=self.span[one],
            population=self.population and self.population[one],
        )

    @cached_property
    def labelled(self) -> Mask:
        return self.label != MISSING

    @cached_property
    def flag(self) -> Mask:
        return self.p > self.threshold

    @cached_property
    def cell(self) -> Ints:
        """Each pair's index into `sizes.flat`."""
        return self.question * self.sizes.shape[1] + self.stratum

    @cached_property
    def labels(self) -> Ints:
        """The number of usable labels, of shape (questions, strata)."""
        counts = np.bincount(self.cell[self.labelled], minlength=self.sizes.size)
        return counts.reshape(self.sizes.shape)

    @cached_property
    def units(self) -> tuple[Ints, Floats]:
        """The cell and the summed share of each narrative's labelled pairs in that cell."""
        key = (self.cluster * self.sizes.size + self.cell)[self.labelled]
        keys, index = np.unique(key, return_inverse=True)
        return keys % self.sizes.size, np.bincount(index, self.share[self.labelled]).astype(float)

    @cached_property
    def unread(self) -> Floats:
        """The share of each stratum that has no label: the finite population correction."""
        if not self.counted:
            return np.ones(self.sizes.shape)
        return np.clip(1 - self.labels / np.maximum(self.sizes, 1), 0, 1)

    @cached_property
    def donor(self) -> Ints:
        """The flat cell whose labels speak for each flat cell: itself, if it has any.

        Otherwise it is the nearest stratum with labels, on the same side of the threshold if any.
        """
        index = np.arange(self.sizes.shape[1])
        distance = np.abs(index[:, None] - index).astype(float)
        if self.aligned:
            side = flagged_strata(self.threshold)
            distance += len(index) * (side[:, None] != side)
        nearest = np.where(self.labels[:, None, :] > 0, distance, np.inf).argmin(axis=2)
        return (nearest + len(index) * np.arange(len(self.questions))[:, None]).ravel()

    @cached_property
    def weight(self) -> Floats:
        """Zero without a label. The weights of a question with any label sum to its population."""
        return self._scaled(np.ones((len(self.p), 1)))[:, 0]

    @cached_property
    def draws(self) -> Floats:
        """One exponential number per narrative and replicate, of shape (pairs, repeats)."""
        shape = (int(self.cluster.max(initial=0)) + 1, self.repeats)
        return np.random.default_rng(self.seed).standard_exponential(shape)[self.cluster]

    @cached_property
    def replicates(self) -> Floats:
        """Replicate weights of shape (pairs, repeats).

        Each keeps the stratum sizes, and varies less the more of a stratum was read.
        """
        # Plain exponential weights give n narratives only (n − 1)/(n + 1) of their variance. This
        # power restores it to within 8%, and unlike a rescaling it leaves no weight negative.
        narratives = np.bincount(self.units[0], minlength=self.sizes.size).clip(2)
        weights = self._scaled(self.draws ** (1 + 1.3 / (narratives[self.cell, None] - 1.9)))
        spread = np.sqrt(self.unread.ravel()[self.cell])[:, None]
        weights *= spread
        weights += (1 - spread) * self.weight[:, None]
        return weights

    def _scaled(self, draws: Floats) -> Floats:
        draws *= (self.share * self.labelled)[:, None]
        carried = np.bincount(self.donor, self.sizes.ravel(), self.sizes.size)
        total = sum_by(self.cell, draws, self.sizes.size)
        draws *= (carried[:, None] / np.where(total > 0, total, np.inf))[self.cell]
        return draws
