from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding import commands
from coding.backups import restore


class Command(commands.Command):
    help = "Load a backup into this installation, on either database. It is all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="replace what is here, after backing it up"
        )

    def perform(self, file: Path, replace: bool, **options: Any) -> None:
        if former := restore(file, replace=replace, progress=self.progress):
            self.stdout.write(f"What was here before is in {former}.")
        self.stdout.write(f"Restored {file}.")
