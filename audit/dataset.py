"""The final data set: each narrative's value for each question, and who gave it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from audit.exports.columns import unerased
from audit.exports.formats import Sheet
from audit.recalibrated import recalibrated, stored_maps
from audit.stats.estimate import Floats, Ints
from audit.stats.maps import Map
from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.models.corpus import Run
from coding.models.studies import NO, PRIVACY_SCREEN, UNCLEAR, YES, Question, Study
from coding.scoring.answers import chosen
from review.models.work import Pair
from review.routing.readings import Readings, readings
from review.routing.standing import Standings

SOURCES = ["model", "coders", "ruling", "pending"]
MODEL, CODERS, RULING, PENDING = range(4)
EMPTY = -1

Codes = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class _Column:
    """One question, with all that is known of it beyond the run. Positions are sorted."""

    question: Question
    values: list[str]
    scores: list[str]  # the run's columns
    read: Readings
    accepted: Ints
    doubted: Ints  # possible misses that a route wants read

    @property
    def presence(self) -> bool:
        return self.question.kind == Question.Kind.PRESENCE


def dataset(study: Study, run: Run) -> Sheet:
    """One row per narrative, less the erased. A value that is `pending` is empty."""
    standings, known = Standings(study, run), readings(study)
    columns = [
        _column(question, standings, known[question.pk])
        for question in current_questions(study)
        if question.name != PRIVACY_SCREEN
    ]
    meanings = _meanings(columns)
    extra = [
        n for n in ("year", "severity") if n in standings.narratives.names and n not in meanings
    ]
    if not standings.narratives.rows:
        raise Refusal(f"{study.slug} has no narratives.")
    tables = _tables(standings, ["id", *extra], columns, stored_maps(run))
    return replace(unerased(standings.narratives, tables), meanings=meanings)


def _column(question: Question, standings: Standings, read: Readings) -> _Column:
    values, scores = [NO, YES], [question.name]
    if question.kind != Question.Kind.PRESENCE:
        values = [value for value, _ in question.criteria]
        scores = [f"{question.name}:{value}" for value in values]
    if question.gate and question.closed_value not in values:
        values.append(question.closed_value)
    accepted: list[Ints] = [np.zeros(0, np.int32)]
    doubted = accepted.copy()
    for standing in standings.live(question=question):
        misses = slice(standing.routed.flags, None)
        accepted.append(standing.position[standing.accepted])
        doubted.append(standing.position[misses][standing.covered[misses]])
    accepted_at, doubted_at = (np.sort(np.concatenate(parts)) for parts in (accepted, doubted))
    return _Column(question, values, scores, read, accepted_at, doubted_at)


def _meanings(columns: list[_Column]) -> dict[str, str]:
    meanings = {"id": "The narrative’s id"}
    for column in columns:
        name = column.question.name
        own = {
            name: f"{column.question.instructions} Empty if pending or ruled unclear.",
            f"{name}_source": "Who gave the value: model, coders, ruling, or pending for nobody",
        }
        if column.presence:
            own[f"{name}_recalibrated"] = "The recalibrated probability; empty before an audit"
        for clash in own.keys() & meanings.keys():
            raise Refusal(f"Two columns would be named {clash}. Rename that question.")
        meanings |= own
    return meanings


def _tables(
    standings: Standings, names: list[str], columns: list[_Column], maps: dict[str, Map]
) -> Iterator[pa.Table]:
    first, threshold = 0, standings.study.threshold
    scans = (standings.scores.scan(column.scores) for column in columns)
    for table, *scores in zip(standings.narratives.scan(names), *scans, strict=True):
        shares = {
            column: np.column_stack([p.to_numpy() for p in own.columns])
            for column, own in zip(columns, scores, strict=True)
        }
        final: dict[str, tuple[Codes, Codes]] = {}
        for column in sorted(columns, key=lambda column: bool(column.question.gate)):
            gate = final.get(column.question.gate)
            final[column.question.name] = _final(column, shares[column], first, threshold, gate)
        out = dict(zip(names, table.columns, strict=True))
        for column in columns:
            out |= _arrays(column, *final[column.question.name], shares[column][:, 0], maps)
        yield pa.table(out)
        first += len(table)


def _final(
    column: _Column, shares: Floats, first: int, threshold: float, gate: tuple[Codes, Codes] | None
) -> tuple[Codes, Codes]:
    """Indices into the column's values, and into SOURCES, for the rows from `first`."""
    end, p = first + len(shares), shares[:, 0]

    def within(positions: Ints) -> Ints:
        return positions[slice(*np.searchsorted(positions, [first, end]))] - first

    if not column.presence:
        value = chosen(shares).astype(np.int8)
    elif column.question.gate:
        value = np.where(np.isnan(p), EMPTY, p > threshold).astype(np.int8)
    else:
        value = np.where(p <= threshold, 0, EMPTY).astype(np.int8)
        value[within(column.accepted)] = 1
        value[within(column.doubted)] = EMPTY
    read = column.read.between(first, end)
    value[read.position[read.status == Pair.Status.DISPUTED]] = EMPTY
    if gate:
        # Coders have opened the gate, so the detail waits for them too.
        asked = read.position[read.status == Pair.Status.OPEN]
        value[asked[gate[1][asked] != MODEL]] = EMPTY
    source = np.where(value == EMPTY, PENDING, MODEL).astype(np.int8)

    index = {UNCLEAR: EMPTY} | {label: at for at, label in enumerate(column.values)}
    for status, giver in ((Pair.Status.AGREED, CODERS), (Pair.Status.RULED, RULING)):
        given = read.status == status
        value[read.position[given]] = [index[label] for label in read.label[given]]
        source[read.position[given]] = giver
    if gate:
        shut = gate[0] != 1
        value[shut] = np.where(gate[0][shut] == 0, index[column.question.closed_value], EMPTY)
        source[shut] = gate[1][shut]
    return value, source


def _arrays(
    column: _Column, value: Codes, source: Codes, p: Floats, maps: dict[str, Map]
) -> dict[str, Any]:
    name, values = column.question.name, pa.array(value, mask=value == EMPTY)
    sources = {f"{name}_source": pa.DictionaryArray.from_arrays(source, SOURCES)}
    if not column.presence:
        return {name: pa.DictionaryArray.from_arrays(values, column.values), **sources}
    mapped = recalibrated(maps, name, p)
    return {name: values, **sources, f"{name}_recalibrated": pa.array(mapped, from_pandas=True)}
