"""What reading costs in coder-hours, and the filler questions that are part of that cost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Pace:
    """`questions` is how many can be asked at all. With a minimum that high, all are asked."""

    questions: int
    minimum_questions: int = 3
    coders: int = 2
    seconds_per_narrative: float = 20
    seconds_per_judgment: float = 7

    def judgments(self, narrative: Ints) -> Ints:
        """How many questions each distinct narrative of some pairs gets, fillers included."""
        pairs = np.unique(narrative, return_counts=True)[1]
        return np.maximum(pairs, min(self.minimum_questions, self.questions))

    def hours(self, narrative: Ints) -> float:
        """Coder-hours for some pairs, given by their narratives. A narrative is read once."""
        asked = self.judgments(narrative)
        return self.hours_for(len(asked), int(asked.sum()))

    def hours_for(self, narratives: int, judgments: int) -> float:
        """Coder-hours for totals that already include the fillers."""
        seconds = self.seconds_per_narrative * narratives + self.seconds_per_judgment * judgments
        return self.coders * seconds / 3600

    @property
    def least_hours(self) -> float:
        """For one narrative that is wanted for one question."""
        return self.hours(np.zeros(1, int))


def choose_fillers(
    narrative: Ints, question: Ints, *, questions: int, minimum: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Narratives and questions of the random pairs that give each narrative `minimum` questions.

    Questions are numbered below `questions`. No probability plays any part in the choice.
    """
    narratives, row = np.unique(narrative, return_inverse=True)
    asked = np.zeros((len(narratives), questions), bool)
    asked[row, question] = True
    lots = rng.random(asked.shape, np.float32)
    lots[asked] = -1
    chosen = np.zeros_like(asked)
    np.put_along_axis(chosen, lots.argsort(axis=1)[:, :minimum], True, axis=1)
    rows, fillers = np.nonzero(chosen & ~asked)
    return narratives[rows], fillers
