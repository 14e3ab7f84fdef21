"""Backing up and restoring a whole installation.

A backup is a SQLite database, whichever database it came from. So any later version can migrate
it, and can load it into either.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import BinaryField, Model
from django.utils import timezone

from coding.bulk import insert_rows
from coding.errors import Refusal
from coding.events import log_event
from coding.faults import DISK_FULL
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.progress import Progress, unwatched

OUR_APPS = ("coding", "review", "audit")
FILE = "backup"  # the alias under which a backup file is open
AUTOMATIC = "before-*.backup"


def back_up(path: Path, progress: Progress = unwatched) -> None:
    if settings.DEMO:
        raise Refusal("The demo cannot be backed up, so that its accounts never outlive it.")
    if path.exists():
        raise Refusal(f"{path} exists. Name a new file.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    _snapshot(path, progress)
    log_event(None, None, "made a backup")


def automatic_backup(before: str) -> Path:
    path = settings.HOME / AUTOMATIC.replace("*", f"{before}-{timezone.now():%Y%m%d-%H%M%S-%f}")
    _snapshot(path, unwatched)
    return path


def delete_automatic_backups() -> None:
    """They hold whatever has just been deleted for good."""
    for path in settings.HOME.glob(AUTOMATIC):
        path.unlink(missing_ok=True)
    for folder in settings.HOME.glob(".unfinished-*"):
        shutil.rmtree(folder, ignore_errors=True)


def restore(path: Path, *, replace: bool, progress: Progress = unwatched) -> Path | None:
    """Returns the backup of what was replaced, if anything was."""
    _refuse_if_in_use(replace)
    with _scratch_file(settings.HOME) as copy:
        shutil.copyfile(path, copy)
        _check(copy, path)
        former = automatic_backup("restore") if _in_use() else None
        with _opened(copy), transaction.atomic():
            _refuse_if_in_use(replace)
            tables = [Session._meta.db_table, *(model._meta.db_table for model in _models())]
            connection.ops.execute_sql_flush(
                connection.ops.sql_flush(no_style(), tables, allow_cascade=True)
            )
            _copy(FILE, "default", progress)
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
                    cursor.execute(statement)
            # A copy must not start paying for a run that the original is still doing.
            Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).update(
                state=Job.State.FAILED, message="It was unfinished at the backup. Start it again."
            )
            log_event(None, None, "restored a backup")
    return former


def pending_migrations(database: Any) -> tuple[bool, bool]:
    """Whether any migration has been applied, and whether any is left."""
    executor = MigrationExecutor(database)
    loader = executor.loader
    unknown = set(loader.applied_migrations) - set(loader.graph.nodes) - set(loader.replacements)
    if any(app in OUR_APPS for app, _ in unknown):
        raise Refusal("These data are from a newer Doubleread. Upgrade this one first.")
    return bool(loader.applied_migrations), bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _in_use() -> bool:
    return Study.objects.exists() or User.objects.exists()


def _refuse_if_in_use(replace: bool) -> None:
    if _in_use() and not replace:
        raise Refusal("This installation has studies or users. Add --replace to replace them.")
    if Job.objects.filter(state=Job.State.RUNNING).exists():
        raise Refusal("A job is running. Cancel it or let `serve` finish it, then try again.")


def _snapshot(path: Path, progress: Progress) -> None:
    """The database at one moment, without its sign-ins. The file appears whole or not at all."""
    with _scratch_file(path.parent) as copy:
        try:
            if connection.vendor == "sqlite":
                with connection.cursor() as cursor:
                    cursor.execute("VACUUM INTO %s", [str(copy)])
            else:
                with _opened(copy), transaction.atomic(FILE), transaction.atomic():
                    with connection.cursor() as cursor:
                        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                    _copy("default", FILE, progress)
            with closing(sqlite3.connect(copy, isolation_level=None)) as database:
                database.execute("PRAGMA secure_delete=ON")
                if database.execute("PRAGMA table_info(django_session)").fetchall():
                    database.execute("DELETE FROM django_session")
        except sqlite3.OperationalError:
            raise Refusal(DISK_FULL) from None
        with copy.open("r+b") as file:
            os.fsync(file.fileno())
        copy.replace(path)


def _check(copy: Path, name: Path) -> None:
    try:
        with closing(sqlite3.connect(copy)) as database:
            database.execute("SELECT 1 FROM django_migrations, coding_study LIMIT 1")
            sound = database.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        sound = False
    if not sound:
        raise Refusal(f"{name} is not a Doubleread backup, or it is damaged.")


@contextmanager
def _scratch_file(folder: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
        path = Path(scratch, "copy")
        path.touch(mode=0o600)
        yield path


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """Make the file the database `FILE`, at this version's schema."""
    options = {"init_command": "PRAGMA synchronous=OFF"}
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options}
    connections.settings[FILE] = connections.configure_settings({"default": config})["default"]
    try:
        if pending_migrations(connections[FILE])[1]:
            call_command("migrate", database=FILE, verbosity=0, skip_checks=True)
        yield
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def _models() -> list[type[Model]]:
    every = apps.get_models(include_auto_created=True)
    return [User, *(model for model in every if model._meta.app_label in OUR_APPS)]


def _copy(source: str, target: str, progress: Progress) -> None:
    """Not by `bulk_create`, which would stamp every row with the present time."""
    database, models = connections[target], _models()
    for index, model in enumerate(models):
        progress(index / len(models), f"Copying {model._meta.verbose_name_plural}")
        fields = model._meta.concrete_fields
        names = [field.attname for field in fields]
        size = 16 if any(isinstance(field, BinaryField) for field in fields) else 2000
        rows = model._base_manager.using(source).order_by("pk").values_list(*names).iterator(size)
        while piece := list(islice(rows, size)):
            prepared = [
                tuple(f.get_db_prep_save(v, database) for f, v in zip(fields, row, strict=True))
                for row in piece
            ]
            try:
                insert_rows(model, names, prepared, using=target)
            except DataError as error:
                table, cause = model._meta.db_table, str(error).partition("\n")[0]
                raise Refusal(f"A row of {table} does not fit this database: {cause}") from None
