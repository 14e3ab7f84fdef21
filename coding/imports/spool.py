"""Holds a file's parsed rows on disk, so that they can be saved in order of position."""

import mmap
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from django.conf import settings

from coding.reading.problems import Rows
from coding.store import BLOCK_ROWS, is_sorted, sorted_and_back

# Fresh memory is slow to touch, but each take of scattered rows reads the whole column.
BYTES_IN_ORDER, BYTES_SCATTERED = 12 * 10**6, 32 * 10**6


@dataclass(frozen=True)
class _Piece:
    offset: int
    size: int
    schema: pa.Schema


class Spool:
    """Columns of equal length in a file that has no name, so no crash leaves text behind."""

    def __init__(self) -> None:
        # The system's own folder for such files is often held in memory.
        self.file = tempfile.TemporaryFile(dir=settings.HOME)  # noqa: SIM115
        self.pieces: dict[str, list[_Piece]] = defaultdict(list)
        self.starts = [0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.file.close()

    @property
    def rows(self) -> Rows:
        """The number that each row has in the user's file."""
        return np.concatenate([piece.to_numpy() for piece in self._pieces("row number")])

    def add(self, rows: Rows, columns: Mapping[str, pa.Array]) -> None:
        for name, array in {"row number": pa.array(rows), **columns}.items():
            batch = pa.record_batch({"values": array})
            offset = self.file.tell()
            self.pieces[name].append(
                _Piece(offset, self.file.write(batch.serialize()), batch.schema)
            )
        self.file.flush()
        self.starts.append(self.starts[-1] + len(rows))

    def column(self, name: str) -> pa.Array:
        return pa.concat_arrays(self._pieces(name))

    def parts(self, name: str, count: int, *, in_order: bool) -> list[slice]:
        """Cuts `count` rows into stretches of which one `take` fits in memory."""
        size = sum(piece.size for piece in self.pieces[name])
        rows = (BYTES_IN_ORDER if in_order else BYTES_SCATTERED) * self.starts[-1] // size
        if rows >= BLOCK_ROWS:  # A block that two takes share is written twice.
            rows -= rows % BLOCK_ROWS
        rows = min(2**20, max(1, rows))
        return [slice(start, start + rows) for start in range(0, count, rows)]

    def take(self, name: str, indices: Rows) -> pa.Array:
        if not is_sorted(indices):
            rising, back = sorted_and_back(indices)
            return self.take(name, rising).take(back)
        cuts = np.searchsorted(indices, self.starts)
        stretches = zip(self.pieces[name], self.starts, cuts, cuts[1:], strict=False)
        return pa.concat_arrays(
            [
                _pick(self._read(piece), indices[low:high] - start)
                for piece, start, low, high in stretches
                if high > low
            ]
        )

    def _pieces(self, name: str) -> list[pa.Array]:
        return [self._read(piece) for piece in self.pieces[name]]

    def _read(self, piece: _Piece) -> pa.Array:
        """Mapped, so that taking a few scattered rows does not read all the others."""
        lead = piece.offset % mmap.ALLOCATIONGRANULARITY
        start, size = piece.offset - lead, lead + piece.size
        data = mmap.mmap(
            self.file.fileno(), size, access=mmap.ACCESS_READ, offset=start, trackfd=False
        )
        return pa.ipc.read_record_batch(pa.py_buffer(data)[lead:], piece.schema).column(0)


def _pick(array: pa.Array, indices: Rows) -> pa.Array:
    """A slice copies nothing."""
    unbroken = (np.diff(indices) == 1).all()
    return array.slice(indices[0], len(indices)) if unbroken else array.take(indices)
