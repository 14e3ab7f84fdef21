"""What follows when a narrative's text changes: its probabilities and verdicts go stale."""

from contextlib import ExitStack
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
from django.dispatch import receiver
from django.utils import timezone

from coding.errors import Refusal
from coding.models.corpus import Narrative, Run
from coding.models.studies import PRIVACY_SCREEN, Study
from coding.models.uploads import StaleScores
from coding.narratives import WITHHOLD_ABOVE, change_narratives, narrative_ids
from coding.reading.problems import Rows
from coding.signals import narratives_needed
from coding.store import Load, Store


class Amendment:
    """Takes the probabilities at these positions out of every run, so that none is used.

    A sample keeps those that it was drawn with. The `Narrative` rows keep the earlier text.
    """

    def __init__(self, text: Load, positions: Rows, stack: ExitStack, erased: bool = False) -> None:
        self.study, self.positions, self.erased = text.study, positions, erased
        # A route compares these marks: a new text may get the very same probability.
        text.put("amended", positions, pa.repeat(timezone.now().isoformat(), len(positions)))
        self.loads: dict[Run, tuple[Load, list[int]]] = {}
        for run in Run.objects.filter(study=self.study) if len(positions) else ():
            load = stack.enter_context(Load(self.study, run))
            scored = np.zeros(len(positions), bool)
            for name in set(load.before.names) - {"random"}:
                held = np.asarray(load.before.take([name], positions)[name].is_valid())
                load.put(name, positions[held], pa.nulls(held.sum(), pa.float64()))
                scored |= held
            self.loads[run] = load, positions[scored].tolist()
        # A text that failed the privacy screen needs a row, by which its successor is withheld.
        for load, _ in self.loads.values() if not erased else ():
            screen = load.before.take([PRIVACY_SCREEN], positions)[0].to_numpy()
            if len(failed := positions[screen > WITHHOLD_ABOVE]):
                narrative_ids(self.study, failed.tolist())

    def publish(self) -> None:
        if not len(self.positions):
            return
        if set(Run.objects.filter(study=self.study)) != set(self.loads):
            raise Refusal("A run was added meanwhile. Run this again.")
        for run, (load, scored) in self.loads.items():
            load.publish()
            stale, _ = StaleScores.objects.get_or_create(run=run)
            gone = set(self.positions.tolist()) if self.erased else set()
            stale.positions = sorted({*stale.positions, *scored} - gone)
            stale.save()
        if not self.erased:
            current = Narrative.objects.filter(study=self.study, stale=False)
            rows = np.array(current.values_list("pk", "position"), np.int64).reshape(-1, 2)
            amended = rows[np.isin(rows[:, 1], self.positions), 0]
            change_narratives(self.study, amended.tolist(), stale=True)


@receiver(narratives_needed)
def keep_privacy(study: Study, narratives: list[Narrative], **_: Any) -> None:
    """An amended text most likely holds the same personal details as the one before it."""
    marks = Store(study).take(["amended"], [narrative.position for narrative in narratives])[0]
    new = {n.position: n for n in compress(narratives, marks.to_pylist()) if n.original}
    earlier = Narrative.objects.filter(study=study, stale=True, position__in=new).order_by("pk")
    for position, old in {old.position: old for old in earlier}.items():
        if old.hidden or old.status in (Narrative.Status.WITHHELD, Narrative.Status.EXCLUDED):
            new[position].status = Narrative.Status.WITHHELD
            new[position].withheld_reason = "It held personal details before it was amended."


def stale_positions(run: Run) -> Rows:
    """Where the run's probabilities went stale, and nothing has scored the new text since."""
    stale = StaleScores.objects.filter(run=run.pk).first() if run.pk else None
    if not stale or not stale.positions:
        return np.array([], np.int64)
    positions, store = np.array(stale.positions, np.int64), Store(run.study, run)
    for name in set(store.names) - {"random"}:
        positions = positions[np.asarray(store.take([name], positions)[name].is_null())]
    return positions
