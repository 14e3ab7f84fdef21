"""Writing a workbook whose rows are never in a file with a name, nor all in memory.

XlsxWriter can do only one or the other. So it makes the empty workbook, and the rows are put in.
"""

import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings
lazy import xlsxwriter
lazy from xlsxwriter.utility import xl_col_to_name

ROWS, COLUMNS, CHARACTERS = 1_048_575, 16_384, 32_767
CELLS_AT_ONCE = 100_000
# Excel spells a character that XML cannot hold as _x000D_, so such a spelling needs one too.
_UNWRITABLE = r"\x00-\x08\x0b-\x1f" "\ufffe\uffff"
_SPELLED = re.compile(f"[{_UNWRITABLE}]|_(?=x[0-9A-Fa-f]{{4}}[_{_UNWRITABLE}])")


class TooLarge(Exception):
    """More than a workbook holds."""


def write_workbook(file: IO[bytes], pages: Mapping[str, Iterable[pa.Table]]) -> None:
    """Each page has at least one table, and only text, integers and floats."""
    outline = io.BytesIO()
    with xlsxwriter.Workbook(outline, {"in_memory": True}) as book:
        for title in pages:
            book.add_worksheet(title).freeze_panes(1, 0)
    sheets = {f"xl/worksheets/sheet{n}.xml": page for n, page in enumerate(pages.values(), 1)}
    with zipfile.ZipFile(outline) as empty, zipfile.ZipFile(file, "w") as full:
        for entry in empty.infolist():
            # With its size known, a part gets Zip64 only if it must. Not every program reads that.
            with tempfile.TemporaryFile(dir=settings.HOME) as part:
                xml, page = empty.read(entry), sheets.get(entry.filename)
                part.writelines([xml] if page is None else _filled(xml, page))
                packed = zipfile.ZipInfo(entry.filename)
                packed.compress_type, packed.compress_level = zipfile.ZIP_DEFLATED, 3
                packed.file_size = part.tell()
                part.seek(0)
                with full.open(packed, "w") as target:
                    shutil.copyfileobj(part, target)


def _filled(sheet: bytes, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    # The extent is optional, and some readers would stop at that of the empty sheet.
    head, tail = sheet.replace(b'<dimension ref="A1"/>', b"").split(b"<sheetData/>")
    yield head + b"<sheetData>"
    done = 0
    for table in tables:
        names = table.column_names
        if len(names) > COLUMNS:
            raise TooLarge(f"Excel holds {COLUMNS:,} columns.")
        if not done:
            yield _rows([pa.array([name]) for name in names], 0)
            done = 1
        for batch in table.to_batches(CELLS_AT_ONCE // len(names)):
            yield _rows(batch.columns, done)
            done += len(batch)
    yield b"</sheetData>" + tail


def _rows(columns: list[pa.Array], above: int) -> bytes:
    number = pa.arange(above + 1, above + 1 + len(columns[0])).cast(pa.string())
    cells: list[Any] = []
    for place, column in enumerate(columns):
        if column.type == pa.string():
            _check_lengths(column, above)
            body = ' t="inlineStr"><is><t xml:space="preserve">', _escaped(column), "</t></is>"
        else:
            body = "><v>", column.cast(pa.string()), "</v>"
        cells.append(_joined(f'<c r="{xl_col_to_name(place)}', number, '"', *body, "</c>"))
    rows = _joined('<row r="', number, '">', *cells, "</row>", null_handling="replace")
    return b"".join(rows.cast(pa.binary()).to_pylist())


def _joined(*parts: Any, **options: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "", **options)


def _check_lengths(texts: pa.Array, above: int) -> None:
    for index in pc.indices_nonzero(pc.greater(pc.binary_length(texts), CHARACTERS)).to_pylist():
        length = len(texts[index].as_py().encode("utf-16-le")) // 2  # As Excel counts.
        if length > CHARACTERS:
            raise TooLarge(
                f"A cell in Excel holds {CHARACTERS:,} characters, "
                f"and row {above + index:,} has a text of {length:,}."
            )


def _escaped(texts: pa.Array) -> pa.Array:
    for mark, entity in [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")]:
        texts = pc.replace_substring(texts, mark, entity)
    awkward = pc.match_substring_regex(texts, f"[{_UNWRITABLE}]|_x").fill_null(False)
    spelled = [
        _SPELLED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        for text in texts.filter(awkward).to_pylist()
    ]
    return pc.replace_with_mask(texts, awkward, pa.array(spelled, pa.string()))
