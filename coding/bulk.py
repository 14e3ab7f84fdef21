"""Plain statements for the coder's loop and for bulk work.

The ORM takes several times longer to build one of these than the database takes to run it.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from django.db import connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.base import ModelState
lazy import psycopg

# The aggregate that joins texts with a separator.
JOIN_TEXTS = "group_concat" if connections["default"].vendor == "sqlite" else "string_agg"
# SQLite uses a partial index only for a condition that is spelled as Django spelled the index's.
TRUE = "1" if connections["default"].vendor == "sqlite" else "true"


def among(column: str, values: Collection[object]) -> str:
    return f"{column} IN ({', '.join(['%s'] * len(values)) or 'NULL'})"


def make_row[Row: models.Model](model: type[Row], /, **fields: Any) -> Row:
    """An instance with all its fields given, made as unpickling does: `__init__` is slow."""
    row = model.__new__(model)
    row.__dict__, row._state = fields, ModelState()
    return row


@cache
def _selection(model: type[models.Model]) -> tuple[str, list[str], list[tuple[str, Any, Any]]]:
    """The start of a model's SELECT, its attributes, and the converters that some of them need."""
    connection, table, fields = connections["default"], model._meta.db_table, model._meta.fields
    columns = {field.attname: field.get_col(table) for field in fields}
    converters = [
        (name, column, convert)
        for name, column in columns.items()
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    quoted = ", ".join(map(connection.ops.quote_name, columns))
    return f"SELECT {quoted} FROM {table}", list(columns), converters


def read_where[Row: models.Model](model: type[Row], condition: str, *values: Any) -> list[Row]:
    """The rows that meet an SQL condition, which has a `%s` for each value."""
    connection, (select, names, converters) = connections["default"], _selection(model)
    with connection.cursor() as cursor:
        cursor.execute(f"{select} WHERE {condition}", values)
        found = cursor.fetchall()
    rows = []
    for cells in found:
        fields = dict(zip(names, cells, strict=True))
        for name, column, convert in converters:
            fields[name] = convert(fields[name], column, connection)
        rows.append(row := make_row(model, **fields))
        row._state.db, row._state.adding = "default", False
    return rows


def read_rows[Row: models.Model](model: type[Row], column: str, ids: Collection[int]) -> list[Row]:
    """The rows whose `column` holds one of these ids."""
    return read_where(model, among(column, ids), *ids) if ids else []


def update_rows(model: type[models.Model], ids: Collection[int], **values: Any) -> None:
    connection, field = connections["default"], model._meta.get_field
    stored = [field(n).get_db_prep_save(v, connection) for n, v in values.items()]  # type: ignore[union-attr]
    changes = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in values)
    statement = f"UPDATE {model._meta.db_table} SET {changes} WHERE {among('id', ids)}"
    with connection.cursor() as cursor:
        cursor.execute(statement, [*stored, *ids])


def save_fields(row: models.Model, *names: str) -> None:
    update_rows(type(row), [row.pk], **{name: getattr(row, name) for name in names})


def increase(model: type[models.Model], pk: int, counter: str, by: int) -> None:
    statement = f"UPDATE {model._meta.db_table} SET {counter} = {counter} + %s WHERE id = %s"
    with connections["default"].cursor() as cursor:
        cursor.execute(statement, [by, pk])


def insert_rows(
    model: type[models.Model],
    names: Sequence[str],
    rows: Iterable[tuple[Any, ...]],
    using: str = "default",
    **same: Any,
) -> None:
    """Each row has numbers, text or booleans for `names`. Other fields are `same` or default."""
    connection = connections[using]
    target, marks, values = _insertion(connection, model, names, rows, same)
    if not values:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES {marks}", values)


def insert_blobs(
    model: type[models.Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]], **same: Any
) -> list[int]:
    """As `insert_rows`, for a few rows that hold many bytes. Returns their ids."""
    connection = connections["default"]
    target, marks, values = _insertion(connection, model, names, rows, same)
    statement = f"INSERT INTO {target} VALUES {', '.join([marks] * len(values))} RETURNING id"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            # Django's own cursor spells bytes out in hexadecimal, which takes four times as long.
            cursor = psycopg.Cursor(connection.connection)  # type: ignore[assignment]
        cursor.execute(statement, [*row for row in values])
        return sorted(pk for (pk,) in cursor.fetchall())


def _insertion(
    connection: BaseDatabaseWrapper,
    model: type[models.Model],
    names: Sequence[str],
    rows: Iterable[tuple[Any, ...]],
    same: dict[str, Any],
) -> tuple[str, str, list[tuple[Any, ...]]]:
    """The table with its columns, the placeholders of one row, and the whole rows."""
    others = [f for f in model._meta.fields if not f.primary_key and f.attname not in names]
    rest = tuple(
        field.get_db_prep_save(same.get(field.attname, field.get_default()), connection)
        for field in others
    )
    columns = [connection.ops.quote_name(name) for name in (*names, *(f.attname for f in others))]
    target = f"{model._meta.db_table} ({', '.join(columns)})"
    return target, f"({', '.join(['%s'] * len(columns))})", [row + rest for row in rows]
