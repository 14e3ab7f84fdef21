from argparse import ArgumentParser

from coding.imports.command import ImportCommand


class Command(ImportCommand):
    help = "Import coded fields from a file that may have several rows for each narrative."
    kind = "coded"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--rule",
            nargs=3,
            action="append",
            metavar=("QUESTION", "COLUMN", "VALUES"),
            help="yes where any row's COLUMN is one of VALUES, which are separated by commas",
        )
