"""Bulk data as columns of Arrow blocks, addressed by a narrative's position in its study.

Blocks are never changed. A load writes new ones in short transactions, where nobody sees them,
and publishes by switching each column's list of blocks at once.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction
from django.utils import timezone
from numpy.typing import ArrayLike, NDArray

from coding.blocks import BlockLists, BlockWriter, decode
from coding.bulk import among, read_blobs
from coding.errors import Refusal
from coding.models.corpus import Block, Column, Run
from coding.models.studies import Study

BLOCK_ROWS = 4096
BLOCKS_PER_QUERY = 32
IDS_PER_LOOKUP = 2_000_000
# A reader may still hold the list that names a replaced block, and a load its unpublished ones.
UNUSED_BLOCKS_KEPT = timedelta(days=1)


def column_type(name: str, *, of_run: bool) -> pa.DataType:
    if of_run:
        return pa.bool_() if name == "random" else pa.float64()
    if name in ("empty", "random") or name.startswith("coded_"):
        return pa.bool_()
    return pa.int16() if name == "year" else pa.string()


def _by_block(positions: NDArray[np.int64]) -> dict[int, slice]:
    """The blocks that these sorted positions fall in, each with its stretch of them."""
    if not len(positions):
        return {}
    blocks = np.arange(positions[0] // BLOCK_ROWS, positions[-1] // BLOCK_ROWS + 2)
    cuts = pairwise(np.searchsorted(positions, blocks * BLOCK_ROWS).tolist())
    return {int(n): slice(*cut) for n, cut in zip(blocks, cuts, strict=False) if cut[0] < cut[1]}


def is_sorted(numbers: NDArray[np.int64]) -> bool:
    """Most files are in order already, and sorting them again would be much of an import."""
    return bool((numbers[:-1] <= numbers[1:]).all())


def sorted_and_back(numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The numbers in rising order, and the indices that put them back as they were."""
    order = np.argsort(numbers)
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return numbers[order], back


class Store:
    """The columns of a study's narratives, or of a run, as they were when this was made.

    Every column is `rows` long. What was never written, a whole column too, reads as null.
    """

    def __init__(self, study: Study, run: Run | None = None, *, pin: str = "") -> None:
        self.study, self.run = study, run
        columns = Column.objects.filter(study=study, run=run and run.pk, pin=pin).order_by("pk")
        # One query, so that the count and the lists belong to the same moment.
        found = list(columns.values_list("name", "blocks", "study__narrative_count"))
        if run and not run.pk:
            found = []
        self.blocks: BlockLists = {name: blocks for name, blocks, _ in found}
        self.rows: int = found[0][2] if found else study.narrative_count

    @property
    def names(self) -> list[str]:
        return list(self.blocks)

    def read(self, name: str) -> pa.ChunkedArray:
        stretches = self._stretches(name, range(-(-self.rows // BLOCK_ROWS)))
        return pa.chunked_array(stretches, self._type(name))[: self.rows]

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column of probabilities, years or yes/no values, with NaN where it is missing."""
        return self.read(name).cast(pa.float64()).to_numpy()

    def mask(self, name: str) -> NDArray[np.bool_]:
        """A yes/no column, with missing as no."""
        return self.read(name).fill_null(False).to_numpy()

    def take(self, names: Iterable[str], positions: ArrayLike) -> pa.Table:
        """These rows, in the order asked for. Only their blocks are read."""
        wanted, asked_order = sorted_and_back(np.asarray(positions, dtype=np.int64))
        blocks = _by_block(wanted)
        columns = {}
        for name in names:
            stretches = zip(self._stretches(name, list(blocks)), blocks.values(), strict=True)
            parts = [values.take(wanted[inside] % BLOCK_ROWS) for values, inside in stretches]
            columns[name] = pa.chunked_array(parts, self._type(name)).take(asked_order)
        return pa.table(columns)

    def scan(self, names: Sequence[str], blocks: int = 16) -> Iterator[pa.Table]:
        """All rows in order of position, `blocks * BLOCK_ROWS` at a time."""
        for first in range(0, self.rows, blocks * BLOCK_ROWS):
            rows = min(blocks * BLOCK_ROWS, self.rows - first)
            span = range(first // BLOCK_ROWS, -(-(first + rows) // BLOCK_ROWS))
            yield pa.table({n: pa.chunked_array(self._stretches(n, span)) for n in names})[:rows]

    def positions_of(self, ids: pa.Array | Sequence[str]) -> NDArray[np.int64]:
        """The position of each id, or -1 for an unknown one. Each call reads every id."""
        known = self.read("id")
        asked = pa.chunked_array([ids], pa.string())
        positions = np.full(len(asked), -1)
        # A hash table of millions of ids would take more memory than all the rest of an import.
        for start in range(0, len(asked), IDS_PER_LOOKUP):
            span = slice(start, min(start + IDS_PER_LOOKUP, len(asked)))
            if asked[span].equals(known[span]):  # files about one corpus often share its order
                positions[span] = np.arange(span.start, span.stop)
            else:
                present = np.flatnonzero(pc.is_in(known, value_set=asked[span]))
                found = pc.index_in(asked[span], value_set=known.take(present))
                positions[span] = np.append(present, -1)[np.asarray(found.fill_null(-1))]
        return positions

    def stamp(self, names: Iterable[str]) -> object:
        """The same only while these columns are, so it can key what is worked out from them."""
        lists = {name: self.blocks.get(name, []) for name in names}
        # Blocks never change, but after a restore their ids are given out again.
        last = max((block or 0 for listed in lists.values() for block in listed), default=0)
        made = Block.objects.filter(pk=last).values_list("created", flat=True).first()
        return made, self.rows, lists

    def check_text(self) -> None:
        """Under the study's lock: refuse if a text was amended or erased since this was made."""
        if Store(self.study).blocks.get("text") != self.blocks.get("text"):
            raise Refusal("The study’s narratives changed meanwhile. Run this again.")

    def pin(self, pin: str, names: Iterable[str]) -> None:
        """Keep these columns as they are now, for `Store(..., pin=pin)`. No data is copied."""
        Column.objects.bulk_create(
            Column(study=self.study, run=self.run, pin=pin, name=name, blocks=self.blocks[name])
            for name in names
            if name in self.blocks
        )

    def _type(self, name: str) -> pa.DataType:
        return column_type(name, of_run=self.run is not None)

    def _stretches(self, name: str, indices: Sequence[int]) -> Iterator[pa.Array]:
        listed, kind = self.blocks.get(name, []), self._type(name)
        for start in range(0, len(indices), BLOCKS_PER_QUERY):
            group = indices[start : start + BLOCKS_PER_QUERY]
            ids = [listed[index] if index < len(listed) else None for index in group]
            stored = [block for block in ids if block]
            data = read_blobs(Block, among("id", stored), *stored) if stored else {}
            for block in ids:
                if block is None:
                    yield pa.nulls(BLOCK_ROWS, kind)
                elif block in data:
                    yield decode(data[block])
                else:
                    raise Refusal("The study's data changed while it was being read. Try again.")


class Load:
    """A change to some columns, which nobody sees before `publish`.

        with Load(study, run) as load:
            load.put("fatigue", positions, values)
            with transaction.atomic():
                load.publish()

    Leaving the block unpublished removes what was written. A new run may be unsaved: `publish`
    saves it. Each `put` rewrites the blocks that it touches, so give it long stretches.
    """

    def __init__(self, study: Study, run: Run | None = None) -> None:
        self.study, self.run = study, run
        self.before = Store(study, run)
        self.after = Store(study, run)
        self.after.blocks = {name: list(blocks) for name, blocks in self.before.blocks.items()}
        self.after.rows = self.before.rows
        self.writer = BlockWriter(study, self.after.blocks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.writer.written:
            _delete(set(self.writer.written) - _blocks_in_use(self.study))

    @property
    def changed(self) -> list[str]:
        """The columns that differ from what is published."""
        return [n for n, blocks in self.after.blocks.items() if blocks != self.before.blocks.get(n)]

    def put(self, name: str, positions: ArrayLike, values: object) -> None:
        """Set a column at these distinct positions. Null or NaN makes a value missing.

        Writing `id` past the end adds narratives, and writing `text` also sets `empty`.
        """
        where, kind = np.asarray(positions, dtype=np.int64), self.after._type(name)
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        given = pa.array(values, from_pandas=True).cast(kind)
        self.writer.write(name, self._changed_blocks(name, where, given))
        if self.run is None and name == "id":
            self.after.rows = max(self.after.rows, int(where.max(initial=-1)) + 1)
        if self.run is None and name == "text":
            blank = pc.or_(pc.equal(given, ""), pc.utf8_is_space(given))
            self.put("empty", where, blank.fill_null(True))

    def publish(self) -> None:
        """Switch to the new blocks, in the transaction that holds the rest of the change."""
        self.study.lock()
        run, new_run = self.run, self.run is not None and self.run.pk is None
        taken = run and new_run and Run.objects.filter(study=self.study, name=run.name).exists()
        if taken or Store(self.study, run).blocks != self.before.blocks:
            raise Refusal("Something else changed the same data meanwhile. Run this again.")
        # An erasure sweeps every unpublished block, since any of them may hold the erased text.
        written = self.writer.written
        left = Block.objects.filter(study=self.study, pk__gte=min(written, default=0))
        if written and not set(written) <= set(left.values_list("pk", flat=True)):
            raise Refusal("A narrative was erased meanwhile. Run this again.")
        if run and new_run:
            run.save()
        live, new = Column.objects.filter(study=self.study, run=run, pin=""), []
        for name in self.changed:
            blocks = self.after.blocks[name]
            if name in self.before.blocks:
                live.filter(name=name).update(blocks=blocks)
            else:
                new.append(Column(study=self.study, run=run, name=name, blocks=blocks))
        Column.objects.bulk_create(new)
        if run is None:
            self.study.narrative_count = self.after.rows
            self.study.save(update_fields=["narrative_count"])
        transaction.on_commit(lambda: sweep(self.study), robust=True)

    def _changed_blocks(
        self, name: str, where: NDArray[np.int64], given: pa.Array
    ) -> Iterator[tuple[int, pa.Array]]:
        if not is_sorted(where):
            order = np.argsort(where)
            where, given = where[order], given.take(order)
        blocks = _by_block(where)
        self.writer.wait_for(name, blocks)
        stretches = self.after._stretches(name, list(blocks))
        for (index, inside), old in zip(blocks.items(), stretches, strict=True):
            new = given[inside]
            if len(new) < BLOCK_ROWS:
                source = np.arange(BLOCK_ROWS)
                source[where[inside] % BLOCK_ROWS] = BLOCK_ROWS + np.arange(len(new))
                new = pa.concat_arrays([old, new]).take(source)
            if not new.equals(old):
                yield index, new


def sweep(study: Study, kept: timedelta = UNUSED_BLOCKS_KEPT) -> None:
    """Delete the study's unused blocks that are older than `kept`."""
    old = Block.objects.filter(study=study, created__lte=timezone.now() - kept)
    _delete(set(old.values_list("pk", flat=True)) - _blocks_in_use(study))


def _blocks_in_use(study: Study) -> set[int]:
    return {*ids for ids in Column.objects.filter(study=study).values_list("blocks", flat=True)}


def _delete(blocks: set[int]) -> None:
    ordered = sorted(blocks)
    for start in range(0, len(ordered), BLOCKS_PER_QUERY):
        Block.objects.filter(pk__in=ordered[start : start + BLOCKS_PER_QUERY]).delete()
