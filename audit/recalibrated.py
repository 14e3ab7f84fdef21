"""A run's probabilities under the recalibration maps that its audit chose."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from audit.models import Snapshot
from audit.stats.estimate import Floats
from audit.stats.maps import Map
from coding.models.corpus import Run
from coding.models.studies import Question
from coding.store import Store
from review.models.samples import Sample


def stored_maps(run: Run) -> dict[str, Map]:
    """From the run's latest audit that had enough labels.

    A question that has been reworded or rescored since has none.
    """
    snapshots = Snapshot.objects.filter(run=run).exclude(maps={}).defer("source")
    if not (snapshot := snapshots.order_by("sample__number", "pk").last()):
        return {}
    sample, scores = snapshot.sample, Store(run.study, run)
    return {
        name: Map.from_json(kept)
        for name in (question.name for question in sample.questions if question.current)
        if (kept := snapshot.maps.get(name)) and not _differs(scores, name, kept["fitted_to"])
    }


def maps_to_store(maps: Mapping[str, Any], sample: Sample, run: Run) -> dict[str, Any]:
    """Each map with the probabilities that it was fitted to, which later show if it still fits."""
    scores, stored = Store(sample.study, run), {}
    for question in sample.questions:
        if question.name in maps:
            pairs = _drawn(sample, question)
            if run != sample.run:
                position = [at for at, _ in pairs]
                p = scores.take([question.name], position)[0].to_pylist()
                pairs = [pair for pair in zip(position, p, strict=True) if pair[1] is not None]
            if pairs:  # else nothing could show that probabilities given later are new
                stored[question.name] = maps[question.name] | {"fitted_to": pairs}
    return stored


def rescored(sample: Sample) -> list[str]:
    """The questions for which the run now gives a drawn pair another probability."""
    scores = Store(sample.study, sample.run)
    return [q.name for q in sample.questions if _differs(scores, q.name, _drawn(sample, q))]


def recalibrated(maps: Mapping[str, Map], question: str, p: Floats) -> Floats:
    """NaN where there is no map: a raw probability must not pass for a recalibrated one."""
    return maps[question](p) if question in maps else np.full(len(p), np.nan)


def _drawn(sample: Sample, question: Question) -> list[tuple[int, float]]:
    rows = sample.draw_set.filter(pair__question=question, pair__narrative__stale=False)
    return list(rows.values_list("pair__narrative__position", "p"))


def _differs(scores: Store, question: str, pairs: list[tuple[int, float]]) -> bool:
    position, p = np.reshape(pairs, (-1, 2)).T
    # An erased or amended narrative's probability is missing, which is no new score.
    return bool((np.abs(scores.take([question], position)[0].to_numpy() - p) > 0).any())
