"""Finding a run, and the population that it speaks for."""

import numpy as np
from numpy.typing import NDArray

from coding.errors import Refusal
from coding.models.corpus import Run
from coding.models.studies import Study
from coding.store import Store


def find_run(study: Study, name: str | None = None) -> Run:
    """The run of this name, or the latest."""
    runs = {run.name: run for run in Run.objects.filter(study=study).order_by("pk")}
    if not runs:
        raise Refusal(f"{study.slug} has no run yet. Import or compute probabilities first.")
    if name is not None and name not in runs:
        raise Refusal(f"{study.slug} has no run “{name}”. Its runs are: {', '.join(runs)}.")
    return runs[name] if name is not None else [*runs.values()][-1]


class Population:
    """The narratives that samples are drawn from and estimates are about.

    These are the narratives with text, less the enriched ones where the study or the run marks
    its random rows.
    """

    def __init__(self, study: Study, run: Run, *, pin: str = "") -> None:
        self.narratives = Store(study, pin=pin)
        self.scores = Store(study, run, pin=pin)
        self.scores.rows = self.narratives.rows
        self.eligible = self.narratives.numbers("empty") == 0
        for store in (self.narratives, self.scores):
            if "random" in store.names:
                self.eligible &= store.mask("random")

    def probabilities(self, question: str) -> NDArray[np.float64]:
        """By position, with NaN outside the population and where the run has no answer."""
        return np.where(self.eligible, self.scores.numbers(question), np.nan)

    def pin(self, pin: str) -> None:
        """Freeze the probabilities, years, severities and coded fields. Ids and text stay out."""
        self.narratives.pin(pin, set(self.narratives.names) - {"id", "text"})
        self.scores.pin(pin, self.scores.names)
