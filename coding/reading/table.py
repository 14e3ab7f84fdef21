"""Opens any supported file as a table, and streams its rows in batches of Arrow columns."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, PasswordError

from coding.alongside import Alongside
from coding.errors import Refusal
from coding.reading import limits
from coding.reading.columns import Field, known_keys, labels
from coding.reading.decoding import text_blocks
from coding.reading.delimited import Delimited
from coding.reading.json_lines import JsonLines
from coding.reading.problems import Problems, Rows
from coding.reading.source import Source
from coding.reading.values import Cells, strings
from coding.reading.workbook import Workbook
lazy from coding.reading.parquet import Parquet


@dataclass(frozen=True)
class Batch:
    rows: Rows
    cells: dict[str, Cells]

    def __getitem__(self, field: str) -> Cells:
        return self.cells[field]

    def __len__(self) -> int:
        return len(self.rows)


class Table:
    """An open file. It can be read through once."""

    def __init__(
        self, stream: IO[bytes], name: str, known: set[str], sheet: str, reader: Alongside
    ) -> None:
        self.name, self.stream, self.problems = name, stream, Problems(name)
        self._reader, self._bytes_read = reader, 0
        self.size = stream.seek(0, io.SEEK_END)
        limits.check_size(name, self.size)
        with _readable(name):
            self.source = self._source(known, sheet)
        if len(self.source.header) > limits.COLUMNS:
            raise Refusal(f"{name} has more than the limit of {limits.COLUMNS:,} columns.")
        self.columns = labels(self.source.header)
        book = self.source if isinstance(self.source, Workbook) else None
        self.sheets, self.sheet = (book.sheets, book.sheet.name) if book else ([], "")

    @property
    def done(self) -> float:
        """The share of the file that has been read."""
        return getattr(self.source, "done", self._bytes_read / self.size)

    def batches(self, columns: Mapping[str, str]) -> Iterator[Batch]:
        """The rows that are not blank, with each field's column under the field's name."""
        names = list(dict.fromkeys(columns.values()))
        decimal_comma = getattr(self.source, "delimiter", "") == ";"
        parts = self.source.parts([self.columns.index(name) for name in names])
        while True:
            with _readable(self.name):
                part = next(parts, None)
            if part is None:
                return
            rows, arrays = part
            if (skipped := _without_data(arrays, names)).any():
                rows, arrays = rows[~skipped], [array.filter(~skipped) for array in arrays]
            if len(rows):
                cells = {
                    name: Cells(array, rows, name, self.problems, decimal_comma)
                    for name, array in zip(names, arrays, strict=True)
                }
                yield Batch(rows, {field: cells[name] for field, name in columns.items()})

    def _source(self, known: set[str], sheet: str) -> Source:
        stream = self.stream
        if _start(stream).startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], _Gzip(stream, self.name))
        start = _start(stream)
        if start in (b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0"):
            if stream is not self.stream:  # These formats seek, which gzip does slowly.
                stream = io.BytesIO(b"".join(_whole(stream, self.name)))
            if start == b"PAR1":
                return Parquet(stream, self.name)
            limits.check_size(self.name, self.size, limits.WORKBOOK_BYTES)
            return Workbook(stream, self.name, known, sheet)
        blocks = self._text_blocks(stream)
        first = next(blocks, "") + next(blocks, "")  # A last line with no break comes apart.
        if not first.strip():
            raise Refusal(f"{self.name} is empty.")
        if "\0" in first[:2]:
            raise Refusal(f"{self.name} is not a table, or is UTF-16 unmarked. Save it as UTF-8.")
        if re.match(r"\s*\[\s*\{", first):
            raise Refusal(f"{self.name} is a JSON list. Save it as JSON Lines: one object a line.")
        named = re.search(r"\.(jsonl|ndjson)(\.gz)?$", self.name.lower())
        kind = JsonLines if named or re.match(r'\s*\{\s*"', first) else Delimited
        return kind(first, self._reader.ahead(blocks), known, self.problems)

    def _text_blocks(self, stream: IO[bytes]) -> Iterator[str]:
        for block in text_blocks(stream, self.name):
            self._bytes_read = self.stream.tell()  # Only the thread that reads may ask.
            yield block


@contextmanager
def open_table(
    file: Path | str | IO[bytes],
    fields: Sequence[Field] = (),
    *,
    name: str = "",
    chosen: Iterable[str] = (),
    sheet: str = "",
) -> Iterator[Table]:
    """Open a path or a seekable stream, whose content decides its format.

    The header is found by the names of the `fields` and by any column names `chosen` by the user.
    """
    with opened(file, name) as (stream, name), Alongside() as reader:
        yield Table(stream, name, known_keys(fields, chosen), sheet, reader)


@contextmanager
def opened(file: Path | str | IO[bytes], name: str = "") -> Iterator[tuple[IO[bytes], str]]:
    """A seekable stream, and the name that messages call it by."""
    with ExitStack() as stack:
        if isinstance(file, Path | str):
            name = name or Path(file).name
            try:
                file = stack.enter_context(Path(file).open("rb"))
            except OSError as error:
                raise Refusal(f"Cannot read {file}: {error.strerror}.") from None
        if not file.seekable():
            raise Refusal(f"{name} is a pipe. Save it as a file first.")
        yield file, name or "The file"


class _Gzip(gzip.GzipFile):
    def __init__(self, packed: IO[bytes], name: str) -> None:
        super().__init__(fileobj=packed, mode="rb")
        self.packed, self.title = packed, name

    def read(self, size: int | None = -1) -> bytes:
        block = super().read(size)
        limits.check_unpacked(self.title, self.packed.tell(), self.tell())
        return block


def _whole(stream: IO[bytes], name: str) -> Iterator[bytes]:
    while block := stream.read(2**22):
        limits.check_size(name, stream.tell(), limits.WORKBOOK_BYTES)
        yield block


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    return start


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise Refusal(f"{name} has a password. Save a copy without it.") from None
    except (
        CalamineError,
        EOFError,
        OSError,
        pa.ArrowException,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        if "Cell limit" in str(error):
            raise Refusal(f"{name} spans too many cells. Delete those outside the table.") from None
        if isinstance(error, OSError) and error.errno:  # The disk's fault, not the file's.
            raise
        # The library's own words may quote a narrative.
        raise Refusal(f"{name} is damaged, cut short, or not a table.") from error


def _without_data(arrays: list[pa.Array], names: list[str]) -> np.ndarray:
    """Marks blank rows, and the repeated headers of files that were joined end to end."""
    blank = header = np.ones(len(arrays[0]), bool)
    for array, name in zip(arrays, names, strict=True):
        text = pc.utf8_trim(strings(array), "\ufeff")
        blank = blank & pc.equal(text, "").to_numpy(False)
        header = header & pc.equal(text, name).to_numpy(False)
        if not (blank.any() or header.any()):
            break
    return blank | header
