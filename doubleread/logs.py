"""Keeps narratives, links and keys out of the log."""

import logging
import re
import traceback
from typing import Any

from django.db import OperationalError

_ONE_TIME_LINK = re.compile(r"/(welcome|setup)/\S+")


class Formatter(logging.Formatter):
    """An exception's message may quote whatever it choked on, so only its type and place show."""

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler may have left the full text here
        return _ONE_TIME_LINK.sub(r"/\1/…", super().format(record))

    def formatException(self, ei: Any) -> str:
        lines, seen, error = [], set(), ei[1]
        while error and id(error) not in seen:
            seen.add(id(error))
            lines += [*traceback.format_tb(error.__traceback__), f"{_describe(error)}\n"]
            error = error.__cause__ or error.__context__
        return "".join(lines).rstrip()


def _describe(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, OperationalError):  # about the connection, a lock or the disk
        return f"{name}: " + str(error).partition("\n")[0]
    return f"{name}: {error.strerror}" if isinstance(error, OSError) and error.strerror else name
