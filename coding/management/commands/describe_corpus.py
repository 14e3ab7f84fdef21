from argparse import ArgumentParser
from typing import Any

from coding import commands
from coding.imports.random_rows import describe_corpus
from coding.models.studies import Study


class Command(commands.StudyCommand):
    help = "Give the size and span of the corpus from which the narratives were sampled."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--size", type=int, required=True, help="its number of narratives")
        parser.add_argument("--years", type=float, required=True, help="how many years it spans")

    def perform_on(self, study: Study, size: int, years: float, **options: Any) -> None:
        describe_corpus(study=study, size=size, years=years, actor=None)
        self.stdout.write(f"Counts are scaled to {size:,} narratives over {years:g} years.")
