from argparse import ArgumentParser
from typing import Any

from coding import commands
from coding.imports.erasing import erase_narrative
from coding.models.studies import Study


class Command(commands.StudyCommand):
    help = "Erase one narrative for good, with its probabilities, verdicts, rulings and notes."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("key", metavar="ID")
        parser.add_argument("--reason", default="", help="for the activity log")

    def perform_on(self, study: Study, key: str, reason: str, **options: Any) -> None:
        erase_narrative(study=study, key=key, reason=reason, actor=None)
        self.stdout.write(f"Erased {key}. Backups and exports made earlier still hold it.")
