"""What an upload looks like before it is imported. Its text is shown redacted."""

from dataclasses import dataclass, field
from textwrap import shorten

from coding.errors import Refusal
from coding.imports.importing import Options
from coding.imports.kinds import find_kind
from coding.imports.uploads import open_upload
from coding.models.uploads import Upload
from coding.reading import Field, open_table, suggest_columns, values
from coding.reading.workbook import SeveralSheets
from coding.redaction import redact

ROWS = 3


@dataclass
class Preview:
    fields: list[Field]
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    # Each column's name in the file, with the redacted name that a page may show.
    columns: dict[str, str] = field(default_factory=dict)
    candidates: dict[str, list[str]] = field(default_factory=dict)
    # By field, the first cells of its column.
    cells: dict[str, list[str]] = field(default_factory=dict)
    fault: str = ""


def preview_upload(upload: Upload, options: Options) -> Preview:
    preview = Preview(find_kind(upload.kind).fields(upload.study))
    try:
        _fill(preview, upload, options)
    except SeveralSheets as doubt:
        preview.sheets, preview.fault = doubt.sheets, str(doubt)
    except Refusal as refusal:
        preview.fault = str(refusal)
    return preview


def _fill(preview: Preview, upload: Upload, options: Options) -> None:
    def shown(text: str, width: int) -> str:
        # Redact first: a cut could leave half of a detail, which no pattern knows.
        plain = redact(text, upload.study.redaction_patterns)
        return shorten(plain, width, placeholder=" …") if " " in plain else plain[:width]

    with open_table(
        open_upload(upload),
        preview.fields,
        name=upload.name,
        chosen=options.named_columns,
        sheet=options.sheet,
    ) as table:
        preview.sheets, preview.sheet = table.sheets, table.sheet
        # A file with no header has a narrative among its column names.
        preview.columns = {c: shown(c, 60) if " " in c else c[:60] for c in table.columns}
        preview.candidates = suggest_columns(table, preview.fields, options.columns)
        matched = {name: found[0] for name, found in preview.candidates.items() if len(found) == 1}
        batch = next(table.batches(matched), None) if matched else None
        for name, cells in batch.cells.items() if batch else ():
            first = cells.head(ROWS)
            given = values.texts(first).to_pylist()
            if name == "year":
                years = zip(values.years(first).to_pylist(), given, strict=True)
                given = [str(year or text) for year, text in years]
            as_it_is = name == "id" or name == "p" or name.startswith("p_")
            preview.cells[name] = [
                text[:40] if as_it_is and " " not in text else shown(text, 220) for text in given
            ]
