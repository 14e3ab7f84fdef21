"""A run's probabilities under the recalibration maps that its audit chose."""

from collections.abc import Mapping

import numpy as np

from audit.models import Snapshot
from audit.stats.estimate import Floats
from audit.stats.maps import Map
from coding.models.corpus import Run
from coding.store import Store
from review.models.samples import Sample


def stored_maps(run: Run) -> dict[str, Map]:
    """From the run's latest audit that had enough labels.

    A question that has been reworded or rescored since has none.
    """
    snapshots = Snapshot.objects.filter(run=run).exclude(maps={}).defer("source")
    if not (snapshot := snapshots.order_by("sample__number", "pk").last()):
        return {}
    gone = rescored(snapshot.sample) if run == snapshot.sample.run else []
    current = (q.name for q in snapshot.sample.questions if q.current and q.name not in gone)
    return {name: Map.from_json(snapshot.maps[name]) for name in current if name in snapshot.maps}


def rescored(sample: Sample) -> list[str]:
    """The questions for which the run now gives a drawn pair another probability."""
    scores, names = Store(sample.study, sample.run), []
    for question in sample.questions:
        rows = sample.draw_set.filter(pair__question=question, pair__narrative__stale=False)
        position, p = np.reshape(rows.values_list("pair__narrative__position", "p"), (-1, 2)).T
        # An erased narrative's probability is missing, which is no new score.
        if (np.abs(scores.take([question.name], position)[0].to_numpy() - p) > 0).any():
            names.append(question.name)
    return names


def recalibrated(maps: Mapping[str, Map], question: str, p: Floats) -> Floats:
    """NaN where there is no map: a raw probability must not pass for a recalibrated one."""
    return maps[question](p) if question in maps else np.full(len(p), np.nan)
