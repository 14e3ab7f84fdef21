"""Reads a Parquet file, whose columns keep their types."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from coding.errors import Refusal
from coding.reading import limits
from coding.reading.source import BATCH_ROWS, Part, text_array


class Parquet:
    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        self.file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        self.header: list[str] = self.file.schema_arrow.names
        if len(set(self.header)) < len(self.header):
            raise Refusal(f"{name} has two columns with the same name.")
        groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
        limits.check_size(name, sum(group.total_byte_size for group in groups))
        self.done = 0.0

    def parts(self, wanted: Sequence[int]) -> Iterator[Part]:
        names, row, size = [self.header[index] for index in wanted], 0, 0
        for batch in self.file.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
            rows = np.arange(len(batch)) + row + 1
            row, size = row + len(batch), size + batch.nbytes
            limits.check_size(self.name, size)
            self.done = row / self.file.metadata.num_rows
            yield rows, [_plain(batch[name]) for name in names]


def _plain(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_nested(array.type):
        return text_array(array.to_pylist(maps_as_pydicts="lossy"))
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return array
    return array.cast(pa.string())
