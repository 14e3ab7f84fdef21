"""Lays a file's values over what a study or a run holds, and finds where the two disagree."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coding.imports.importing import Importing
from coding.imports.spool import Spool
from coding.reading.problems import Rows
from coding.store import Load, is_sorted

DIFFERS = (
    "It differs from what was imported before for this id. To replace that, import as an update."
)


class Merge:
    """A value fills a gap freely. Only an update replaces one, or blanks it."""

    def __init__(self, importing: Importing, load: Load, size: int, *, update: bool) -> None:
        self.importing, self.load, self.update = importing, load, update
        self.problems = importing.table.problems
        # By position: whether anything is written there, and whether its text is replaced.
        self.written = np.zeros(size, bool)
        self.amended = np.zeros(size, bool)
        # By column, for how many positions the latest spool that had it gave a value.
        self.filled: dict[str, int] = {}

    def put_spool(
        self,
        spool: Spool,
        positions: Rows,
        columns: Mapping[str, str],
        span: tuple[float, float] = (0, 1),
    ) -> None:
        """`columns` maps the spooled columns to their headers. Position -1 leaves a row out."""
        order = np.argsort(positions, kind="stable")[np.count_nonzero(positions < 0) :]
        first = np.diff(positions[order], prepend=-1) > 0
        source, rows = order[first], spool.rows
        self._check_repeats(spool, order[~first], source[np.cumsum(first)[~first] - 1], columns)
        where, numbers, in_order = positions[source], rows[source], is_sorted(source)
        parts = {name: spool.parts(name, len(source), in_order=in_order) for name in columns}
        shares = iter(np.linspace(*span, sum(map(len, parts.values())), endpoint=False).tolist())
        with self.load.writer.behind():
            for name, header in columns.items():
                self.filled[name] = 0
                for part in parts[name]:
                    self.importing.saving(next(shares))
                    given = spool.take(name, source[part])
                    self.filled[name] += len(given) - given.null_count
                    self.put(name, where[part], given, numbers[part], header)

    def _check_repeats(
        self, spool: Spool, repeats: Rows, originals: Rows, columns: Mapping[str, str]
    ) -> None:
        """Each of the spool's `repeats` has the same id as its original, and must agree with it."""
        self.importing.note(len(repeats), "Rows that only repeat an earlier one")
        rows = spool.rows
        for name, header in columns.items():
            for part in spool.parts(name, len(repeats), in_order=False):
                later, earlier = repeats[part], originals[part]
                clash = _differ(spool.take(name, later), spool.take(name, earlier))
                causes = [
                    f"Row {n} has the same id and another value." for n in rows[earlier[clash]]
                ]
                self.problems.add(rows[later[clash]], causes, header)

    def put(self, name: str, where: Rows, given: pa.Array, rows: Rows, header: str) -> None:
        """`where` are distinct positions, in rising order."""
        write, before = np.asarray(given.is_valid()), self.load.before
        if name in before.names and len(where) and where[0] < before.rows:
            held = before.take([name], where)[name].combine_chunks()
            differ = _differ(held, given)
            replaces = differ & np.asarray(held.is_valid())
            if not self.update:
                self.problems.add(rows[replaces & write], DIFFERS, header)
            write = differ if self.update else differ & write
            if name == "text":
                self.amended[where[replaces]] = True
        if write.any() and not self.problems.count:
            if not write.all():
                where, given = where[write], given.filter(write)
            self.written[where] = True
            self.load.put(name, where, given)


def _differ(one: pa.Array, other: pa.Array) -> NDArray[np.bool_]:
    one_missing = pc.not_equal(one.is_null(), other.is_null())
    return np.asarray(pc.coalesce(pc.not_equal(one, other), one_missing))
