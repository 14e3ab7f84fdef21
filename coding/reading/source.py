"""What each file format provides, and the one way in which a loose cell becomes text."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

import pyarrow as pa

from coding.reading.problems import Rows

BATCH_ROWS = 16_384
Part = tuple[Rows, list[pa.Array]]


class Source(Protocol):
    header: list[str]

    def parts(self, wanted: Sequence[int]) -> Iterator[Part]:
        """Row numbers as the user's own program shows them, and the wanted columns."""


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    # Above 10^15 a float has lost digits. It keeps its exponent, which an id refuses.
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 1e15 else f"{value:.16e}"
    return json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)


def text_array(cells: Sequence[object]) -> pa.Array:
    try:
        return pa.array([cell_text(cell) for cell in cells], pa.string())
    except UnicodeError:  # JSON can spell half of a surrogate pair, which is no character.
        return pa.array([cell_text(cell).encode(errors="replace") for cell in cells], pa.string())


def column_array(cells: Sequence[object]) -> pa.Array:
    """Cells that are all of one plain type stay so, which is far quicker than spelling each."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds in ({str}, {float}, {int}):
        with suppress(OverflowError, UnicodeError):
            return pa.array(cells)
    return text_array(cells)
