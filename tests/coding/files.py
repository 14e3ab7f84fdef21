"""One table, written in each of the ways in which people save files."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from coding.imports.importing import Options
from coding.imports.kinds import import_file
from coding.store import Store


def text(rows, delimiter=",", end="\n", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return out.getvalue()


def typed(cell):
    """As Excel holds it: a whole number is a float too."""
    return float(cell) if cell.isdigit() and cell[0] != "0" else cell


def excel(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([typed(cell) if isinstance(cell, str) else cell for cell in row])
    book.save(out)
    return out.getvalue()


def parquet(rows):
    out = io.BytesIO()
    pq.write_table(pa.table(list(zip(*rows[1:], strict=True)), names=rows[0]), out)
    return out.getvalue()


def json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], r, strict=True))) + "\n" for r in rows[1:]).encode()


def changed(rows, change):
    return [rows[0], *([change(cell) for cell in row] for row in rows[1:])]


def spelled(yes, no):
    def word(cell):
        return (yes if cell else no) if isinstance(cell, bool) else cell

    return lambda rows: text(changed(rows, word)).encode()


def decimals(write):
    return lambda cell: write(cell) if isinstance(cell, float) else cell


def dated(rows, date):
    header = ["Crash Date" if name == "year" else name for name in rows[0]]
    return [header, *changed(rows, lambda cell: date(cell) if type(cell) is int else cell)[1:]]


# In the rows, a bool is a yes or a no, a float a probability and an int a year.
FORMS = {
    "csv": lambda rows: text(rows).encode(),
    "tabs": lambda rows: text(rows, "\t").encode(),
    "excel": excel,
    "parquet": parquet,
    "json lines": json_lines,
    "gzipped csv": lambda rows: gzip.compress(text(rows).encode()),
    "gzipped json lines": lambda rows: gzip.compress(json_lines(rows)),
    "gzipped parquet": lambda rows: gzip.compress(parquet(rows)),
    "gzipped excel": lambda rows: gzip.compress(excel(rows)),
    "windows-1252": lambda rows: text(rows, end="\r\n").encode("cp1252"),
    "utf-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "windows line breaks": lambda rows: text(rows).replace("\n", "\r\n").encode(),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL).encode(),
    "decimal commas": lambda rows: text(
        changed(rows, decimals(lambda p: str(p).replace(".", ","))), ";"
    ).encode(),
    "percentages": lambda rows: text(changed(rows, decimals("{:.0%}".format))).encode(),
    "loose headers": lambda rows: text(
        [[f" {name.upper().replace('_', ' ')} " for name in rows[0]], *rows[1:]]
    ).encode(),
    "title": lambda rows: text([["Crashes, 2021"], ["Year", "2021"], [], *rows]).encode(),
    "title in excel": lambda rows: excel([["Crashes"], [], *rows]),
    "blank rows": lambda rows: text([*rows[:2], [], [""] * len(rows[0]), *rows[2:], []]).encode(),
    "columns reversed": lambda rows: text([row[::-1] for row in rows]).encode(),
    "repeated rows": lambda rows: text(rows + rows).encode(),
    "yes and no": spelled("Yes", "No"),
    "y and n": spelled("Y", "N"),
    "true and false": spelled("TRUE", "FALSE"),
    "one and zero": spelled(1, 0),
    "dates": lambda rows: text(dated(rows, "12/31/{}".format)).encode(),
}


def bring(study, kind, data, **options):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return import_file(
        study=study, kind=kind, file=file, name="f.csv", actor=None, options=Options(**options)
    )


def held(study, run=None):
    store = Store(study, run)
    return {name: store.read(name).to_pylist() for name in store.names if name != "amended"}
