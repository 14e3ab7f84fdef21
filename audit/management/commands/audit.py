from argparse import ArgumentParser
from typing import Any

from audit.commands import add_output_options, check_report, put_out
from audit.snapshots import take_snapshot
from coding.commands import StudyCommand
from coding.models.studies import Study


class Command(StudyCommand):
    help = "Audit a run against a sample's labels, and keep the result as a snapshot."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--run", metavar="NAME", help="default: the run drawn from")
        parser.add_argument("--sample", type=int, metavar="N", help="default: the latest")
        add_output_options(parser)

    def perform_on(self, study: Study, **options: Any) -> None:
        check_report(options["report"])
        snapshot = take_snapshot(
            study=study,
            actor=None,
            sample=options["sample"],
            run=options["run"],
            target=options["precision"],
            progress=self.progress,
        )
        self.stdout.write(put_out(snapshot.results, snapshot.created, options))
