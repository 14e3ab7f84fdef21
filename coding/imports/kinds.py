"""The kinds of file that a study takes, and the one function that imports any of them."""

from dataclasses import replace
from pathlib import Path
from typing import IO

from django.contrib.auth.models import User

from coding.errors import Refusal
from coding.imports.coded_fields import CODED
from coding.imports.importing import Imported, Importing, Kind, Options
from coding.imports.narratives import NARRATIVES
from coding.imports.random_rows import RANDOM_ROWS
from coding.imports.scores import SCORES
from coding.imports.signals import data_changed
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from coding.reading import match_columns, open_table

# `review.imports` adds verdicts.
KINDS = {kind.name: kind for kind in (NARRATIVES, SCORES, CODED, RANDOM_ROWS)}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise Refusal(f"“{name}” is not a kind of file. The kinds are {', '.join(KINDS)}.")
    return KINDS[name]


def import_file(
    *,
    study: Study,
    kind: str,
    file: Path | str | IO[bytes],
    actor: User | None,
    options: Options | None = None,
    name: str = "",
    progress: Progress = unwatched,
) -> Imported:
    """Import all of a file or none of it. Raises `BadRows` with every row that is at fault."""
    options, found = options or Options(), find_kind(kind)
    fields, chosen = found.fields(study), options.named_columns
    study.refresh_from_db(fields=["narrative_count"])
    with open_table(file, fields, name=name, chosen=chosen, sheet=options.sheet) as table:
        columns = match_columns(table, fields, options.columns)
        if columns["id"].isdigit():  # Taken for a header, the first row would be lost.
            raise Refusal(f"{table.name} needs a first row that names its columns.")
        imported = found.load(Importing(study, actor, table, columns, options, progress))
    if not imported.changed:
        return imported
    return replace(imported, message="\n".join([imported.message, *follow_up(study)]))


def follow_up(study: Study) -> list[str]:
    """Let the layers above catch up. The change is committed, so their refusal is only news."""
    try:
        return [line for _, lines in data_changed.send(Study, study=study) for line in lines or ()]
    except Refusal as refusal:
        return [str(refusal)]
