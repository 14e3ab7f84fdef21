"""A block's bytes, and how new blocks get into the database."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

import pyarrow as pa
from django.db import connection
from django.utils import timezone

from coding.alongside import Alongside
from coding.bulk import insert_blobs
from coding.models.corpus import Block
from coding.models.studies import Study
from coding.packing import packed

# By column, its blocks' ids in order of position.
type BlockLists = dict[str, list[int | None]]


def encode(values: pa.Array) -> bytes:
    # A copy: Arrow would write a slice with some bytes of the text that follows it.
    batch, sink = pa.record_batch({"values": pa.concat_arrays([values])}), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def decode(data: bytes | memoryview) -> pa.Array:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(data, options=options).read_next_batch().column(0)


class _Unlisted(NamedTuple):
    column: str
    places: set[int]
    ids: Future[dict[int, int]]


class BlockWriter:
    """Saves blocks and enters them in `lists`. `written` also has those of a write that failed."""

    def __init__(self, study: Study, lists: BlockLists) -> None:
        self.study, self.lists = study, lists
        self.written: list[int] = []
        self._threads: deque[Alongside] = deque()
        self._unlisted: deque[_Unlisted] = deque()

    def write(self, column: str, blocks: Iterable[tuple[int, pa.Array]]) -> None:
        """Each block comes with its place in the column's list."""
        if not self._threads:
            self._list(column, self._save(blocks))
        elif ready := dict(blocks):
            self._catch_up(but=len(self._threads))
            self._threads.rotate()
            ids = self._threads[0].start(self._save, ready.items())
            self._unlisted.append(_Unlisted(column, set(ready), ids))

    @contextmanager
    def behind(self) -> Iterator[None]:
        """Meanwhile `write` returns before it is done, so `lists` lags. Open no transaction."""
        with Alongside() as one, Alongside() as other:
            # SQLite takes one writer at a time, and a second would leave coders no turn.
            self._threads += [one] if connection.vendor == "sqlite" else [one, other]
            try:
                yield
                self._catch_up()
            finally:
                self._threads.clear()

    def wait_for(self, column: str, places: Collection[int]) -> None:
        """Until `lists` is up to date at these places."""
        if any(u.column == column and not u.places.isdisjoint(places) for u in self._unlisted):
            self._catch_up()

    def _catch_up(self, but: int = 0) -> None:
        while len(self._unlisted) > but:
            column, _, ids = self._unlisted.popleft()
            self._list(column, ids.result())

    def _save(self, blocks: Iterable[tuple[int, pa.Array]]) -> dict[int, int]:
        ids: dict[int, int] = {}
        for group in packed(blocks, encode):
            rows, now = [(data,) for data in group.values()], timezone.now()
            made = insert_blobs(Block, ["data"], rows, study_id=self.study.pk, created=now)
            self.written.extend(made)
            ids.update(zip(group, made, strict=True))
        return ids

    def _list(self, column: str, ids: dict[int, int]) -> None:
        for place, block in ids.items():
            listed = self.lists.setdefault(column, [])
            listed += [None] * (place + 1 - len(listed))
            listed[place] = block
