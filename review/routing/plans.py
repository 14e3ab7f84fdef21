"""Work out which pairs a new route would take on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coding.charts import landscape_counts
from coding.errors import Refusal
from coding.models.corpus import Run
from coding.models.studies import Question, Study
from coding.progress import Progress, unwatched
from coding.store import Store
from review.batches import study_pace
from review.models.routes import Route, RoutedQuestion
from review.pace import Ints
from review.routing.flags import Floats, Mask, rank_flags
from review.routing.standing import Standing, Standings
from review.samples import scored_questions
from review.sampling import choose_seed

NEAR = 0.2  # how far below the threshold a near miss may lie
MOST_PAIRS = 10_000_000
# Sets a route's random numbers apart from those of a sample with the same seed.
STREAM = 7


@dataclass(frozen=True)
class Wanted:
    """What an analyst asks of a route. No years or severities means all."""

    precision: float = 0.9
    targets: Mapping[str, float] = field(default_factory=dict)  # by question, where it differs
    years: Sequence[int] = ()
    severities: Sequence[str] = ()
    hours: float | None = None
    seed: int | None = None
    near_misses: bool = False
    coded_misses: bool = False


@dataclass(frozen=True, eq=False)
class Part:
    """A question's pairs that no route has at this target: flags first, then possible misses."""

    question: Question
    target: float
    position: Ints
    p: Floats
    coded: Mask
    flags: int
    landscape: list[int]
    earlier_landscape: list[int]


@dataclass(frozen=True)
class Plan:
    standings: Standings
    wanted: Wanted
    number: int
    seed: int
    parts: list[Part] = field(default_factory=list)
    # Those that already have some of the pairs: at the same target, and at another.
    continued: list[RoutedQuestion] = field(default_factory=list)
    replaced: list[RoutedQuestion] = field(default_factory=list)


def random_numbers(seed: int, route: int, question: Question, stage: int) -> np.random.Generator:
    """Independent for each route, even under one seed: a second draw must not echo the first."""
    return np.random.default_rng([seed, STREAM, route, stage, *question.name.encode()])


def plan_route(*, study: Study, run: Run, wanted: Wanted, progress: Progress = unwatched) -> Plan:
    standings = Standings(study, run)
    questions, seed = scored_questions(run, standings.scores), choose_seed(wanted.seed)
    _validate(study, wanted, questions)
    chosen = _chosen(standings.narratives, wanted)
    plan = Plan(standings, wanted, Route.objects.filter(study=study).count() + 1, seed)
    for done, question in enumerate(questions):
        progress(done / len(questions), "Finding the flags")
        if len((part := _part(plan, question, chosen)).position):
            plan.parts.append(part)
        if sum(len(part.position) for part in plan.parts) > MOST_PAIRS:
            raise Refusal(f"A route takes up to {MOST_PAIRS:,} pairs. Route fewer years at a time.")
    if not plan.parts and not plan.continued:
        raise Refusal(f"Run “{run.name}” has no flags among these narratives.")
    return plan


def check_hours(study: Study, hours: float | None) -> None:
    least = study_pace(study).least_hours
    if hours is not None and not (isfinite(hours) and hours >= least):
        raise Refusal(f"Give enough coder-hours for one narrative ({least:.3f}), or no limit.")


def values_of(narratives: Store, column: str) -> list[object]:
    """The years or the severities that occur."""
    return sorted(pc.unique(narratives.read(column)).drop_null().to_pylist())


def _validate(study: Study, wanted: Wanted, questions: list[Question]) -> None:
    names = [question.name for question in questions]
    for name in wanted.targets.keys() - names:
        raise Refusal(f"“{name}” cannot be routed. These questions can: {', '.join(names)}.")
    for target in (wanted.precision, *wanted.targets.values()):
        if not 0.5 <= target <= 1:
            raise Refusal(f"A target precision is from 0.5 to 1, such as 0.9, not {target:g}.")
    check_hours(study, wanted.hours)


def _chosen(narratives: Store, wanted: Wanted) -> Mask:
    chosen = narratives.numbers("empty") == 0
    for column, values in (("year", wanted.years), ("severity", wanted.severities)):
        if not values:
            continue
        known = values_of(narratives, column)
        for value in set(values) - set(known):
            listed = ", ".join(map(str, known[:50])) or "none"
            raise Refusal(f"No narrative has the {column} “{value}”. The study has: {listed}.")
        chosen &= pc.is_in(narratives.read(column), pa.array(values)).to_numpy()
    return chosen


def _part(plan: Plan, question: Question, chosen: Mask) -> Part:
    wanted, standings, name = plan.wanted, plan.standings, question.name
    threshold, target = standings.study.threshold, wanted.targets.get(name, wanted.precision)
    p = standings.scores.numbers(name)
    coded = standings.narratives.mask(f"coded_{name}") & wanted.coded_misses
    near = (p > round(threshold - NEAR, 12)) & wanted.near_misses
    free = chosen & ((p > threshold) | (p <= threshold) & (near | coded))
    seen = 0
    for standing in standings.live(question=question):
        taken = standing.position[standing.covered]
        if not free[taken].any():
            continue
        if standing.routed.target == target:
            plan.continued.append(standing.routed)
            free[taken] = False
            seen = standing.routed.route.narrative_count
        else:
            _replace(plan, standing, chosen)

    ties = random_numbers(plan.seed, plan.number, question, stage=99)
    flags = rank_flags(np.where(free, p, np.nan), threshold, ties)
    position = np.append(flags, np.flatnonzero(free & (p <= threshold))).astype(np.int32)
    # Where narratives were added after an earlier route, the shift of interest is theirs.
    new = chosen.copy()
    new[: seen if chosen[seen:].any() else 0] = False
    rest = landscape_counts(p[~new])
    if not any(rest):
        other = RoutedQuestion.objects.filter(question=question).exclude(route__run=standings.run)
        rest = other.values_list("landscape", flat=True).order_by("pk").last() or rest
    landscapes = landscape_counts(p[new]), rest
    return Part(question, target, position, p[position], coded[position], len(flags), *landscapes)


def _replace(plan: Plan, standing: Standing, chosen: Mask) -> None:
    routed = standing.routed
    # What remained of its accepted flags would be a set that nobody has certified.
    if not chosen[standing.position[standing.covered]].all():
        raise Refusal(
            f"{routed.route} has some of these flags for {routed.question}, among others, at a "
            f"target of {routed.target:g}. To change the target, choose all of its narratives "
            f"({routed.route.scope}), or stop it first."
        )
    plan.replaced.append(routed)
