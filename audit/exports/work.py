"""The exports of the coders' work: what is still to do, and what they have said."""

import tempfile
import weakref
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings
from django.db.models import Count, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet
from django.db.models.fields import BooleanField

from audit.exports.formats import PIECE_ROWS, Sheet
from coding.models.studies import Study
from review.models.work import Pair, Verdict

_PAIR = [("id", pa.string()), ("question", pa.string()), ("question_version", pa.int32())]


def queue(study: Study) -> Sheet:
    """In the order that coders get them, and with no word of why a pair is asked."""
    rows = (
        Pair.objects.filter(study=study, status=Pair.Status.OPEN)
        .annotate(needed=F("coders") - Count("seat", filter=Q(seat__value__gt="")))
        .order_by("priority", "batch", "rank", "narrative", "question__position")
        .values_list("narrative__key", "question__name", "question__version", "needed")
    )
    return _spooled(rows, [*_PAIR, ("verdicts_needed", pa.int32())])


def verdicts(study: Study) -> Sheet:
    """Oldest first. `counts` is 0 for one that was corrected, came too late, or is stale."""
    later = Verdict.objects.filter(
        pair=OuterRef("pair"), coder=OuterRef("coder"), pk__gt=OuterRef("pk")
    )
    counts = Q(spare=False, pair__narrative__stale=False) & ~Exists(later)
    rows = (
        Verdict.objects.filter(pair__study=study)
        .annotate(counts=ExpressionWrapper(counts, BooleanField()))
        .order_by("pk")
        .values_list(
            "pair__narrative__key",
            "pair__question__name",
            "pair__question__version",
            "coder__user__username",
            "value",
            "counts",
            "created",
        )
    )
    said = [("coder", pa.string()), ("verdict", pa.string()), ("counts", pa.bool_())]
    sheet = _spooled(rows, [*_PAIR, *said, ("time", pa.timestamp("s"))])
    return Sheet(sheet.rows, map(_with_iso_time, sheet.tables))


def _with_iso_time(table: pa.Table) -> pa.Table:
    time = pc.strftime(table["time"], "%Y-%m-%dT%H:%M:%SZ")
    return table.drop_columns("time").append_column("time", time)


def _spooled(rows: QuerySet[Any, Any], fields: list[tuple[str, pa.DataType]]) -> Sheet:
    """The rows of one query, by way of a file that has no name.

    A query per piece would mix moments while coders work, and a cursor must not stay open while
    a download crawls.
    """
    # The system's own folder for such files is often held in memory.
    file = tempfile.TemporaryFile(dir=settings.HOME)  # noqa: SIM115

    def tables() -> Iterator[pa.Table]:
        file.seek(0)
        for batch in pa.ipc.open_stream(file):
            yield pa.table(batch)

    # A download may be refused or dropped before its first table is read.
    weakref.finalize(stream := tables(), file.close)
    schema, cursor, count = pa.schema(fields), rows.iterator(PIECE_ROWS), 0
    with pa.ipc.new_stream(file, schema) as writer:
        while piece := list(islice(cursor, PIECE_ROWS)):
            writer.write_table(pa.table(list(zip(*piece, strict=True)), schema=schema))
            count += len(piece)
    return Sheet(count, stream if count else [schema.empty_table()])
