from argparse import ArgumentParser
from typing import Any

from coding.commands import StudyCommand
from coding.deletion import delete_study
from coding.models.studies import Study


class Command(StudyCommand):
    help = "Delete a study for good, with its narratives, runs, verdicts and audits."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--confirm", metavar="STUDY", default="", help="its name once more")

    def perform_on(self, study: Study, confirm: str, **options: Any) -> None:
        delete_study(study=study, confirmation=confirm, actor=None, progress=self.progress)
        self.stdout.write(f"Deleted {study.slug}. Backups made with `backup` still hold it.")
