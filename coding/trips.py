"""Sending several statements to PostgreSQL in one round trip, which costs more than most of them.

    with few_trips():
        send("UPDATE …", values)
        rows = send("SELECT …", values)
        use(rows())  # both go now

Statements run in the order given, the ORM's included. Only an error comes later than it would have.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connections
lazy import psycopg

type Cells = list[tuple[Any, ...]]


class _Trip:
    def __init__(self) -> None:
        self.statements: list[tuple[str, Sequence[Any]]] = []
        self.results: list[Cells] = []


_next: ContextVar[_Trip | None] = ContextVar("trip", default=None)


def holding_back() -> bool:
    return _next.get() is not None


def send(statement: str, values: Sequence[Any]) -> Callable[[], Cells]:
    """Run a statement, by the time that its rows are asked for or `few_trips` ends."""
    if (trip := _next.get()) is None:
        with connections["default"].cursor() as cursor:
            cursor.execute(statement, values)
            found = cursor.fetchall() if cursor.description else []
        return lambda: found
    place = len(trip.statements)
    trip.statements.append((statement, values))

    def rows() -> Cells:
        if trip is _next.get():
            flush()
        return trip.results[place]

    return rows


def flush() -> None:
    """Send what is held back. Needed only before work that goes past Django's `execute`."""
    if (trip := _next.get()) is None or not trip.statements:
        return
    _next.set(_Trip())
    connection = connections["default"]
    with connection.cursor() as cursor, connection.wrap_database_errors:
        spell = psycopg.ClientCursor(connection.connection).mogrify
        cursor.execute(";\n".join(spell(*statement) for statement in trip.statements))
        trip.results = [
            result.fetchall() if result.pgresult.nfields else [] for result in cursor.results()
        ]


@contextmanager
def few_trips() -> Iterator[None]:
    """Around writes, use it inside a transaction. SQLite has no trips, so there it does nothing."""
    connection = connections["default"]
    if connection.vendor != "postgresql" or holding_back():
        yield
        return
    token = _next.set(_Trip())
    try:
        with connection.execute_wrapper(_in_order):
            yield
    finally:
        try:
            if not connection.needs_rollback:
                flush()
        finally:
            _next.reset(token)


def _in_order(execute: Callable[..., Any], *statement: Any) -> Any:
    flush()
    return execute(*statement)
