"""The headline measures, as functions of five weighted totals, and the form of their results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import NO_LABELS, Estimate, Floats, Ints, Mask, ratio


@dataclass(frozen=True)
class Measures:
    precision: Estimate
    recall: Estimate
    f1: Estimate
    prevalence: Estimate
    accuracy: Estimate
    kappa: Estimate
    brier: Estimate
    ece: Estimate


@dataclass(frozen=True)
class Results:
    questions: dict[str, Measures]
    overall: Measures

    @property
    def rows(self) -> list[Measures]:
        """Each question in order, then overall."""
        return [*self.questions.values(), self.overall]


def tallies(p: Floats, flag: Mask, label: Ints | Floats) -> Floats:
    """What each pair adds to the totals, along a new first axis. A label may be a chance.

    The totals are true flags, false flags, misses, true passes and the squared error.
    """
    yes, no = label, 1 - label
    return np.stack(
        [flag * yes, flag * no, ~flag * yes, ~flag * no, yes * (1 - p) ** 2 + no * p**2]
    )


def _kappa(t: Floats) -> Floats:
    tp, fp, fn, tn = t[:4]
    return ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


FORMULAS: dict[str, Callable[[Floats], Floats]] = {
    "precision": lambda t: ratio(t[0], t[0] + t[1]),
    "recall": lambda t: ratio(t[0], t[0] + t[2]),
    "f1": lambda t: ratio(2 * t[0], 2 * t[0] + t[1] + t[2]),
    "prevalence": lambda t: ratio(t[0] + t[2], t[:4].sum(axis=0)),
    "accuracy": lambda t: ratio(t[0] + t[3], t[:4].sum(axis=0)),
    "kappa": _kappa,
    "brier": lambda t: ratio(t[4], t[:4].sum(axis=0)),
}
REASONS = {
    "precision": "No labelled pair is a flag.",
    "recall": "The coders found no positive.",
    "f1": "There is no flag and no positive among the labelled pairs.",
    "kappa": "The model and the coders gave one and the same answer throughout.",
}


def bounded(name: str, point: float, low: float, high: float, note: str | None = None) -> Estimate:
    """A measure's estimate, with an interval that holds it and stays in the measure's range."""
    if np.isnan(point):
        return Estimate(reason=REASONS.get(name, NO_LABELS))
    floor = -1 if name == "kappa" else 0
    point, low, high = (min(max(x, floor), 1) for x in (point, low, high))
    return Estimate(point, min(low, point), max(high, point), note)


def measures(estimates: Mapping[str, Estimate], reason: str = NO_LABELS) -> Measures:
    """Whatever is not among the estimates has the reason."""
    missing = Estimate(reason=reason)
    return Measures(**{name: estimates.get(name, missing) for name in (*FORMULAS, "ece")})
