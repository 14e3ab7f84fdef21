"""What follows when a narrative's text changes: its probabilities and verdicts go stale."""

from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from coding.errors import Refusal
from coding.models.corpus import Narrative, Run
from coding.models.studies import PRIVACY_SCREEN, Study
from coding.models.uploads import StaleScores
from coding.narratives import change_narratives
from coding.reading.problems import Rows
from coding.store import Load, Store


class Amendment:
    """Takes the probabilities at these positions out of every run, so that none is used.

    A sample keeps those that it was drawn with. The `Narrative` rows keep the earlier text.
    """

    def __init__(self, study: Study, positions: Rows, stack: ExitStack) -> None:
        self.study, self.positions = study, positions
        self.loads: dict[Run, tuple[Load, list[int]]] = {}
        for run in Run.objects.filter(study=study) if len(positions) else ():
            load = stack.enter_context(Load(study, run))
            scored = np.zeros(len(positions), bool)
            for name in set(load.before.names) - {"random"}:
                held = np.asarray(load.before.take([name], positions)[name].is_valid())
                load.put(name, positions[held], pa.nulls(held.sum(), pa.float64()))
                scored |= held
            self.loads[run] = load, positions[scored].tolist()

    def publish(self, *, erased: bool = False) -> None:
        if not len(self.positions):
            return
        if set(Run.objects.filter(study=self.study)) != set(self.loads):
            raise Refusal("A run was added meanwhile. Run this again.")
        for run, (load, scored) in self.loads.items():
            load.publish()
            if scored and not erased:
                stale, _ = StaleScores.objects.get_or_create(run=run)
                stale.positions = sorted({*stale.positions, *scored})
                stale.save()
        if not erased:
            current = Narrative.objects.filter(study=self.study, stale=False)
            rows = np.array(current.values_list("pk", "position"), np.int64).reshape(-1, 2)
            amended = rows[np.isin(rows[:, 1], self.positions), 0]
            change_narratives(self.study, amended.tolist(), stale=True)


def stale_positions(run: Run) -> Rows:
    """Where the run's probabilities went stale, and nothing has scored the new text since."""
    stale = StaleScores.objects.filter(run=run.pk).first() if run.pk else None
    positions = np.array(stale.positions if stale else [], np.int64)
    store = Store(run.study, run)
    for name in set(store.names) - {"random", PRIVACY_SCREEN}:
        positions = positions[np.asarray(store.take([name], positions)[name].is_null())]
    return positions
