"""The interface that every scorer has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from coding.scoring.answers import Floats


@dataclass(frozen=True)
class Receipt:
    """What one call to a remote model took. Token counts are None where it reported none."""

    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0.0
    characters: int = 0
    failure: str = ""


@dataclass(frozen=True)
class Scored:
    """Column values for some of the texts, by index. A remote scorer adds a receipt for each.

    A failed call's values are NaN.
    """

    rows: Sequence[int]
    values: Mapping[str, Floats]
    receipts: Sequence[Receipt] = ()


class Scorer(Protocol):
    def score(self, texts: pa.Array) -> Iterator[Scored]:
        """Answers as they become known: all at once when offline, else as calls return."""
