from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from audit.bare_table import FIELDS, audit_table
from audit.commands import add_output_options, check_report, put_out
from coding.commands import Command as BaseCommand


class Command(BaseCommand):
    help = "Audit a table of p and label, with any weight, stratum and cluster. It needs no study."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        for field in FIELDS:
            parser.add_argument(f"--{field.name.replace('_', '-')}-column", metavar="C")
        parser.add_argument("--threshold", type=float, default=0.5, help="a flag lies above it")
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        add_output_options(parser)

    def perform(self, file: Path, **options: Any) -> None:
        check_report(options["report"])
        named = {field.name: options[f"{field.name}_column"] for field in FIELDS}
        results = audit_table(
            file,
            columns={name: column for name, column in named.items() if column is not None},
            threshold=options["threshold"],
            target=options["precision"],
            seed=options["seed"],
            progress=self.progress,
        )
        self.stdout.write(put_out(results, timezone.now(), options))
