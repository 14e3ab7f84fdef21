"""Bringing the database up to date before anything uses it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from coding.backups import automatic_backup, pending_migrations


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
