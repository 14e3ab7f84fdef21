"""Sending short statements to PostgreSQL, where the round trip and the planning cost the most.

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

lazy from coding.prepared import run_together

type Statement = tuple[str, Sequence[Any]]
type Cells = list[tuple[Any, ...]]


class _Trip:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.results: list[Cells] = []


_next: ContextVar[_Trip | None] = ContextVar("trip", default=None)


def holding_back() -> bool:
    return _next.get() is not None


def send(statement: str, values: Sequence[Any]) -> Callable[[], Cells]:
    """Run a statement, by the time that its rows are asked for or `few_trips` ends."""
    if (trip := _next.get()) is None:
        (found,) = _run([(statement, values)])
        return lambda: found
    place = len(trip.statements)
    trip.statements.append((statement, values))

    def rows() -> Cells:
        if trip is _next.get():
            flush()
        return trip.results[place]

    return rows


def send_binary(statement: str, values: Sequence[Any]) -> Cells:
    """For many bytes, which Django's cursor spells in hexadecimal at four times the cost."""
    connection = connections["default"]
    if connection.vendor == "sqlite":
        return send(statement, values)()
    flush()
    with connection.cursor(), connection.wrap_database_errors:
        cursor = psycopg.Cursor(connection.connection)
        # If the driver prepared anything itself, a rollback would make it drop ours too.
        return cursor.execute(statement, values, binary=True, prepare=False).fetchall()


def flush() -> None:
    """Send what is held back. Needed only before work that goes past Django's `execute`."""
    if (trip := _next.get()) and trip.statements:
        _next.set(_Trip())
        trip.results = _run(trip.statements)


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


def _run(statements: Sequence[Statement]) -> list[Cells]:
    connection = connections["default"]
    if connection.vendor == "postgresql":
        return run_together(connection, statements)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        return [cursor.execute(*statement).fetchall() for statement in statements]
