"""Sharing the database: who migrates it, whose turn it is to write, and its statistics."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
lazy from filelock import FileLock

from coding.backups import automatic_backup, pending_migrations
from coding.faults import DATABASE_FAULTS

DOUBLED_TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
    AND pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 16
"""
_writer = threading.Lock()


@contextmanager
def transaction_in_turn() -> Iterator[None]:
    """For a short transaction that many threads want at once.

    SQLite's own waiting is by ever longer sleeps, in which latecomers overtake.
    """
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _writer if queues else nullcontext(), transaction.atomic():
        yield


def give_way() -> None:
    """Between the transactions of bulk work. SQLite's waiting writers look in at this interval."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(0.025)


def refresh_statistics() -> None:
    """After bulk work. PostgreSQL can take minutes to notice it, and until then plans badly."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        with suppress(*DATABASE_FAULTS), connection.cursor() as cursor:
            cursor.execute(DOUBLED_TABLES)
            for (table,) in cursor.fetchall():
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def prepare_database() -> None:
    with _only_process():
        applied, pending = pending_migrations(connection)
        if pending:
            if applied and connection.vendor == "sqlite" and _holds_a_study():
                copy = automatic_backup("upgrade")
                print(f"Upgrading the database. It was backed up to {copy}.", file=sys.stderr)
            call_command("migrate", verbosity=0, skip_checks=True)


def _holds_a_study() -> bool:
    """False after a first start that was cut short."""
    return "coding_study" in connection.introspection.table_names()


@contextmanager
def _only_process() -> Iterator[None]:
    """Commands that start together must not both migrate."""
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migration.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('doubleread_migration'))")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('doubleread_migration'))")
