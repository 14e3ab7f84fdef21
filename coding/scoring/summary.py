"""What a run's probabilities look like, alone and beside another's. No label is needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from coding.charts import landscape_counts
from coding.codebooks import current_questions
from coding.models.corpus import Run
from coding.models.studies import Question
from coding.remembering import remembered
from coding.runs import Population
from coding.scoring import answers
from coding.scoring.answers import Floats, Leakage
from coding.store import Store

GRID_STEPS = (1, 0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.001)
MOVED = 0.1


@dataclass(frozen=True)
class Presence:
    name: str
    scored: int
    flags: int
    mean: float
    middle: float  # the share from 0.3 to 0.7
    lowest: float
    highest: float
    step: float | None
    landscape: list[int]


@dataclass(frozen=True)
class Detail:
    """A choice, a score or a gated question. `counts` are of its options, with the gate applied."""

    name: str
    gate: str
    counts: list[tuple[str, int]]
    leakage: Leakage


@dataclass(frozen=True)
class Summary:
    narratives: int
    random_only: bool
    presence: list[Presence]
    details: list[Detail]

    @property
    def step(self) -> float | None:
        steps = [question.step for question in self.presence]
        return _step(np.array(steps)) if steps and None not in steps else None

    @property
    def middle(self) -> float | None:
        pairs = sum(q.scored for q in self.presence)
        return sum(q.middle * q.scored for q in self.presence) / pairs if pairs else None


@dataclass(frozen=True)
class Change:
    """One presence question, on the narratives that both runs scored."""

    name: str
    narratives: int
    both: int
    lost: int
    gained: int
    shift: float
    distance: float
    moved: float

    @property
    def overlap(self) -> float | None:
        flags = 2 * self.both + self.lost + self.gained
        return 2 * self.both / flags if flags else None


@dataclass(frozen=True)
class Comparison:
    random_only: bool
    changes: list[Change]
    # For each choice or score: its name, the narratives that both answered, the share changed.
    details: list[tuple[str, int, float]]


def summarise(run: Run) -> Summary:
    return _remembered(_summarise, run)


def compare(first: Run, second: Run) -> Comparison:
    return _remembered(_compare, first, second)


def _remembered[T](compute: Callable[..., T], *runs: Run) -> T:
    study = runs[0].study
    stores = [Store(study, run) for run in (None, *runs)]
    stamps = [store.stamp(store.names) for store in stores]
    versions = [question.pk for question in current_questions(study)]
    made = [run.created for run in runs]
    return remembered(compute, *runs, depends_on=(stamps, versions, study.threshold, made))


def _rows(*runs: Run) -> tuple[list[Store], NDArray[np.bool_], bool]:
    """Enriched rows would distort every share, so they count only in a run that has no others."""
    populations = [Population(run.study, run) for run in runs]
    rows = np.logical_and.reduce([population.eligible for population in populations])
    has_text = populations[0].narratives.numbers("empty") == 0
    stores = [population.scores for population in populations]
    if not rows.any():
        return stores, has_text, False
    return stores, rows, not np.array_equal(rows, has_text)


def _summarise(run: Run) -> Summary:
    [scores], rows, random_only = _rows(run)
    presence, details, scored = [], [], np.zeros(rows.sum(), bool)
    for question in current_questions(run.study):
        if question.name in scores.names and not question.gate:
            p = scores.numbers(question.name)[rows]
            scored |= (known := ~np.isnan(p))
            if known.any():
                presence.append(_presence(question.name, p[known], run.study.threshold))
        elif _has_options(scores, question):
            best, leakage = _choices(scores, question, rows)
            scored |= best >= 0
            counts = np.bincount(best[best >= 0], minlength=len(question.criteria)).tolist()
            named = [(option.label, n) for option, n in zip(question.options, counts, strict=False)]
            details.append(Detail(question.name, question.gate, named, leakage))
    return Summary(int(scored.sum()), random_only, presence, details)


def _presence(name: str, p: Floats, threshold: float) -> Presence:
    values, counts = map(np.asarray, pc.value_counts(p).flatten())
    return Presence(
        name,
        scored=len(p),
        flags=int(counts[values > threshold].sum()),
        mean=p.mean(),
        middle=counts[(values >= 0.3) & (values <= 0.7)].sum() / len(p),
        lowest=values.min(),
        highest=values.max(),
        step=_step(values),
        landscape=landscape_counts(values, counts),
    )


def _step(values: Floats) -> float | None:
    """The coarsest grid that holds these distinct values, or None if they are continuous."""
    for step in GRID_STEPS if len(values) <= 1001 else ():
        if np.abs(values / step - np.round(values / step)).max() < 1e-6:
            return step
    return None


def _columns(question: Question) -> list[str]:
    if question.kind == Question.Kind.PRESENCE:
        return [question.name]
    return [f"{question.name}:{option}" for option, _ in question.criteria]


def _has_options(scores: Store, question: Question) -> bool:
    return set(_columns(question)) <= set(scores.names)


def _choices(
    scores: Store, question: Question, rows: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], Leakage]:
    best, leakage = [], Leakage()
    for shares, gate in _stretches(scores, question, rows):
        if gate is not None and question.kind == Question.Kind.SCORE:
            # A score has no level for "does not apply", so behind a closed gate it has no answer.
            best.append(np.where(gate > answers.GATE_THRESHOLD, answers.chosen(shares), -1))
        else:
            best.append(answers.chosen(shares, gate))
            leakage += Leakage() if gate is None else answers.leakage(shares, gate)
    return np.concatenate(best), leakage


def _stretches(
    scores: Store, question: Question, rows: NDArray[np.bool_]
) -> Iterator[tuple[Floats, Floats | None]]:
    names, first = _columns(question), 0
    for table in scores.scan([*names, question.gate] if question.gate else names):
        values = np.column_stack([column.to_numpy() for column in table.columns])
        values, first = values[rows[first : first + len(table)]], first + len(table)
        shares = values[:, : len(names)]
        if question.kind == Question.Kind.PRESENCE:
            yes = np.heaviside(shares - scores.study.threshold, 0)
            shares = np.hstack([yes, 1 - yes])
        yield shares, values[:, -1] if question.gate else None


def _compare(first: Run, second: Run) -> Comparison:
    stores, rows, random_only = _rows(first, second)
    changes, details, threshold = [], [], first.study.threshold
    for question in current_questions(first.study):
        name = question.name
        if all(name in store.names for store in stores) and not question.gate:
            a, b = (store.numbers(name) for store in stores)
            if not (shared := rows & ~np.isnan(a + b)).any():
                continue
            a, b = a[shared], b[shared]
            _, gained, lost, both = np.bincount(2 * (a > threshold) + (b > threshold), minlength=4)
            gap = np.abs(b - a)
            sizes = (b - a).mean(), gap.mean(), (gap > MOVED + 1e-9).mean()
            changes.append(Change(name, len(a), int(both), int(lost), int(gained), *sizes))
        elif all(_has_options(store, question) for store in stores):
            was, now = (_choices(store, question, rows)[0] for store in stores)
            if (shared := (was >= 0) & (now >= 0)).any():
                details.append((name, int(shared.sum()), float((was != now)[shared].mean())))
    return Comparison(random_only, changes, details)
