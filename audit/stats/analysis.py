"""A whole audit of one reference, as the JSON that `audit --json` prints and a snapshot keeps."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from audit.stats import calibration
from audit.stats.budget import Flags, review_budget
from audit.stats.direct import design_effect, direct, sensitivity
from audit.stats.findings import sum_probabilities, trust_flags
from audit.stats.groups import calibration_groups
from audit.stats.landscape import Landscape
from audit.stats.recalibration import recalibrate
from audit.stats.reference import Reference
from audit.stats.selective import precision_coverage, risk_coverage
from audit.stats.smoothed import smoothed
from audit.stats.thresholds import tune_thresholds
from coding.progress import Progress, unwatched

Json = dict[str, Any]


def analyse(
    reference: Reference,
    *,
    target: float,
    flags: Sequence[Flags] | None = None,
    scale: float = 1.0,
    progress: Progress = unwatched,
) -> Json:
    """`{"questions": {name: block}, "overall": block}`.

    `target` is the precision that flags should have. `flags` and `scale` are for the review budget.
    """
    progress(0, "Estimating precision and recall")
    found, unlabelled = direct(reference).rows, sensitivity(reference)
    progress(0.25, "Smoothing")
    modelled, groups = smoothed(reference).rows, calibration_groups(reference)
    progress(0.5, "Recalibrating")
    out_of_fold: dict[str, tuple[Sequence[Any], Any]] = {
        "recalibration": recalibrate(reference, groups.index),
        "tuning": tune_thresholds(reference),
        "budget": review_budget(reference, target, flags, scale),
    }
    questions = range(len(reference.questions))
    parts = [reference.only(q) for q in questions] + [reference]
    populations = [_population(part) for part in parts[:-1]]
    blocks: list[Json] = []
    for row, measures in enumerate(found):
        progress(0.7 + 0.3 * row / len(found), "Checking calibration")
        part, own = parts.pop(0), row in questions  # popped to free its replicates
        population = populations[row] if own else None
        mean = float(np.average(part.p, weights=part.weight)) if part.labelled.any() else None
        flagged = None
        if population is not None:
            mean = float(np.average(population.p, weights=population.count))
            flagged = int(population.count @ (population.p > reference.threshold))
        elif not own and all(p is not None for p in populations) and part.labels.any(axis=1).all():
            means = [block["calibration"]["mean_p"] for block in blocks]
            mean = float(np.average(means, weights=reference.sizes.sum(axis=1)))
        grid = (population.p, population.count) if population else (part.p, part.weight)
        line = calibration.calibration_line(part)
        index = groups.index[reference.question == row] if own else groups.index
        block = {
            **asdict(measures),
            "smoothed": modelled[row],
            "findings": {
                "flags": trust_flags(measures.precision, flagged, target),
                "sum": sum_probabilities(mean, measures.prevalence, modelled[row].prevalence),
            },
            "flags": flagged,
            "design": design_effect(part),
            "sensitivity": {
                "as_errors": unlabelled.as_errors.rows[row],
                "as_correct": unlabelled.as_correct.rows[row],
            },
            "calibration": {
                "groups": groups.description,
                "mean_p": mean,
                "intercept": line.intercept,
                "slope": line.slope,
                "spiegelhalter": calibration.spiegelhalter(part),
                "murphy": calibration.murphy(part, index),
                "floor": calibration.resolution_floor(*grid) if own and groups.exact else None,
                "reliability": calibration.reliability(part),
            },
            "risk_coverage": risk_coverage(part),
            "precision_coverage": precision_coverage(part),
            **{key: each[row] if own else overall for key, (each, overall) in out_of_fold.items()},
        }
        blocks.append(plain(block))
    return {
        "questions": dict(zip(reference.questions, blocks, strict=False)),
        "overall": blocks[-1],
    }


def plain(value: Any) -> Any:
    """Dataclasses, however nested, as dictionaries and lists."""
    if hasattr(value, "__dataclass_fields__"):
        value = vars(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def covers(population: Landscape, size: float) -> bool:
    """Whether a run has scored the population, give or take a few erased narratives."""
    return bool(population.count.any() and population.count.sum() >= 0.99 * size - 1)


def _population(question: Reference) -> Landscape | None:
    known = [part for part in question.population or () if covers(part, question.sizes.sum())]
    return known[0] if known else None
