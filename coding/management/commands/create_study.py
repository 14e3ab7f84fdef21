from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding import commands
from coding.reading.codebooks import read_codebook
from coding.studies import create_study


class Command(commands.Command):
    help = "Create a study from a codebook."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("--codebook", metavar="FILE", type=Path, required=True)
        parser.add_argument("--title", default="", help="shown on pages; STUDY if not given")

    def perform(self, study: str, codebook: Path, title: str, **options: Any) -> None:
        document = read_codebook(codebook)
        create_study(slug=study, codebook=document, title=title, actor=None)
        self.stdout.write(f"Created {study} with {len(document['questions'])} questions.")
