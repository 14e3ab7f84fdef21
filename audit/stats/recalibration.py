"""Which recalibration helps, judged on labels that the map has not seen."""

from dataclasses import dataclass

import numpy as np

from audit.stats.estimate import Floats, Ints, Mask, ratio
from audit.stats.maps import METHODS, Map, fit_map, fitted_rates
from audit.stats.reference import Reference, sum_by
from audit.stats.splits import Spread, halves, in_batches, other_half
from audit.stats.tally import Tally

SPLITS = 50
POSITIVES_FOR_OWN_MAP = 20
FEWEST_OF_EACH = 10  # positive and negative labels, for any map
TOO_FEW = f"Recalibration needs {FEWEST_OF_EACH} positive and {FEWEST_OF_EACH} negative labels."


@dataclass(frozen=True)
class Score:
    """In a held-out half. That has half the labels, so compare it only with method `none`."""

    ece: Spread | None
    brier: Spread | None


@dataclass(frozen=True)
class Recalibration:
    scores: dict[str, Score]  # by method
    method: str  # the one with the lowest overall Brier score out of fold
    own: bool = False  # the map is the question's own, not the shared one
    map: Map | None = None
    reason: str | None = None


def recalibrate(
    reference: Reference, group: Ints, splits: int = SPLITS
) -> tuple[list[Recalibration], Recalibration]:
    """Each question's map and scores, and the overall scores, with errors taken over `group`."""
    questions, label = len(reference.questions), reference.label
    yes, no = (np.bincount(reference.question, label == x, questions) for x in (1, 0))
    if min(yes.sum(), no.sum()) < FEWEST_OF_EACH:
        unmapped = Recalibration({}, "none", map=Map(), reason=TOO_FEW)
        return [unmapped] * questions, unmapped
    own = (yes >= POSITIVES_FOR_OWN_MAP) & (no >= FEWEST_OF_EACH)
    member = halves(reference, splits)[reference.labelled]
    group = np.unique(group[reference.labelled], return_inverse=True)[1]
    reference = reference.subset(reference.labelled)
    parts = [reference.question == question for question in range(questions)]
    everything = np.ones(len(member), bool)

    # The shared map comes first, and a question's own then overwrites it.
    fitted = {-1: everything} if not own.all() else {}
    fitted |= {int(question): parts[question] for question in np.flatnonzero(own)}
    found: dict[str, list[Floats]] = {method: [] for method in METHODS}
    for batch in in_batches(member):
        weights = reference.weight[:, None] * batch
        tallies = [_tally(reference, part, weights) for part in fitted.values()]
        for method in METHODS:
            q = np.empty(weights.shape)
            for part, (tally, unit) in zip(fitted.values(), tallies, strict=True):
                q[part] = other_half(fitted_rates(method, tally, unit))[tally.index]
            found[method].append(_errors(reference, group, weights, q - reference.label[:, None]))
    scores = {
        method: [Score(*map(Spread.of, row)) for row in np.concatenate(batches, axis=2)]
        for method, batches in found.items()
    }

    def brier(method: str) -> float:
        overall = scores[method][-1].brier
        return round(overall.mean, 14) if overall else np.inf

    best = min(METHODS, key=brier)
    maps = {
        key: fit_map(best, *_tally(reference, part, reference.weight))
        for key, part in fitted.items()
    }
    *each, overall = ({m: scores[m][row] for m in METHODS} for row in range(questions + 1))
    return [
        Recalibration(each[q], best, bool(own[q]), maps[q if own[q] else -1])
        for q in range(questions)
    ], Recalibration(overall, best)


def _tally(reference: Reference, part: Mask, weights: Floats) -> tuple[Tally, float]:
    tally = Tally.of(reference.p[part], reference.label[part], weights[part])
    return tally, float(reference.weight[part].min())


def _errors(reference: Reference, group: Ints, weights: Floats, miss: Floats) -> Floats:
    """Calibration error and Brier score, of shape (questions + 1, 2, halves).

    `miss` is each pair's probability minus its label, in each half.
    """
    questions, groups = len(reference.questions), int(group.max()) + 1
    gaps = sum_by(reference.question * groups + group, weights * miss, questions * groups)
    gaps = gaps.reshape(questions, groups, -1)
    gaps = np.abs(np.concatenate([gaps, gaps.sum(axis=0)[None]])).sum(axis=1)
    total, squares = (
        sum_by(reference.question, x, questions) for x in (weights, weights * miss**2)
    )
    total, squares = (np.vstack([x, x.sum(axis=0)]) for x in (total, squares))
    return ratio(np.stack([gaps, squares], axis=1), total[:, None])
