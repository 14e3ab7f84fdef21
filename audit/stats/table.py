"""A reference from a bare table of probabilities, labels, weights, strata and clusters."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from audit.stats.estimate import Floats, Ints, Mask
from audit.stats.reference import MISSING, Reference
from coding.errors import Refusal
from review.sampling import MOST_PAIRS

MOST_CELLS = 2000


def from_table(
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
) -> Reference:
    """A bare table. Strata, clusters and questions are keys of any one type.

    A stratum's size is `stratum_size`, else the sum of its weights. Weights alone may be on
    any scale, so only `stratum_size` can show that a stratum was read in full.
    """
    p, label = np.asarray(p, float), np.asarray(label, float)
    rows = len(p)
    unlabelled = np.isnan(label) | (label == MISSING)
    share: Floats = np.ones(rows) if weight is None else np.asarray(weight, float)
    share = np.where(unlabelled & np.isnan(share), 0, share)
    if not 0 < rows <= MOST_PAIRS:
        raise Refusal(f"The table has {rows:,} rows. It must have from 1 to {MOST_PAIRS:,}.")
    _require((p >= 0) & (p <= 1), "the probability must be between 0 and 1")
    _require(unlabelled | np.isin(label, (0, 1)), "the label must be 1, 0 or empty")
    positive = np.isfinite(share) & ((share > 0) | (unlabelled & (share == 0)))
    _require(positive, "the weight must be a positive number")

    names, of_question = _keys(question, rows)
    narrative = np.arange(rows) if cluster is None else _keys(cluster, rows)[1]
    cell = _keys(of_question * rows + _keys(stratum, rows)[1], rows)[1]
    size: Floats = np.bincount(cell, share).astype(float)[cell]
    if stratum_size is not None:
        size = np.asarray(stratum_size, float)
        enough = np.isfinite(size) & (size >= np.bincount(cell)[cell])
        _require(enough, "the stratum's size is missing or below its number of rows")
        first = np.unique(cell, return_index=True)[1]
        _require(size == size[first[cell]], "the stratum's size differs between its rows")
    _require(size > 0, "its stratum has no weight; give the stratum's size")
    labels = np.bincount(cell, ~unlabelled)[cell]
    # An unlabelled row gets an average weight, for when it is counted as right or wrong.
    read = np.bincount(cell, share * ~unlabelled)[cell]
    share = size * np.where(unlabelled, 1 / labels.clip(1), share / np.where(read > 0, read, 1))

    # One cluster shows nothing of its stratum's variance, so such strata are collapsed into one.
    units = np.unique((cell * rows + narrative)[~unlabelled]) // rows
    lonely = np.bincount(units, minlength=rows)[cell] == 1
    if stratum_size is not None:
        lonely &= labels < size
    part = size / np.bincount(cell)[cell]
    cell = np.where(lonely, -1, cell)

    strata = np.zeros(rows, np.int64)
    for q in range(len(names)):
        own = of_question == q
        index = np.unique(cell[own], return_inverse=True)[1]
        # Ordered by probability, so that neighbours by number are neighbours in fact.
        mean = np.bincount(index, p[own]) / np.bincount(index)
        strata[own] = mean.argsort().argsort()[index]
        if len(names) * len(mean) > MOST_CELLS:
            raise Refusal(f"Too many strata: questions times strata may be at most {MOST_CELLS:,}.")
    width = int(strata.max()) + 1
    sizes = np.bincount(of_question * width + strata, part, len(names) * width)
    counted = stratum_size is not None
    sample = Reference.from_sample(
        questions=[str(name) for name in names],
        question=of_question,
        narrative=narrative,
        p=p,
        label=label,
        sizes=(sizes.round(6) if counted else sizes).reshape(-1, width),
        threshold=threshold,
        seed=seed,
    )
    span = np.stack(
        [_span(p[of_question == q], strata[of_question == q], width) for q in range(len(names))]
    )
    return replace(sample, stratum=strata, share=share, span=span, aligned=False, counted=counted)


def _span(p: Floats, stratum: Ints, width: int) -> Floats:
    """Strata whose probabilities do not overlap were cut from them, and end at their neighbours."""
    span = np.tile([0.0, 1.0], (width, 1))
    seen = np.array([(p[stratum == h].min(), p[stratum == h].max()) for h in np.unique(stratum)])
    if (seen[:-1, 1] < seen[1:, 0]).all():
        span[1 : len(seen), 0], span[: len(seen) - 1, 1] = seen[:-1, 1], seen[1:, 0]
    return span


def _keys(column: ArrayLike | None, rows: int) -> tuple[Any, Ints]:
    keys = np.full(rows, "all") if column is None else np.asarray(column)
    names, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return names[first.argsort()], first.argsort().argsort()[index]


def _require(holds: Mask, rule: str) -> None:
    if not holds.all():
        raise Refusal(f"Data row {np.argmin(holds) + 1}: {rule}.")
