"""A coded field as a second reference: known for every crash, but silent on much that is stated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.stats.comparison import as_run
from audit.stats.direct import direct
from audit.stats.estimate import Estimate, Floats
from audit.stats.groups import group, on_grid
from audit.stats.landscape import Landscape
from audit.stats.measures import FORMULAS, tallies
from audit.stats.reference import Reference
from audit.stats.shares import positive_share

NO_FIELD = "No narrative has both a probability and a value in the coded field."


@dataclass(frozen=True)
class AgainstField:
    """A run against the field over every narrative that has both, so with no sampling error."""

    both: int
    narrative_only: int
    field_only: int
    neither: int
    measures: dict[str, Estimate]


@dataclass(frozen=True)
class AgainstCoders:
    """The field judged as if it were a run, and the narrative-only flags that coders confirm."""

    precision: Estimate
    recall: Estimate
    kappa: Estimate
    confirmed: Estimate


def against_field(p: Floats, coded: Floats, threshold: float) -> AgainstField:
    """Both are columns of the population, with NaN where there is no value."""
    parts = [np.unique(p[(coded == label) & ~np.isnan(p)], return_counts=True) for label in (0, 1)]
    values, count = (np.concatenate(column) for column in zip(*parts, strict=True))
    label = np.repeat(np.array([0, 1], np.int8), [len(part[0]) for part in parts])
    if not count.any():
        nothing = dict.fromkeys((*FORMULAS, "ece"), Estimate(reason=NO_FIELD))
        return AgainstField(0, 0, 0, 0, nothing)
    totals = tallies(values, values > threshold, label) @ count
    found = {name: float(formula(totals)) for name, formula in FORMULAS.items()}
    index = group(values, threshold, on_grid(values)).index
    found["ece"] = np.abs(np.bincount(index, count * (values - label))).sum() / count.sum()
    reason = "The run or the field has only one answer."
    measures = {k: Estimate(x, x, x, reason if np.isnan(x) else None) for k, x in found.items()}
    both, narrative_only, field_only, neither = map(round, totals[:4].tolist())
    return AgainstField(both, narrative_only, field_only, neither, measures)


def against_coders(
    reference: Reference, coded: Floats, population: Sequence[Landscape] | None = None
) -> tuple[list[AgainstCoders], AgainstCoders]:
    """Per question and overall. `coded` has the field for each sampled pair, or NaN.

    `population` summarises the field as if it were another run.
    """
    field = direct(as_run(reference, coded, population))
    scopes = [reference.question == q for q in range(len(reference.questions))]
    scopes.append(np.ones_like(reference.flag))
    narrative_only = reference.flag & (coded == 0)
    reason = "No labelled pair is a flag with a negative coded field."
    *each, overall = (
        AgainstCoders(
            found.precision,
            found.recall,
            found.kappa,
            positive_share(reference, narrative_only & scope, reason),
        )
        for found, scope in zip(field.rows, scopes, strict=True)
    )
    return each, overall
