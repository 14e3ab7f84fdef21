"""The `doubleread` command."""

import os
import sys

import django
from django.core.management import execute_from_command_line
from django.db import OperationalError

from coding.errors import Refusal
from coding.faults import explain
from doubleread.demo.home import isolate
from doubleread.memory import loading


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if sys.argv[1:2] == ["demo"]:
        isolate()
    os.environ["DJANGO_SETTINGS_MODULE"] = "doubleread.settings"
    try:
        with loading():
            django.setup()
    except (Refusal, OSError) as error:
        sys.exit(f"Doubleread cannot start. {error}")
    try:
        execute_from_command_line()
    except OperationalError as error:
        if not explain(error):
            raise
        sys.exit(f"{explain(error)} ({str(error).splitlines()[0]})")
    except KeyboardInterrupt:
        sys.exit(130)
