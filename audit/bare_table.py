"""Auditing a file of probabilities and labels that belongs to no study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from audit.snapshots import check_target
from audit.stats.analysis import Json, analyse
from audit.stats.table import from_table
from coding.errors import Refusal
from coding.progress import Progress, unwatched
from coding.reading import Field, match_columns, open_table, values
from review.sampling import MOST_PAIRS

MOST_QUESTIONS = 200
FIELDS = (
    Field("p", ("p|probability|prob",), required=True),
    Field("label", required=True),
    Field("weight"),
    Field("stratum"),
    Field("stratum_size"),
    Field("cluster", ("cluster", "narrative", "id")),
    Field("question"),
)
KEYS = ("stratum", "cluster", "question")


def audit_table(
    path: Path,
    *,
    columns: Mapping[str, str],
    threshold: float,
    target: float,
    seed: int,
    progress: Progress = unwatched,
) -> Json:
    """`columns` names the column of any field whose header is not the field's own name."""
    check_target(target)
    if not 0 < threshold < 1 or seed < 0:
        raise Refusal("The threshold must lie between 0 and 1, and the seed must not be negative.")
    found, matched = _read(path, columns)
    if (questions := len(set(found.get("question", ())))) > MOST_QUESTIONS:
        raise Refusal(f"{path.name} has {questions:,} questions. The limit is {MOST_QUESTIONS}.")
    reference = from_table(**found, threshold=threshold, seed=seed)
    inputs = {
        "title": path.name,
        "columns": matched,
        "seed": seed,
        "threshold": threshold,
        "target": target,
        "resamples": reference.repeats,
        "pairs": len(reference.p),
        "narratives": int(reference.cluster.max()) + 1,
    }
    return analyse(reference, target=target, progress=progress) | {"inputs": inputs}


def _read(path: Path, chosen: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    pieces: list[pa.Table] = []
    spellings: dict[str, dict[str, str]] = {"stratum": {}, "question": {}}
    with open_table(path, FIELDS, chosen=chosen.values()) as table:
        matched = match_columns(table, FIELDS, chosen)
        for batch in table.batches(matched):
            if sum(map(len, pieces)) + len(batch.rows) > MOST_PAIRS:
                raise Refusal(f"{path.name} has more than {MOST_PAIRS:,} rows, which is the limit.")
            pieces.append(_parse(batch.cells, spellings))
        table.problems.check()
    if not sum(map(len, pieces)):
        raise Refusal(f"{path.name} has no rows.")
    whole = pa.concat_tables(pieces)
    return {
        key: column.to_numpy().astype(str) if key in KEYS else column.cast("float64").to_numpy()
        for key, column in zip(whole.column_names, whole.columns, strict=True)
    }, dict(matched)


def _parse(cells: Mapping[str, values.Cells], spellings: dict[str, dict[str, str]]) -> pa.Table:
    piece = {"p": values.probabilities(cells["p"]), "label": values.yes_no(cells["label"])}
    piece |= {k: values.numbers(cells[k]) for k in ("weight", "stratum_size") if k in cells}
    piece |= {k: _names(cells[k], spellings[k]) for k in spellings if k in cells}
    if "cluster" in cells:
        piece["cluster"] = values.ids(cells["cluster"])
    for key in [key for key in ("p", "stratum_size") if key in cells]:
        given = pc.utf8_lower(values.strings(cells[key].array))
        cells[key].reject(pc.is_in(given, pa.array(values.MISSING)), "is missing.")
    if "weight" in cells:
        weight, label = piece["weight"], piece["label"]
        lacking = pc.and_(label.is_valid(), weight.is_null())
        bad = pc.or_(pc.less(weight.fill_null(0), 0), lacking)
        cells["weight"].reject(bad, "is not a weight of 0 or more.")
        # An interim reference gives weight 0 to labels that are no random part of it.
        piece["label"] = pc.if_else(pc.equal(weight, 0), None, label)
    return pa.table(piece)


def _names(cells: values.Cells, spellings: dict[str, str]) -> pa.Array:
    names = values.groups(cells, spellings)
    cells.reject(pc.equal(values.strings(cells.array), ""), "is missing.")
    return names
