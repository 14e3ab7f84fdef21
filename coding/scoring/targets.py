"""Which narratives a run is to score, and in what order."""

from dataclasses import dataclass

import numpy as np
from django.apps import apps
from numpy.typing import NDArray

from coding.models.scoring import Scoring
from coding.models.studies import PRIVACY_SCREEN
from coding.runs import Population
from coding.scoring.answers import Floats, columns
from coding.store import Store

# Keeps these random numbers apart from those of a sample with the same seed.
STREAM = 6


@dataclass(frozen=True)
class Targets:
    """All by position. `random` is None where every scored row stands for the population."""

    wanted: NDArray[np.bool_]
    missing: NDArray[np.bool_]
    random: NDArray[np.bool_] | None
    # Remote runs go in the order of these numbers, so one that stops early is a random sample.
    order: Floats


def targets(scoring: Scoring, narratives: Store) -> Targets:
    study, rows = scoring.study, narratives.rows
    order = np.random.default_rng([scoring.seed, STREAM]).random(rows)
    wanted, random = order < scoring.random_share, None
    if scoring.sample_number:
        # `coding` cannot import `review`, which owns the samples.
        draws = apps.get_model("review", "Draw").objects
        drawn = draws.filter(sample__study=study, sample__number=scoring.sample_number)
        positions = drawn.values_list("pair__narrative__position", flat=True)
        wanted = np.isin(np.arange(rows), list(positions))
        random = np.zeros(rows, bool)
    elif scoring.screen:
        screen = Population(study, scoring.screen)
        screen.scores.rows = rows
        screened, hit = np.zeros((2, rows), bool)
        for name in presence_columns(screen.scores):
            p = screen.scores.numbers(name)
            screened |= ~np.isnan(p)
            hit |= p > study.threshold
        random = wanted & screened & screen.eligible[:rows]
        wanted = random | hit
    wanted &= narratives.numbers("empty") == 0
    missing = wanted.copy()
    if scoring.run:
        scores = Store(study, scoring.run)
        scores.rows = rows
        published = [name for name in columns(scoring.questions) if name in scores.names]
        for name in published[:1]:
            missing &= np.isnan(scores.numbers(name))
    return Targets(wanted, missing, random, order)


def presence_columns(scores: Store) -> list[str]:
    return [n for n in scores.names if ":" not in n and n not in ("random", PRIVACY_SCREEN)]
