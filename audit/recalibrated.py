"""A run's probabilities under the recalibration maps that its audit chose."""

from collections.abc import Mapping

import numpy as np

from audit.models import Snapshot
from audit.stats.estimate import Floats
from audit.stats.maps import Map
from coding.models.corpus import Run


def stored_maps(run: Run) -> dict[str, Map]:
    """From the run's latest audit that had enough labels. A question reworded since has none."""
    snapshots = Snapshot.objects.filter(run=run).exclude(maps={}).defer("source")
    if not (snapshot := snapshots.order_by("sample__number", "pk").last()):
        return {}
    current = (question.name for question in snapshot.sample.questions if question.current)
    return {name: Map.from_json(snapshot.maps[name]) for name in current if name in snapshot.maps}


def recalibrated(maps: Mapping[str, Map], question: str, p: Floats) -> Floats:
    """NaN where there is no map: a raw probability must not pass for a recalibrated one."""
    return maps[question](p) if question in maps else np.full(len(p), np.nan)
