from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from audit.exports.formats import FORMATS, save
from audit.exports.kinds import KINDS, export, export_dictionary
from coding.commands import StudyCommand
from coding.models.studies import Study


class Command(StudyCommand):
    help = "Write a study's data to a file. Only `narratives` holds text, and it is the original."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        extensions = ", ".join(f".{extension}" for extension in FORMATS)
        parser.add_argument("--output", metavar="FILE", required=True, help=f"one of {extensions}")
        parser.add_argument(
            "--run", metavar="NAME", help="default: the sample's or route's, else the latest"
        )
        parser.add_argument("--sample", metavar="N", type=int, help="default: the latest")
        parser.add_argument("--deidentified", action="store_true", help="a reference with no ids")

    def perform_on(self, study: Study, kind: str, output: str, **options: Any) -> None:
        path = Path(output)
        chosen = {name: options[name] for name in ("run", "sample", "deidentified")}
        chosen |= {"study": study, "file_name": path.name}
        files = [export(kind=kind, actor=None, progress=self.progress, **chosen)]
        if kind == "reference":
            files.append(export_dictionary(**chosen))
        for file in files:
            save(file.chunks, path.with_name(file.file_name))
            self.stdout.write(f"Wrote {path.with_name(file.file_name)}.")
