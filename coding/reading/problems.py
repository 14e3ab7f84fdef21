"""Collects what is wrong with a file's rows, so that one attempt reports all of it."""

import io
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from coding.errors import Refusal
from coding.reading import limits

Rows = NDArray[np.int64]
SHOWN = 5


class BadRows(Refusal):
    """A refusal that names the first few bad rows and carries the list of them all."""

    def __init__(self, name: str, table: pa.Table) -> None:
        self.table = table.sort_by("row").slice(0, limits.PROBLEMS)
        lines = [
            f"{name}, row {p['row']}{p['column'] and ', column '}{p['column']}: {p['cause']}"
            for p in self.table.slice(0, SHOWN).to_pylist()
        ]
        if len(table) >= limits.PROBLEMS:
            lines.append(f"Reading stopped after {limits.PROBLEMS:,} problems.")
        elif len(table) > SHOWN:
            lines.append(f"There are {len(table):,} problems in all.")
        super().__init__("\n".join([*lines, "Nothing was imported."]))

    def csv(self) -> bytes:
        """The list as a file. No cell starts with users' text, so none is a formula."""
        causes = pc.if_else(
            pc.equal(self.table["column"], ""),
            self.table["cause"],
            pc.binary_join_element_wise(
                "Column ", self.table["column"], ": ", self.table["cause"], ""
            ),
        )
        out = io.BytesIO(b"\xef\xbb\xbf")
        out.seek(0, io.SEEK_END)
        pyarrow.csv.write_csv(pa.table({"row": self.table["row"], "cause": causes}), out)
        return out.getvalue()


class Problems:
    def __init__(self, name: str) -> None:
        self.name = name
        self.count = 0
        self._parts: list[pa.Table] = []
        self._singles: list[tuple[int, str, str]] = []

    def add(self, rows: Rows, cause: str | Sequence[str] | pa.Array, column: str = "") -> None:
        """Record one cause for all the rows, or a cause for each."""
        if len(rows):
            causes = pa.repeat(cause, len(rows)) if isinstance(cause, str) else pa.array(cause)
            self._parts.append(_table(rows, pa.repeat(column, len(rows)), causes))
            self._count(len(rows))

    def add_one(self, row: int, cause: str, column: str = "") -> None:
        self._singles.append((row, column, cause))
        self._count(1)

    def check(self) -> None:
        """Raise `BadRows` if anything was recorded."""
        if self.count:
            singles = [_table(*zip(*self._singles, strict=True))] if self._singles else []
            raise BadRows(self.name, pa.concat_tables(self._parts + singles))

    def _count(self, more: int) -> None:
        self.count += more
        if self.count >= limits.PROBLEMS:
            self.check()


def _table(*columns: object) -> pa.Table:
    schema = pa.schema({"row": pa.int64(), "column": pa.string(), "cause": pa.string()})
    return pa.table(list(columns), schema=schema)
