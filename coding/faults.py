"""Telling a user that the machine failed, and not their request."""

import errno

from django.db import InterfaceError, OperationalError

DATABASE_FAULTS = (OperationalError, InterfaceError)
DISK_FULL = "The server’s disk is full or cannot be written. Free some space and try again."
DATABASE_AWAY = "The database is not available just now. Try again in a moment."


def explain(error: BaseException) -> str | None:
    """The message for a fault of the disk or the database, and None for any other error."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else None
    if not isinstance(error, DATABASE_FAULTS):
        return None
    code = getattr(error.__cause__, "sqlite_errorname", "")
    state = getattr(error.__cause__, "sqlstate", "")
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or state == "53100":
        return DISK_FULL
    # SQLite reports a mistake in a query with the same class as a lock.
    return None if code == "SQLITE_ERROR" else DATABASE_AWAY
