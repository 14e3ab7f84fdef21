"""What a planned route should cost, at its targets and at others."""

from dataclasses import dataclass

import numpy as np

from review.batches import study_pace
from review.routing.plans import Plan
from review.routing.readings import readings
from review.routing.workload import Workload, workloads

CURVE = (0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 1.0)


@dataclass(frozen=True)
class Preview:
    expected: Workload
    curve: dict[float, Workload]  # with one target for every question
    flags: int
    misses: int  # possible misses that are still to be read
    labelled: int  # flags whose labels the estimate rests on


def preview(plan: Plan) -> Preview:
    """The plan must have parts."""
    study = plan.standings.study
    known, questions, misses = readings(study), [], []
    for part in plan.parts:
        own, flags = known[part.question.pk], slice(part.flags)
        # Flags that were read outside this route, such as last year's, inform the estimate too.
        others = np.setdiff1d(own.position, part.position)
        p = plan.standings.scores.take([part.question.name], others)[0].to_numpy()
        position = np.append(part.position[flags], others[p > study.threshold])
        p = np.append(part.p[flags], p[p > study.threshold])
        questions.append(own.flags(position, p, part.target))
        misses.append(np.setdiff1d(part.position[part.flags :], own.position))
    targets = [[part.target for part in plan.parts], *([t] * len(questions) for t in CURVE)]
    expected, *curve = workloads(questions, targets, study_pace(study), np.concatenate(misses))
    return Preview(
        expected,
        dict(zip(CURVE, curve, strict=True)),
        flags=sum(part.flags for part in plan.parts),
        misses=sum(map(len, misses)),
        labelled=sum(int((flags.label >= 0).sum()) for flags in questions),
    )
