"""What every statistic takes: the sampled pairs, their labels and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from audit.stats.estimate import Estimate, Floats, Ints, Mask
from audit.stats.landscape import Landscape
from coding.errors import Refusal
from review.strata import flagged_strata, stratify

__all__ = ["MISSING", "Estimate", "Landscape", "Reference", "sum_by"]

MISSING = -1


def sum_by(group: Ints, values: Floats, groups: int) -> Floats:
    """Sum the rows of `values`, of shape (pairs,) or (pairs, replicates), by group."""
    pairs = len(group)
    return csr_array((np.ones(pairs), (group, np.arange(pairs))), (groups, pairs)) @ values


@dataclass(frozen=True, eq=False)
class Reference:
    """One array entry per sampled pair. Build it with `from_sample` or `from_table`."""

    questions: tuple[str, ...]
    question: Ints  # index into `questions`
    cluster: Ints  # dense index of the narrative, the unit of every resample and split
    p: Floats
    stratum: Ints
    label: Ints  # 1, 0 or MISSING
    share: Floats  # relative weight within the stratum: 1 in a drawn sample
    sizes: Floats  # (questions, strata)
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
    ) -> "Reference":
        """A drawn sample. `narrative` is any key; a label is 1, 0, or MISSING, None or NaN."""
        p = np.asarray(p, float)
        label = np.asarray(label, float)
        return cls(
            questions=tuple(questions),
            question=np.asarray(question, np.int64),
            cluster=np.unique(np.asarray(narrative), return_inverse=True)[1],
            p=p,
            stratum=stratify(p, threshold),
            label=np.where(np.isnan(label), MISSING, label).astype(np.int8),
            share=np.ones(len(p)),
            sizes=np.asarray(sizes, float),
            threshold=threshold,
            aligned=True,
            counted=True,
            population=None if population is None else tuple(population),
            seed=seed,
            # Replicate weights are held whole: fewer of them keep a huge sample in memory.
            repeats=int(np.clip(10_000_000 // max(len(p), 1), 200, 1000)),
        )

    @classmethod
    def from_table(
        cls,
        *,
        p: ArrayLike,
        label: ArrayLike,
        weight: ArrayLike | None = None,
        stratum: ArrayLike | None = None,
        cluster: ArrayLike | None = None,
        question: ArrayLike | None = None,
        stratum_size: ArrayLike | None = None,
        threshold: float = 0.5,
        seed: int = 0,
    ) -> "Reference":
        """A bare table. Strata, clusters and questions are keys of any one type.

        A stratum's size is `stratum_size`, else the sum of its weights. Weights alone may be on
        any scale, so only `stratum_size` can show that a stratum was read in full.
        """
        p, label = np.asarray(p, float), np.asarray(label, float)
        rows = len(p)
        unlabelled = np.isnan(label) | (label == MISSING)
        share = np.ones(rows) if weight is None else np.asarray(weight, float)
        share = np.where(unlabelled & np.isnan(share), 0, share)
        if not rows:
            raise Refusal("The table has no rows.")
        _require((p >= 0) & (p <= 1), "the probability must be between 0 and 1")
        _require(unlabelled | np.isin(label, (0, 1)), "the label must be 1, 0 or empty")
        positive = np.isfinite(share) & ((share > 0) | (unlabelled & (share == 0)))
        _require(positive, "the weight must be a positive number")

        names, of_question = _keys(question, rows)
        _, key = _keys(stratum, rows)
        strata = np.zeros(rows, np.int64)
        for q in range(len(names)):
            own = of_question == q
            index = np.unique(key[own], return_inverse=True)[1]
            # Ordered by probability, so that neighbours by number are neighbours in fact.
            mean = np.bincount(index, p[own]) / np.bincount(index)
            strata[own] = mean.argsort().argsort()[index]
        width = int(strata.max()) + 1
        cell = of_question * width + strata
        sizes = np.bincount(cell, share, len(names) * width)
        drawn = np.bincount(cell)[cell]
        if stratum_size is not None:
            sizes[cell] = given = np.asarray(stratum_size, float)
            _require(np.isfinite(given) & (given >= drawn), "the stratum's size is below its rows")
            _require(sizes[cell] == given, "the stratum's size differs between its rows")
        _require(sizes[cell] > 0, "its stratum has no weight; give the stratum's size")
        typical = np.bincount(cell, share)[cell] / np.maximum(np.bincount(cell, share > 0), 1)[cell]
        sample = cls.from_sample(
            questions=[str(name) for name in names],
            question=of_question,
            narrative=np.arange(rows) if cluster is None else cluster,
            p=p,
            label=label,
            sizes=sizes.reshape(-1, width),
            threshold=threshold,
            seed=seed,
        )
        share = np.where(share > 0, share, np.where(typical > 0, typical, 1))
        counted = stratum_size is not None
        return replace(sample, stratum=strata, share=share, aligned=False, counted=counted)

    def with_run(self, p: ArrayLike, population: Sequence[Landscape] | None = None) -> "Reference":
        """Another run's probabilities for the same pairs, under the same weights.

        Pairs whose `p` is NaN are dropped. To pair two runs, `subset` both to what they share.
        """
        p = np.asarray(p, float)
        summary = None if population is None else tuple(population)
        return replace(self, p=p, aligned=False, population=summary).subset(~np.isnan(p))

    def subset(self, keep: Mask) -> "Reference":
        """Some of the pairs, weighted up to the same population, with the same replicates."""
        fields = ("question", "cluster", "p", "stratum", "label", "share")
        kept: dict[str, Any] = {name: getattr(self, name)[keep] for name in fields}
        return replace(self, **kept)

    def only(self, question: int) -> "Reference":
        """One question, as question 0 of a reference of its own."""
        pairs, one = self.subset(self.question == question), slice(question, question + 1)
        return replace(
            pairs,
            questions=self.questions[one],
            question=np.zeros_like(pairs.question),
            sizes=self.sizes[one],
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
    def replicates(self) -> Floats:
        """Replicate weights of shape (pairs, repeats), from one exponential draw per narrative.

        Each keeps the stratum sizes, and varies less the more of a stratum was read.
        """
        narratives = int(self.cluster.max(initial=0)) + 1
        draws = np.random.default_rng(self.seed).standard_exponential((narratives, self.repeats))
        weights = self._scaled(draws[self.cluster])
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


def _keys(column: ArrayLike | None, rows: int) -> tuple[Any, Ints]:
    keys = np.full(rows, "all") if column is None else np.asarray(column)
    names, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return names[first.argsort()], first.argsort().argsort()[index]


def _require(holds: Mask, rule: str) -> None:
    if not holds.all():
        raise Refusal(f"Data row {np.argmin(holds) + 1}: {rule}.")
