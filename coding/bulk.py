"""Plain statements for the coder's loop and for bulk work.

The ORM takes several times longer to build one of these than the database takes to run it.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any

from django.db import connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.base import ModelState

from coding.trips import flush, holding_back, send, send_binary

# SQLite uses a partial index only for a condition that is spelled as Django spelled the index's.
TRUE = "1" if connections["default"].vendor == "sqlite" else "true"
# Up to this many, an INSERT that travels with other statements is quicker than a COPY.
FEW_ROWS = 50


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


def read_later[Row: models.Model](
    model: type[Row], condition: str, *values: Any
) -> Callable[[], list[Row]]:
    """As `read_where`. Inside `few_trips`, all that is asked before a call travels together."""
    connection, (select, names, converters) = connections["default"], _selection(model)
    found = send(f"{select} WHERE {condition}", values)

    def instance(cells: tuple[Any, ...]) -> Row:
        fields = dict(zip(names, cells, strict=True))
        for name, column, convert in converters:
            fields[name] = convert(fields[name], column, connection)
        row = make_row(model, **fields)
        row._state.db, row._state.adding = "default", False
        return row

    return lambda: list(map(instance, found()))


def read_where[Row: models.Model](model: type[Row], condition: str, *values: Any) -> list[Row]:
    """The rows that meet an SQL condition, which has a `%s` for each value."""
    return read_later(model, condition, *values)()


def read_rows[Row: models.Model](model: type[Row], column: str, ids: Collection[int]) -> list[Row]:
    """The rows whose `column` holds one of these ids."""
    return read_where(model, among(column, ids), *ids) if ids else []


def update_rows(model: type[models.Model], ids: Collection[int], **values: Any) -> None:
    connection, field = connections["default"], model._meta.get_field
    stored = [field(n).get_db_prep_save(v, connection) for n, v in values.items()]  # type: ignore[union-attr]
    changes = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in values)
    statement = f"UPDATE {model._meta.db_table} SET {changes} WHERE {among('id', ids)}"
    send(statement, [*stored, *ids])


def save_fields(row: models.Model, *names: str) -> None:
    update_rows(type(row), [row.pk], **{name: getattr(row, name) for name in names})


def increase(model: type[models.Model], pk: int, counter: str, by: int) -> None:
    statement = f"UPDATE {model._meta.db_table} SET {counter} = {counter} + %s WHERE id = %s"
    send(statement, [by, pk])


def insert(row: models.Model) -> None:
    """Save a new instance, with no signal and no automatic value but its id."""
    connection, model = connections["default"], type(row)
    target, marks, (values,) = _insertion(connection, model, (), [()], row.__dict__)
    [(row.pk,)] = send(f"INSERT INTO {target} VALUES {marks} RETURNING id", values)()
    row._state.db, row._state.adding = "default", False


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
    if holding_back() and len(values) <= FEW_ROWS:
        all_marks = ", ".join([marks] * len(values))
        send(f"INSERT INTO {target} VALUES {all_marks}", [*row for row in values])
        return
    flush()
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
    target, marks, values = _insertion(connections["default"], model, names, rows, same)
    statement = f"INSERT INTO {target} VALUES {', '.join([marks] * len(values))} RETURNING id"
    return sorted(pk for (pk,) in send_binary(statement, [*row for row in values]))


def read_blobs(model: type[models.Model], condition: str, *values: Any) -> dict[int, bytes]:
    """By id, the `data` of the rows that meet an SQL condition."""
    statement = f"SELECT id, data FROM {model._meta.db_table} WHERE {condition}"
    return dict(send_binary(statement, values))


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
        f.get_db_prep_save(same[f.attname] if f.attname in same else f.get_default(), connection)
        for f in others
    )
    columns = [connection.ops.quote_name(name) for name in (*names, *(f.attname for f in others))]
    target = f"{model._meta.db_table} ({', '.join(columns)})"
    return target, f"({', '.join(['%s'] * len(columns))})", [row + rest for row in rows]
