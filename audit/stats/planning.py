"""What more hours would buy, found by rehearsing the direct estimates on simulated labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace

import numpy as np

from audit.stats.direct import direct_bounds
from audit.stats.estimate import Floats, Ints
from audit.stats.reference import Reference
from audit.stats.unseen import unseen
from coding.errors import Refusal
from review.pace import Pace
from review.sampling import MOST_PER_STRATUM, Lines, allocate, guessed_rate
from review.strata import STRATA, cuts

ASSUMPTION = (
    "These are rehearsals with simulated labels, for a model about as good as the paper's. "
    "Real intervals will differ."
)


@dataclass(frozen=True)
class Widths:
    """The median width of each 95% interval. None where the measure would not exist."""

    precision: float | None
    recall: float | None
    f1: float | None
    prevalence: float | None


@dataclass(frozen=True)
class Plan:
    questions: dict[str, Widths]
    overall: Widths


def expected_widths(lines: Lines, counts: Ints, questions: Sequence[str]) -> Plan:
    """The intervals to expect from `counts` labels in the strata of a run."""
    rate = guessed_rate(lines.mean_p)
    blocks = _rehearse(lines.sizes, lines.threshold, counts, 0 * counts, counts, rate)
    return Plan(dict(zip(questions, blocks, strict=False)), blocks[-1])


@dataclass(frozen=True)
class Gain:
    """The F1 interval's width now, and after `add` more pairs from each stratum."""

    question: str
    width: float
    expected_width: float
    add: tuple[int, ...]


def top_up_gains(reference: Reference, pace: Pace, hours: float = 2) -> list[Gain]:
    """What the hours would do for each question if it had them all, the largest gain first.

    The reference is that of the run that the sample was drawn from.
    """
    sizes, labels = reference.sizes.astype(np.int64), reference.labels

    def total(values: Floats) -> Floats:
        return np.bincount(reference.cell, values, sizes.size).reshape(sizes.shape)

    drawn = total(np.ones_like(reference.p)).astype(np.int64)
    positives = total(1.0 * (reference.label == 1)).astype(np.int64)
    mean_p = np.where(drawn, total(reference.p) / np.maximum(drawn, 1), reference.span.mean(axis=2))
    add = np.zeros_like(sizes)
    for q, row in enumerate(sizes[:, None]):
        # A question topped up alone shares no narrative: any distinct positions cost the same.
        ends = row[0].clip(max=MOST_PER_STRATUM).cumsum()
        heads = tuple(np.split(np.arange(ends[-1]), ends[:-1]))
        with suppress(Refusal):
            lines = Lines(row, mean_p[q, None], heads, reference.threshold)
            add[q] = allocate(lines, hours, pace, drawn[q, None])[0] - drawn[q] if row.any() else 0
    rate = (positives + 2 * guessed_rate(mean_p)) / (labels + 2)
    now, later = (
        _rehearse(sizes, reference.threshold, labels + more, positives, more, rate)
        for more in (0 * add, add)
    )
    gains = [
        Gain(name, before.f1, min(after.f1, before.f1), tuple(more.tolist()))
        for name, before, after, more in zip(reference.questions, now, later, add, strict=False)
        if more.any() and before.f1 is not None and after.f1 is not None
    ]
    return sorted(gains, key=lambda gain: gain.expected_width - gain.width)


def _rehearse(
    sizes: Ints, threshold: float, labels: Ints, known: Ints, new: Ints, rate: Floats
) -> list[Widths]:
    """Of each stratum's labels, `new` are simulated at `rate`; the rest hold `known` positives."""
    rng = np.random.default_rng(0)
    cell = np.repeat(np.arange(sizes.size), labels.ravel())
    place = np.arange(len(cell)) - np.searchsorted(cell, cell)
    lowest = np.r_[0, cuts(threshold)]
    design = Reference.from_sample(
        questions=[str(q) for q in range(len(sizes))],
        question=cell // STRATA,
        narrative=np.arange(len(cell)),
        p=lowest[cell % STRATA],
        label=np.zeros(len(cell)),
        sizes=sizes,
        threshold=threshold,
    )
    names, widths = tuple(field.name for field in fields(Widths)), []
    # Large samples vary little between rehearsals, and cost more.
    for seed in range(int(np.clip(30_000 // max(len(cell), 1), 1, 15))):
        label = place < (known + rng.binomial(new, rate)).flat[cell]
        reference = replace(design, label=label.astype(np.int8), seed=seed, repeats=200)
        bounds = direct_bounds(reference, unseen(reference), names).values()
        widths.append(
            [np.where(np.isnan(point), np.nan, high - low) for point, low, high in bounds]
        )
    medians = np.ma.median(np.ma.masked_invalid(widths), axis=0)
    return [Widths(*block) for block in medians.T.tolist()]
