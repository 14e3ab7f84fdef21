"""The `doubleread` command."""

import gc
import os
import sys
from importlib import import_module

from django.core.management import execute_from_command_line
from django.db import OperationalError

from coding.errors import Refusal
from coding.faults import explain
from doubleread.demo.home import isolate


def main() -> None:
    # At the default of 700, a fifth of an import's time goes on looking for cycles.
    gc.set_threshold(50_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if sys.argv[1:2] == ["demo"]:
        isolate()
    os.environ["DJANGO_SETTINGS_MODULE"] = "doubleread.settings"
    try:
        import_module("doubleread.settings")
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
