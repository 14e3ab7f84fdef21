from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding import commands
from coding.backups import back_up


class Command(commands.Command):
    help = "Write the whole installation to one new file. It is safe while the server runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def perform(self, file: Path, **options: Any) -> None:
        back_up(file, self.progress)
        self.stdout.write(f"Wrote {file}. It holds unredacted narratives: keep it as safe as them.")
