"""Plain statements for the coder's loop and for bulk work.

The ORM takes several times longer to build one of these than the database takes to run it.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connections, models
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=models.Model)


def among(column: str, values: Collection[object]) -> str:
    return f"{column} IN ({', '.join(['%s'] * len(values)) or 'NULL'})"


def make_row(model: type[Row], /, **fields: Any) -> Row:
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


def read_where(model: type[Row], condition: str, *values: Any) -> list[Row]:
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


def read_rows(model: type[Row], column: str, ids: Collection[int]) -> list[Row]:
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
    target = f"{model._meta.db_table} ({', '.join(columns)})"
    if not (values := [row + rest for row in rows]):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", values)
