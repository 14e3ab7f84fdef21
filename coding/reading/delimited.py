"""Reads text separated by commas, semicolons, tabs or bars.

PyArrow takes a stray quote without complaint, and then drops it or swallows the following rows.
So it reads only the blocks whose quoting is sound, and the strict `csv` module reads the others.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from coding.reading import limits
from coding.reading.columns import HEAD_ROWS, find_header
from coding.reading.problems import Problems
from coding.reading.source import Part, text_array

DELIMITERS = ",;\t|"
csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))


class Lines:
    """Text that can be taken by the block or by the line, and put back."""

    def __init__(self, blocks: Iterator[str], first: str) -> None:
        self.blocks = blocks
        self.waiting = deque(io.StringIO(first))

    def block(self) -> str:
        block = "".join(self.waiting) + (next(self.blocks, "") if len(self.waiting) < 100 else "")
        self.waiting.clear()
        # Perhaps it stops inside a narrative: cut it before that row.
        if '"' in block and block.count('"') % 2:
            cut, quotes = len(block) - 1, 0
            for _ in range(99):
                start = block.rfind("\n", 0, cut)
                quotes, cut = quotes + block.count('"', start + 1, cut), start
                if cut < 0:
                    break
                if quotes % 2:
                    self.put_back(block[cut + 1 :])
                    return block[: cut + 1]
        return block

    def put_back(self, text: str) -> None:
        self.waiting.extendleft(reversed(io.StringIO(text).readlines()))

    def _record(self, delimiter: str) -> list[str] | None:
        """The next row's cells, or None if its quotes are broken. Some text must be waiting."""
        if '"' not in self.waiting[0]:
            return self.waiting.popleft()[:-1].split(delimiter)
        taken: list[str] = []
        try:
            feed = self._feed(taken)
            return next(csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            self.put_back("".join(taken[1:]))
            # Databases write tab-separated text with no quoting, so there a quote is just text.
            return taken[0][:-1].split(delimiter) if delimiter in "\t|" else None

    def _feed(self, taken: list[str]) -> Iterator[str]:
        while True:
            if not self.waiting:
                self.put_back(next(self.blocks, ""))
            if not self.waiting:
                return
            taken.append(self.waiting.popleft())
            yield taken[-1]

    def records(self, delimiter: str) -> Iterator[list[str] | None]:
        while self.waiting:
            yield self._record(delimiter)


class Delimited:
    def __init__(
        self, first: str, blocks: Iterator[str], known: Collection[str], problems: Problems
    ) -> None:
        self.problems = problems
        if hint := re.match(r'"?sep=(.)"?\n', first):  # Excel obeys this line and hides it.
            first = first[hint.end() :]
        rest = first.split("\n", 20 * HEAD_ROWS)[-1]
        top = first[: len(first) - len(rest)]

        def reading(delimiter: str) -> tuple[tuple[int, int, int], str, int, list[list[str]]]:
            records = islice(Lines(iter(()), top).records(delimiter), HEAD_ROWS)
            rows = [cells or [] for cells in records] or [[]]
            index, hits = find_header(rows, known)
            width = len(rows[index])
            even = sum(len(row) == width > 1 for row in rows)
            return (hits, even, width), delimiter, index, rows

        readings = map(reading, hint[1] if hint else DELIMITERS)
        _, self.delimiter, index, rows = max(readings, key=lambda found: found[0])
        self.header, self.row = rows[index], index + 1
        # Some programs end every row but the header with a separator.
        self.padded = min((len(row) for row in rows[self.row :] if _filled(row)), default=0)
        self.lines = Lines(chain([rest] if rest else [], blocks), top)
        list(islice(self.lines.records(self.delimiter), self.row))

    def parts(self, wanted: Sequence[int]) -> Iterator[Part]:
        while block := self.lines.block():
            rows, columns = self._at_once(block, wanted) or self._row_by_row(block, wanted)
            yield rows, [_unescaped(column) for column in columns] if "'" in block else columns

    def _at_once(self, block: str, wanted: Sequence[int]) -> Part | None:
        data, mark = block.encode(), f"\\x{ord(self.delimiter):02x}"
        sound = rf'^(?:(?:(?:"[^"]*")+|[^"\n{mark}]*)[\n{mark}])*$'
        if '"' in block and not pc.match_substring_regex(pa.scalar(data), sound).as_py():
            return None
        names = [str(index) for index in range(len(self.header))]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=len(data) + 1, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[index] for index in wanted],
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        rows = np.arange(len(table)) + self.row + 1
        self.row += len(table)
        (batch,) = table.combine_chunks().to_batches()  # A column's own method would copy it.
        return rows, batch.columns

    def _row_by_row(self, block: str, wanted: Sequence[int]) -> Part:
        self.lines.put_back(block)
        width, rows, records = len(self.header), [], []
        for cells in islice(self.lines.records(self.delimiter), block.count("\n")):
            self.row += 1
            if cells is None:
                self.problems.add_one(self.row, "A quote is not closed, or text follows it.")
            elif len(cells) == width or (
                len(cells) == self.padded > width and not _filled(cells[width:])
            ):
                rows.append(self.row)
                records.append(cells)
            elif _filled(cells):
                self.problems.add_one(
                    self.row,
                    f"The header has {width} cells and this row has {len(cells)}. "
                    "A cell with a separator or a line break in it needs quotes around it.",
                )
        return np.array(rows, np.int64), [text_array([r[i] for r in records]) for i in wanted]


def _unescaped(column: pa.Array) -> pa.Array:
    """Drops the apostrophe that an export puts before text which would be taken for a formula."""
    if not pc.starts_with(column, "'").true_count:
        return column
    return pc.replace_substring_regex(column, r"^'('*[=+\-@\t\r\n])", r"\1")


def _filled(cells: Sequence[str]) -> bool:
    return any(cell.strip() for cell in cells)
