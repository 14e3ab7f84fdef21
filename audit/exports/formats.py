"""Turns a stream of Arrow tables into the bytes of a file, in the format that its name asks for."""

import codecs
import io
import json
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
lazy import pandas as pd

from audit.exports import excel
from coding.errors import Refusal
from coding.progress import Progress, unwatched

PIECE_ROWS = 32_768
# pandas builds a Stata file in memory, in several copies.
STATA_CELLS = 10_000_000
STATA_BYTES = 200_000_000
_INSTEAD = "Export it as .parquet or .csv."
_FORMULA = r"^'*[=+\-@\t\r]"


@dataclass(frozen=True)
class Sheet:
    """`tables` is read once and yields at least one table, all with the same columns.

    `meanings` describes columns, for the formats that have a place for it.
    """

    rows: int
    tables: Iterable[pa.Table]
    meanings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    name: str
    content_type: str
    encode: Callable[[Sheet], Iterator[bytes]]


def format_of(file_name: str) -> Format:
    try:
        return FORMATS[Path(file_name).suffix.lower()[1:]]
    except KeyError:
        known = ", ".join(f".{extension}" for extension in FORMATS)
        raise Refusal(f"The name {file_name} must end in one of {known}.") from None


def encode(sheet: Sheet, file_name: str, progress: Progress = unwatched) -> Iterator[bytes]:
    """The file's bytes. Whatever the format refuses is raised here, before any is handed out."""
    chunks = format_of(file_name).encode(replace(sheet, tables=_pieces(sheet, progress)))
    return chain([next(chunks)], chunks)


def save(chunks: Iterable[bytes], path: Path) -> None:
    """Writes the whole file or leaves `path` as it was. Only its owner can read the file."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.writelines(chunks)
            draft.replace(path)
    except OSError as error:
        raise Refusal(f"{path} could not be written: {error.strerror}.") from error


def _pieces(sheet: Sheet, progress: Progress) -> Iterator[pa.Table]:
    done = 0
    for table in sheet.tables:
        for start in range(0, len(table) or 1, PIECE_ROWS):
            progress((done + start) / max(sheet.rows, 1), "Writing")
            yield _each_column(_plain, table.slice(start, PIECE_ROWS))
        done += len(table)


def _each_column(change: Callable[[pa.Array], pa.Array], table: pa.Table) -> pa.Table:
    return pa.table([change(c.combine_chunks()) for c in table.columns], table.column_names)


def _plain(column: pa.Array) -> pa.Array:
    """Leaves only text, integers and floats, so that every format holds the same values."""
    if pa.types.is_boolean(column.type):
        return column.cast(pa.int8())
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    return column if pa.types.is_integer(column.type) else column.cast(pa.string())


def _delimited(delimiter: str, sheet: Sheet) -> Iterator[bytes]:
    for number, table in enumerate(sheet.tables):
        sink = io.BytesIO()
        if number == 0:
            sink.write(codecs.BOM_UTF8)  # Excel reads a file without it as Windows-1252.
        table = table.rename_columns(_defused(pa.array(table.column_names)).to_pylist())
        options = pa.csv.WriteOptions(include_header=number == 0, delimiter=delimiter)
        pa.csv.write_csv(_each_column(_defused, table), sink, options)
        yield sink.getvalue()


def _defused(column: pa.Array) -> pa.Array:
    """An apostrophe stops a spreadsheet from running a text. Importing takes it off again."""
    if column.type != pa.string() or not pc.any(pc.match_substring_regex(column, _FORMULA)).as_py():
        return column
    return pc.replace_substring_regex(column, _FORMULA, r"'\0")


def _json_lines(sheet: Sheet) -> Iterator[bytes]:
    # pandas rounds floats to 15 digits here, and a row at a time is many times slower.
    for table in sheet.tables:
        parts: list[Any] = []
        for name, column in zip(table.column_names, table.columns, strict=True):
            parts += [("," if parts else "{") + json.dumps(name) + ":", _json_values(column)]
        lines = pc.binary_join_element_wise(*parts, "}\n", "")
        yield b"".join(lines.cast(pa.binary()).to_pylist())


def _json_values(chunks: pa.ChunkedArray) -> pa.Array:
    column = chunks.combine_chunks()
    if column.type != pa.string():
        return column.cast(pa.string()).fill_null("null")
    awkward = pc.match_substring_regex(column, r'["\\\x00-\x1f]').fill_null(True)
    escaped = [json.dumps(text, ensure_ascii=False) for text in column.filter(awkward).to_pylist()]
    quoted = pc.binary_join_element_wise('"', column, '"', "")
    return pc.replace_with_mask(quoted, awkward, pa.array(escaped, pa.string()))


def _parquet(sheet: Sheet) -> Iterator[bytes]:
    tables, sink = iter(sheet.tables), io.BytesIO()
    first = next(tables)
    with pa.parquet.ParquetWriter(sink, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _excel(sheet: Sheet) -> Iterator[bytes]:
    if sheet.rows > excel.ROWS:
        raise Refusal(f"Excel holds {excel.ROWS:,} rows and this has {sheet.rows:,}. {_INSTEAD}")
    pages = {"data": sheet.tables}
    if sheet.meanings:
        dictionary = {"column": [*sheet.meanings], "meaning": [*sheet.meanings.values()]}
        pages["dictionary"] = [pa.table(dictionary)]
    with tempfile.TemporaryFile() as file:
        try:
            excel.write_workbook(file, pages)
        except excel.TooLarge as excess:
            raise Refusal(f"{excess} {_INSTEAD}") from None
        yield from _read_back(file)


def _stata(sheet: Sheet) -> Iterator[bytes]:
    tables, size = [], 0
    for table in sheet.tables:
        size += table.nbytes
        if sheet.rows * table.num_columns > STATA_CELLS or size > STATA_BYTES:
            raise Refusal(
                f"A Stata export holds up to {STATA_CELLS:,} cells and "
                f"{STATA_BYTES // 10**6} MB, and this is larger. {_INSTEAD}"
            )
        tables.append(table)
    whole = pa.concat_tables(tables)
    labels: dict[str, str] = {}
    for place, name in enumerate(whole.column_names):
        # Stata's names are short and plain. The label of one that is altered keeps the full name.
        short = re.sub(r"\W", "_", name)[:32]
        short = f"{short[:26]}_{place}" if short in labels else short
        labels[short] = (sheet.meanings.get(name, name) if short == name else name)[:80]
    whole = whole.rename_columns([*labels])
    texts = [f.name for f in whole.schema if f.type == pa.string()]
    frame = whole.to_pandas().fillna(dict.fromkeys(texts, ""))
    # A fixed-width text column is as wide as its longest value in every row.
    long = [n for n in texts if (pc.max(pc.binary_length(whole[n])).as_py() or 0) > 40]
    with tempfile.TemporaryFile() as file:
        with warnings.catch_warnings(action="ignore", category=pd.errors.InvalidColumnName):
            frame.to_stata(
                file, version=118, write_index=False, convert_strl=long, variable_labels=labels
            )
        yield from _read_back(file)


def _read_back(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    yield from iter(partial(file.read, 1 << 20), b"")


FORMATS = {
    "csv": Format("CSV", "text/csv; charset=utf-8", partial(_delimited, ",")),
    "tsv": Format("TSV", "text/tab-separated-values; charset=utf-8", partial(_delimited, "\t")),
    "parquet": Format("Parquet", "application/vnd.apache.parquet", _parquet),
    "jsonl": Format("JSON Lines", "application/jsonl", _json_lines),
    "xlsx": Format(
        "Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _excel
    ),
    "dta": Format("Stata", "application/x-stata-dta", _stata),
}
