import csv
import json
import tempfile
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from audit.exports import excel, formats
from audit.exports.formats import FORMATS, Sheet, encode, save
from coding.errors import Refusal

TEXTS = ["V1’s", 'a "b", c;\td\\', "two\nlines", "N/A", " padded ", "<r>x</r>", "x" * 3000, "車 🚗"]
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "'=1", "{=1}", "'plain", "a\n=b"]


def written(tmp_path, extension, *tables, **details):
    path = tmp_path / f"out.{extension}"
    save(encode(Sheet(sum(map(len, tables)), iter(tables), **details), path.name), path)
    return path


def read(path):
    """Columns as lists, by a reader other than the writer. An empty cell is None."""
    if path.suffix in (".csv", ".tsv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
    elif path.suffix == ".xlsx":
        with CalamineWorkbook.from_path(path) as book:
            header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    elif path.suffix == ".jsonl":
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        header, rows = list(records[0]), [record.values() for record in records]
    else:
        frame = pd.read_stata(path) if path.suffix == ".dta" else pq.read_table(path).to_pandas()
        header, rows = list(frame), frame.to_numpy(object).tolist()
    rows = [[None if pd.isna(cell) or cell == "" else cell for cell in row] for row in rows]
    return {name: [row[place] for row in rows] for place, name in enumerate(header)}


@pytest.mark.parametrize("extension", FORMATS)
def test_text_and_ids_come_back_unchanged(tmp_path, extension):
    columns = {"id": [f"00{n}" for n in range(len(TEXTS) + 1)], "text": [*TEXTS, None]}
    assert read(written(tmp_path, extension, pa.table(columns))) == columns


@pytest.mark.parametrize("extension", FORMATS)
def test_probabilities_come_back_exactly_across_pieces(tmp_path, extension, monkeypatch):
    monkeypatch.setattr(formats, "PIECE_ROWS", 64)
    p = [0.7, 0.95, 0.1 + 0.2, 1e-300, 0.0, 1.0, None, *np.random.default_rng(0).random(200)]
    label = [None, True, False] * 69
    table = pa.table({"id": [str(n) for n in range(207)], "p": p, "label": label})
    back = read(written(tmp_path, extension, table.slice(0, 100), table.slice(100)))
    assert [value and float(value) for value in back["p"]] == p
    assert [value and int(value) for value in back["label"]] == label


@pytest.mark.parametrize("extension", ["csv", "tsv"])
def test_delimited_text_defuses_formulas_but_not_numbers(tmp_path, extension):
    table = pa.table({"=text": FORMULAS, "n": [-1] * len(FORMULAS)})
    assert read(written(tmp_path, extension, table)) == {
        "'=text": ["'" + text for text in FORMULAS[:6]] + FORMULAS[6:],
        "n": ["-1"] * len(FORMULAS),
    }


def test_excel_holds_no_formula_and_has_the_dictionary(tmp_path):
    path = written(tmp_path, "xlsx", pa.table({"text": FORMULAS}), meanings={"text": "Words"})
    book = openpyxl.load_workbook(path)
    cells = [(cell.value, cell.data_type) for cell in book["data"]["A"][1:]]
    assert cells == [(text, "s") for text in FORMULAS]
    assert list(book["dictionary"].values) == [("column", "meaning"), ("text", "Words")]


def test_excel_keeps_what_xml_cannot_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "CELLS_AT_ONCE", 6)
    texts = ["a\rb", "\x01\x1f", "_x0041_", "_x0041_x0042_", "_x0041\x02", "&amp; ]]>", "_xyz_"]
    columns = {"<a & b>": texts, "n": list(range(len(texts)))}
    path = written(tmp_path, "xlsx", pa.table(columns))
    assert read(path) == columns
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        assert [row[1] for row in book["data"].values] == ["n", *columns["n"]]


@pytest.mark.parametrize("extension", FORMATS)
def test_an_export_is_in_no_file_that_a_crash_would_leave(
    tmp_path, monkeypatch, settings, extension
):
    settings.HOME = tmp_path
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen = []

    def tables():
        for text in TEXTS:
            yield pa.table({"text": [text]})
            seen.extend(tmp_path.rglob("*"))

    for _ in encode(Sheet(len(TEXTS), tables()), f"out.{extension}"):
        seen.extend(tmp_path.rglob("*"))
    assert seen == []


def test_stata_keeps_an_altered_name_as_the_label(tmp_path):
    names = ["p_animal:deer", "x" * 40, "x" * 41]
    path = written(tmp_path, "dta", pa.table({name: ["y" * 50] for name in names}))
    with pd.read_stata(path, iterator=True) as reader:
        assert list(reader.variable_labels().values()) == names


@pytest.mark.parametrize("extension", [e for e in FORMATS if e != "jsonl"])
def test_no_rows_still_give_the_header(tmp_path, extension):
    table = pa.schema({"id": pa.string(), "p": pa.float64()}).empty_table()
    assert read(written(tmp_path, extension, table)) == {"id": [], "p": []}


@pytest.mark.parametrize("extension", ["xlsx", "dta"])
def test_too_many_rows_are_refused_before_they_are_read(extension):
    def tables():
        yield pa.table({"id": ["1"], "p": [0.5], "q": [0.5]})
        pytest.fail("read on")

    with pytest.raises(Refusal, match=r"Export it as \.parquet"):
        encode(Sheet(5_000_000, tables()), f"out.{extension}")


@pytest.mark.parametrize("text", ["x" * 32_768, "🚗" * 16_384], ids=["letters", "pairs"])
def test_excel_refuses_a_text_that_it_would_cut(tmp_path, text):
    with pytest.raises(Refusal, match="row 2 has a text of 32,768"):
        written(tmp_path, "xlsx", pa.table({"text": ["車" * 32_767, text]}))


def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path):
    def chunks():
        yield b"half"
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(Refusal, match="No space left"):
        save(chunks(), path)
    assert [(p, p.read_text()) for p in tmp_path.iterdir()] == [(path, "earlier")]


def test_an_unknown_extension_names_the_known_ones(tmp_path):
    with pytest.raises(Refusal, match=r"\.csv, \.tsv, \.parquet"):
        written(tmp_path, "sav", pa.table({"id": ["1"]}))
