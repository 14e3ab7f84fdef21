"""Compressing pieces of bulk data on the way into the database."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

# Coders wait for each transaction on SQLite.
BYTES_PER_TRANSACTION = 400_000
PIECES_AHEAD = 8


def packed[Piece](
    pieces: Iterable[tuple[int, Piece]], pack: Callable[[Piece], bytes]
) -> Iterator[dict[int, bytes]]:
    """Numbered pieces, in groups for one transaction each. More are packed while one is written."""
    group: dict[int, bytes] = {}
    with ThreadPoolExecutor(2) as pool:
        started = ((number, pool.submit(pack, piece)) for number, piece in pieces)
        ahead: deque[tuple[int, Future[bytes]]] = deque(islice(started, PIECES_AHEAD))
        while ahead:
            number, packing = ahead.popleft()
            ahead.extend(islice(started, 1))
            group[number] = packing.result()
            if not ahead or sum(map(len, group.values())) > BYTES_PER_TRANSACTION:
                yield group
                group = {}
