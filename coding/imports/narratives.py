"""Importing narratives, with their years, severities and coded fields."""

from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction

from coding.imports.amending import Amendment
from coding.imports.coded_fields import coded_fields
from coding.imports.importing import ID, Imported, Importing, Kind, counted
from coding.imports.merging import Merge
from coding.imports.random_rows import check_random, random_marks
from coding.imports.spool import Spool
from coding.models.studies import Study
from coding.reading import Batch, Field, values
from coding.reading.problems import Rows
from coding.store import Load

FIELDS = [
    ID,
    Field(
        "text",
        (
            "text",
            "narrative|crash narrative|narrative text|officer narrative|investigator narrative"
            "|summary|crash summary|description|crash description",
        ),
        required=True,
    ),
    Field(
        "year",
        ("year", "crash year|accident year", "crash date|accident date|crash date time", "date"),
    ),
    Field("severity", ("severity", "crash severity|crash sev id", "injury severity|kabco")),
    Field("random"),
]


def fields(study: Study) -> list[Field]:
    return FIELDS + coded_fields(study)


def load_narratives(importing: Importing) -> Imported:
    study = importing.study
    with ExitStack() as stack:
        spool = stack.enter_context(Spool())
        load = stack.enter_context(Load(study))
        spellings = load.before.read("severity").unique().drop_null().to_pylist()
        severities = {values.group_key(spelling): spelling for spelling in spellings}
        for batch in importing.batches():
            spool.add(batch.rows, {name: _parsed(batch, name, severities) for name in batch.cells})
        known = load.before.rows
        positions = importing.without_erased(_positions(load, spool.column("id")))
        size = max(known, int(positions.max()) + 1)
        merge = Merge(importing, load, size, update=importing.options.update)
        merge.put_spool(spool, positions, importing.columns)
        importing.table.problems.check()

        empty = load.after.mask("empty") & np.isin(np.arange(size), positions, kind="table")
        importing.note(empty.sum(), "Empty narratives, which are kept but never sampled")
        importing.note_unused("coded")
        check_random(importing, load)
        amendment = Amendment(load, np.flatnonzero(merge.amended), stack)
        summary = f"Imported {counted(size - known, 'narrative')}."
        if amended := merge.amended.sum():
            summary += (
                f" Replaced the text of {amended:,}: their probabilities and verdicts are stale."
            )
        if others := (merge.written & ~merge.amended)[:known].sum():
            summary += f" Changed other fields of {others:,}."
        with transaction.atomic():
            if load.changed:
                load.publish()
                amendment.publish()
            return importing.finish("imported narratives", summary, changed=bool(load.changed))


def _parsed(batch: Batch, name: str, severities: dict[str, str]) -> pa.Array:
    if name == "severity":
        return values.groups(batch[name], severities)
    parsers = {"id": values.ids, "text": values.texts, "year": values.years, "random": random_marks}
    return parsers.get(name, values.yes_no)(batch[name])


def _positions(load: Load, ids: pa.Array) -> Rows:
    """A known id keeps its position, and new ones take the next in the order of the file."""
    known = load.before.read("id")
    # Sorted, not hashed: Arrow's hash table for five million ids takes over 500 MB.
    every = pa.concat_arrays([*known.chunks, ids.fill_null("")])
    order = pc.sort_indices(every).to_numpy().view(np.int64)
    every = every.take(order)
    first = np.append(True, pc.not_equal(every[1:], every[:-1]))
    del every
    pa.default_memory_pool().release_unused()
    # The sort is stable, so each id's first place in it is also its first in the study or file.
    rank = np.empty(first.sum(), np.int32)
    rank[np.argsort(order[first], kind="stable")] = np.arange(len(rank))
    positions = np.empty(len(order), np.int32)
    positions[order] = rank[np.cumsum(first, dtype=np.int32) - 1]
    return np.where(ids.is_null(), -1, positions[len(known) :]).astype(np.int64)


UPDATE = (
    "Update narratives that have changed",
    "Their probabilities and verdicts become stale. Each verdict keeps the text it was given on.",
)
NARRATIVES = Kind("narratives", "narratives", fields, load_narratives, {"update": UPDATE})
