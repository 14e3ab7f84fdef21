"""The `doubleread` command."""

import os
import sys

from django.core.management import execute_from_command_line

from doubleread.demo.home import isolate


def main() -> None:
    if sys.argv[1:2] == ["demo"]:
        isolate()
    os.environ["DJANGO_SETTINGS_MODULE"] = "doubleread.settings"
    execute_from_command_line()
