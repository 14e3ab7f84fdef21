"""Reads one sheet of an Excel or OpenDocument workbook."""

import zipfile
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import IO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from coding.errors import Refusal
from coding.reading import limits
from coding.reading.columns import HEAD_ROWS, find_header
from coding.reading.source import BATCH_ROWS, Part, cell_text, column_array


class Workbook:
    def __init__(self, stream: IO[bytes], name: str, known: Collection[str], sheet: str) -> None:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                members = archive.infolist()
            if not any(member.filename.endswith(".xml") for member in members):
                raise Refusal(f"{name} is a zip archive. Unpack it and import the file inside.")
            packed = sum(member.compress_size for member in members)
            unpacked = sum(member.file_size for member in members)
            limits.check_unpacked(name, packed, unpacked, limits.WORKBOOK_BYTES)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            self.sheets = [
                found.name
                for found in book.sheets_metadata
                if found.visible == SheetVisibleEnum.Visible
            ]
            if sheet and sheet not in book.sheet_names:
                raise Refusal(f"{name} has no sheet {sheet}. It has {', '.join(self.sheets)}.")
            tables = [
                _headed(book.get_sheet_by_name(title, load_merged_cells=False), known)
                for title in ([sheet] if sheet else self.sheets)
            ]
        tables = [table for table in tables if table[3]]
        if not tables:
            raise Refusal(f"{name} is empty.")
        hits, self.sheet, self.header_row, self.header = max(tables, key=lambda table: table[0])
        rivals = [table[1].name for table in tables if min(table[0], 2) == min(hits, 2)]
        if len(rivals) > 1:
            raise SeveralSheets(name, rivals)
        self.done = 0.0

    def parts(self, wanted: Sequence[int]) -> Iterator[Part]:
        row = self.header_row + 1
        rest = islice(_rows(self.sheet), row, None)
        while records := list(islice(rest, BATCH_ROWS)):
            rows = np.arange(len(records)) + row + 1
            row += len(records)
            self.done = min(1, row / (self.sheet.total_height + 1))
            yield rows, [column_array([_shown(cells[i]) for cells in records]) for i in wanted]


class SeveralSheets(Refusal):
    def __init__(self, name: str, sheets: list[str]) -> None:
        self.sheets = sheets
        super().__init__(
            f"{name} has more than one sheet that could be meant: {', '.join(sheets)}. "
            "Name the sheet to use."
        )


def _rows(sheet: CalamineSheet) -> Iterator[Sequence[object]]:
    return sheet.iter_rows(preserve_errors=True) if sheet.height else iter(())


def _shown(cell: object) -> object:
    return cell.value if isinstance(cell, CellError) else cell


def _headed(
    sheet: CalamineSheet, known: Collection[str]
) -> tuple[int, CalamineSheet, int, list[str]]:
    blank = sheet.start[0] if sheet.start else 0
    head = islice(_rows(sheet), blank, blank + HEAD_ROWS)
    rows = [[cell_text(_shown(cell)) for cell in row] for row in head]
    index, hits = find_header(rows, known)
    return hits, sheet, blank + index, rows[index] if rows else []
