"""What the import commands share."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import pyarrow as pa

from coding import commands
from coding.errors import Refusal
from coding.imports.coded_fields import split_values
from coding.imports.importing import Options, Rule
from coding.imports.kinds import KINDS, import_file
from coding.models.studies import Study
from coding.reading import BadRows
from coding.reading.problems import SHOWN


class ImportCommand(commands.StudyCommand):
    kind: str
    # The fields that have an option of their own, such as --id-column.
    named: tuple[str, ...] = ("id",)

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        for field in self.named:
            parser.add_argument(f"--{field}-column", metavar="C")
        parser.add_argument(
            "--column",
            metavar="FIELD=C",
            action="append",
            default=[],
            help="the column for any field; FIELD= leaves the field out",
        )
        parser.add_argument("--sheet", default="", help="the sheet of a workbook")
        parser.add_argument(
            "--problems", metavar="FILE", type=Path, help="write every refused row to this CSV"
        )
        for name, (label, hint) in KINDS[self.kind].options.items():
            flag, words = f"--{name.replace('_', '-')}", f"{label}. {hint}"
            if isinstance(getattr(Options, name), bool):
                parser.add_argument(flag, action="store_true", help=words)
            else:
                parser.add_argument(flag, default="", required=name == "run", help=words)

    def perform_on(self, study: Study, file: Path, problems: Path | None, **given: Any) -> None:
        if problems and problems.resolve() == file.resolve():
            raise Refusal("--problems names the file to import. Give it another.")
        # Not for Parquet, whose nanosecond times PyArrow turns into pandas objects.
        if file.suffix.lower() == ".csv":
            _do_without_pandas()
        columns = dict(pair.partition("=")[::2] for pair in given["column"])
        columns |= {f: given[f"{f}_column"] for f in self.named if given[f"{f}_column"] is not None}
        options = Options(
            columns=columns,
            sheet=given["sheet"],
            rules=[Rule(q, column, split_values(v)) for q, column, v in given.get("rule") or ()],
            **{name: given[name] for name in KINDS[self.kind].options},
        )
        try:
            imported = import_file(
                study=study,
                kind=self.kind,
                file=file,
                options=options,
                actor=None,
                progress=self.progress,
            )
        except BadRows as bad:
            if problems:
                problems.write_bytes(bad.csv())
                raise Refusal(f"{bad} The list is in {problems}.") from None
            hint = " For the whole list, add --problems FILE." * (len(bad.table) > SHOWN)
            raise Refusal(f"{bad}{hint}") from None
        self.stdout.write(imported.message)


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _do_without_pandas() -> None:
    """PyArrow loads pandas just to ask whether its first input is a Series. It tries only once."""
    sys.meta_path.insert(0, _NoPandas())
    try:
        pa.array([])
    finally:
        del sys.meta_path[0]
