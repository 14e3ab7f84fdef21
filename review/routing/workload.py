"""Estimate, before a route starts, how much reading it will take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from review.pace import Ints, Pace
from review.routing.flags import Flags, Floats
from review.routing.forecast import Forecast, forecast
from review.routing.stages import LEAST_GAIN, best_design, first_rate


@dataclass(frozen=True)
class Workload:
    by_question: tuple[int, ...]  # flags to read, checks included
    pairs: int
    narratives: int
    hours: float


def workloads(
    questions: Sequence[Flags], targets: Sequence[Sequence[float]], pace: Pace, also: Ints
) -> list[Workload]:
    """One for each row of targets. `also` holds the positions of pairs that are read anyway."""
    guesses = forecast(questions)
    results = []
    for row in targets:
        rng = np.random.default_rng(0)  # the same lots for every row, or the curve would jitter
        read = [
            (unread := flags.position[flags.unread])[rng.random(len(unread)) >= _spared(guess, t)]
            for flags, guess, t in zip(questions, guesses, row, strict=True)
        ]
        pairs = np.concatenate([*read, also])
        narratives = len(pace.judgments(pairs))
        results.append(Workload(tuple(map(len, read)), len(pairs), narratives, pace.hours(pairs)))
    return results


def _spared(guess: Forecast, target: float) -> Floats:
    """Each unread flag's chance of staying unread, if the middle scenario is the true one."""
    if not len(guess.ends):
        return np.zeros(0)
    middle = replace(guess, rates=np.median(guess.rates, axis=0, keepdims=True))
    chances = best_design(middle, target, stage=1)[1]
    if chances @ guess.sizes < LEAST_GAIN[1]:
        return np.zeros(guess.ends[-1])
    return np.repeat(chances * (1 - first_rate(int(guess.ends[-1]), target)), guess.sizes)
