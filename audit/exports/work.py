"""The exports of the coders' work: what is still to do, and what they have said."""

from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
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
    table = _table(rows, [*_PAIR, ("verdicts_needed", pa.int32())])
    return Sheet(len(table), [table])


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
    table = _table(rows, [*_PAIR, *said, ("time", pa.timestamp("s"))])
    time = pc.strftime(table["time"], "%Y-%m-%dT%H:%M:%SZ")
    return Sheet(len(table), [table.drop_columns("time").append_column("time", time)])


def _table(rows: QuerySet[Any, Any], fields: list[tuple[str, pa.DataType]]) -> pa.Table:
    """Read to the end at once, so that no cursor stays open while a download crawls."""
    schema, cursor = pa.schema(fields), rows.iterator(PIECE_ROWS)
    pieces = [schema.empty_table()]
    while piece := list(islice(cursor, PIECE_ROWS)):
        pieces.append(pa.table(list(zip(*piece, strict=True)), schema=schema))
    return pa.concat_tables(pieces)
