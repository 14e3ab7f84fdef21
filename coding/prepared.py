"""Running several prepared statements in one trip to PostgreSQL.

A cursor sets up its adapters anew for each query, which takes longer than these statements do.
So they go to the driver's connection itself. They are prepared in SQL, because the driver's own
prepared statements cannot share a trip as cheaply.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any
from weakref import WeakKeyDictionary

from psycopg import Connection, errors, generators, pq
from psycopg.adapt import Transformer

# A statement with more values than this is bulk work, and seldom comes twice.
MOST_VALUES_PREPARED = 200
MOST_PREPARED = 300


class _Session:
    def __init__(self, driver: Connection[Any]) -> None:
        self.driver, self.adapters = driver, Transformer(driver)
        # For each statement, the EXECUTE that runs it.
        self.prepared: dict[str, bytes] = {}

    def spell(self, statement: str, values: Sequence[Any]) -> bytes:
        literals = (b"NULL" if v is None else self.adapters.as_literal(v) for v in values)
        return (self.prepared.get(statement) or self._prepare(statement, values)) % (*literals,)

    def _prepare(self, statement: str, values: Sequence[Any]) -> bytes:
        if not 0 < len(values) <= MOST_VALUES_PREPARED:
            return statement.encode()
        name = f"statement_{len(self.prepared)}"
        numbered = statement % tuple(f"${n + 1}" for n in range(len(values)))
        self.run(f"PREPARE {name} AS {numbered}".encode())
        self.prepared[statement] = f"EXECUTE {name}({', '.join(['%s'] * len(values))})".encode()
        return self.prepared[statement]

    def run(self, script: bytes) -> list[list[tuple[Any, ...]]]:
        driver, wire = self.driver, self.driver.pgconn
        begins = not driver.autocommit and wire.transaction_status == pq.TransactionStatus.IDLE
        wire.send_query(b"BEGIN;" * begins + script)
        return [self._rows(result) for result in driver.wait(generators.execute(wire))][begins:]

    def _rows(self, result: pq.abc.PGresult) -> list[tuple[Any, ...]]:
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise errors.error_from_result(result)
        if not result.ntuples:
            return []
        self.adapters.set_pgresult(result)
        return self.adapters.load_rows(0, result.ntuples, tuple)


_sessions: WeakKeyDictionary[Any, _Session] = WeakKeyDictionary()


def run_together(
    connection: Any, statements: Sequence[tuple[str, Sequence[Any]]]
) -> list[list[tuple[Any, ...]]]:
    """The rows of each statement. Django's connection checks and logs it as one query."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    connection.validate_no_broken_transaction()
    session = _sessions.get(connection)
    if session is None or session.driver is not connection.connection:
        session = _sessions[connection] = _Session(connection.connection)
    with connection.wrap_database_errors:
        if len(session.prepared) > MOST_PREPARED:
            session.run(b"DEALLOCATE ALL")
            session.prepared.clear()
        script = b";".join([session.spell(*statement) for statement in statements])
        log = connection.make_debug_cursor(None) if connection.queries_logged else None
        with log.debug_sql(script.decode()) if log else nullcontext():
            return session.run(script)
