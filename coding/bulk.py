"""Inserting plain rows, about ten times faster than `bulk_create` builds them."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connections, models


def insert_rows(
    model: type[models.Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]], **same: Any
) -> None:
    """Each row has numbers, text or booleans for `names`. Other fields are `same` or default."""
    connection = connections["default"]
    others = [f for f in model._meta.fields if not f.primary_key and f.attname not in names]
    rest = tuple(
        field.get_db_prep_save(same.get(field.attname, field.get_default()), connection)
        for field in others
    )
    columns = [connection.ops.quote_name(name) for name in (*names, *(f.attname for f in others))]
    marks = ", ".join(["%s"] * len(columns))
    statement = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({marks})"
    if values := [row + rest for row in rows]:
        with connection.cursor() as cursor:
            cursor.executemany(statement, values)
