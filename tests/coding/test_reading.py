import csv
import datetime
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding.errors import Refusal
from coding.reading import (
    BadRows,
    Field,
    Problems,
    decoding,
    limits,
    match_columns,
    open_table,
    values,
)

FIELDS = [Field("id", required=True), Field("text", ("text", "narrative|summary"), True)]


def read(data, chosen=None, **options):
    data = data.encode() if isinstance(data, str) else data
    names = (chosen or {}).values()
    with open_table(io.BytesIO(data), FIELDS, name="f.csv", chosen=names, **options) as table:
        found = [
            row
            for batch in table.batches(match_columns(table, FIELDS, chosen))
            for row in zip(
                batch.rows.tolist(),
                values.ids(batch["id"]).to_pylist(),
                values.texts(batch["text"]).to_pylist(),
                strict=True,
            )
        ]
        table.problems.check()
    return found


def parse(parser, *cells, kind=None, decimal_comma=False):
    problems = Problems("f")
    rows = np.arange(len(cells)) + 2
    parsed = parser(values.Cells(pa.array(cells, kind), rows, "c", problems, decimal_comma))
    problems.check()
    return parsed.to_pylist()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for place, value in cells.items():
            sheet[place] = value
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    data = 'Crash report\n\nID , Text\n1,"a\r\nb"\n\n  \n,\n2, "c, d"\nID,Text\n3,5" nail'
    assert read(data) == [(4, "1", "a\nb"), (8, "2", "c, d"), (10, "3", '5" nail')]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["V1’s", "é", "Peña – 5°", "½"])
def test_the_first_accent_may_come_late(small_blocks, encoding, text):
    data = "id,text\n" + "".join(f"{n},plain\n" for n in range(40)) + f"x,{text}\n"
    assert read(data.encode(encoding))[-1] == (42, "x", text)


@pytest.mark.parametrize(
    "data",
    [
        "id,text\n1,V1’s\n".encode() + b"2,plain\n" * 30 + "3,V1’s\n".encode("cp1252"),
        "id,text\n1,V1’s\n".encode("cp1252") + b"2,plain\n" * 30 + "3,Peña\n".encode(),
        "id,text\n1,водитель\n".encode("cp1251"),
        "id,text\n1,a\n".encode("utf-16-le"),
    ],
)
def test_other_or_mixed_encodings_are_refused(small_blocks, data):
    with pytest.raises(Refusal, match="Save it as UTF-8"):
        read(data)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text('ab ,;"\n\té', max_size=30), min_size=1, max_size=20), st.sampled_from(",;\t")
)
def test_any_text_survives_any_block_boundary(texts, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK_BYTES", 24)
        assert read(out.getvalue()) == [(n + 2, str(n), t.strip()) for n, t in enumerate(texts)]


@pytest.mark.parametrize("later", ["2,b\n", '2,"b"\n', '2,b 5" c\n'])
def test_an_open_quote_never_swallows_rows(later):
    with pytest.raises(BadRows, match=r"f\.csv, row 2: A quote is not closed"):
        read(f'id,text\n1,"a\n{later}3,c\n')


def test_quotes_are_text_in_an_unquoted_tab_file():
    rows = read('id\ttext\n1\t"Stop," he said\n2\t"open\n3\tc\n')
    assert [row[2] for row in rows] == ['"Stop," he said', '"open', "c"]


def test_every_ragged_row_is_listed():
    with pytest.raises(BadRows, match="7 problems in all") as caught:
        read("id,text\n0,a\n" + "1,a,b\n" * 6 + ",a\n")
    listed = list(csv.reader(io.StringIO(caught.value.csv().decode("utf-8-sig"))))
    assert [row[0] for row in listed] == ["row", *"3456789"]
    assert listed[-1][1].startswith("Column id: An empty cell is not an id")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("id,text,Text\n1,a,b\n", r"could be text: text, Text"),
        ("id,text,text\n1,a,b\n", r"could be text: text, text \(2\)"),
        ("id,narrative,summary\n1,a,b\n", "could be text"),
        ("id,words\n1,a\n", "no column for text.*id, words"),
        ('[{"id": 1}]', "JSON Lines"),
        ('{"id": 1, "text": "a"}\n{"id": 2,\n', "row 2"),
        ("id,text\n1.23457E+11,a\n", "rounded"),
        (gzip.compress(b"id,text\n" + b"1,a\n" * 99, mtime=0)[:-12], "cut short"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\3\4 and no more", "damaged"),
    ],
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(Refusal, match=message):
        read(data)


def test_a_chosen_column_settles_a_doubt():
    assert read("id,text,text\n1,a,b\n", {"text": "text (2)"}) == [(2, "1", "b")]
    assert read("Year,2021\nNo,Words\n1,a\n", {"id": "no", "text": "WORDS"}) == [(3, "1", "a")]


def test_json_ids_may_change_type_and_text_stays_text():
    data = '{"id": 1.0, "text": "2021-01-01"}\n\n{"text": null, "id": "007"}\n'
    assert read(data) == [(1, "1", "2021-01-01"), (3, "007", "")]


def test_a_key_that_comes_late_is_not_dropped(small_blocks):
    with pytest.raises(BadRows, match="row 10, column Text"):
        read('{"id": 1, "text": "a"}\n' * 9 + '{"id": 2, "Text": "b"}\n')


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table():
    table = {"B3": "Title", "B5": "id", "C5": "text", "B6": 123, "C6": "N/A", "B8": "007"}
    data = workbook(notes={"A1": "Read me"}, crashes=table)
    assert read(data) == read(gzip.compress(data)) == [(6, "123", "N/A"), (8, "007", "")]
    data = workbook(a=table, b={**table, "B6": 9})
    with pytest.raises(Refusal, match=r"more than one sheet.*a, b"):
        read(data)
    assert read(data, sheet="b")[0] == (6, "9", "N/A")


def test_parquet_columns_may_have_any_type():
    out = io.BytesIO()
    text = pa.array(["a\r\nb\0", None], pa.large_string()).dictionary_encode()
    pq.write_table(pa.table({"id": [12345678901.0, 2.0], "text": text}), out)
    assert read(out.getvalue()) == [(1, "12345678901", "a\nb"), (2, "2", "")]


def test_a_nested_parquet_cell_may_hold_what_json_cannot():
    out = io.BytesIO()
    pq.write_table(pa.table({"id": [1], "text": [{"on": datetime.date(2024, 5, 6)}]}), out)
    assert read(out.getvalue()) == [(1, "1", '{"on": "2024-05-06"}')]


def test_limits_are_refused_early(monkeypatch):
    with pytest.raises(Refusal, match=r"line 2.*limit of 1,000,000 characters"):
        read("id,text\n1," + "a" * 5_000_000)
    with pytest.raises(Refusal, match=r"row 2.*limit of 1,000,000 characters"):
        read("id,text\n1," + "a" * 1_000_001 + "\n")
    monkeypatch.setattr(limits, "PACKING_FREE_BYTES", 10**6)
    with pytest.raises(Refusal, match="500 times its size"):
        read(gzip.compress(b"id,text\n" + b"\n" * 5_000_000))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", " " * 5_000_000)
    with pytest.raises(Refusal, match="500 times its size"):
        read(out.getvalue())
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(Refusal, match="more than the limit"):
        read("id,text\n1,a\n")


def test_a_probability_reads_back_as_it_was_given():
    grid = [float(f"0.{n:03}") for n in range(1000)]
    assert parse(values.probabilities, *(f"{n // 10}.{n % 10}%" for n in range(1000))) == grid
    assert parse(values.probabilities, *grid, kind=pa.float32()) == grid
    spelled = ["0,93", " 93 %", "9.3E-1", ".93", "", "NaN", "n/a", "1", "0"]
    assert parse(values.probabilities, *spelled) == [0.93] * 4 + [None] * 3 + [1, 0]
    assert parse(values.probabilities, float("nan"), None, 0.5) == [None, None, 0.5]


@pytest.mark.parametrize("cell", ["1.01", "-0.1", "93", "inf", "about 0.5", "#DIV/0!", "<0.01"])
def test_what_is_no_probability_is_refused(cell):
    with pytest.raises(BadRows, match=f"row 3, column c: “{cell}” is not a"):
        parse(values.probabilities, "0.5", cell)


def test_thousands_are_not_guessed():
    assert parse(values.numbers, "1,234", "2,5", decimal_comma=True) == [1.234, 2.5]
    with pytest.raises(BadRows, match="thousands"):
        parse(values.numbers, "1,234")
    with pytest.raises(BadRows, match="thousands"):
        parse(values.numbers, "1.234", "2,5", decimal_comma=True)


def test_a_message_never_quotes_a_narrative():
    with pytest.raises(BadRows, match="A long text is not a number"):
        parse(values.numbers, "Unit 1 was travelling north when it left the road")


def test_yes_and_no_in_any_spelling():
    assert parse(values.yes_no, "Yes", " y", "TRUE", "1", "N", "0.0", "", None) == [
        *[True] * 4, False, False, None, None,
    ]  # fmt: skip
    assert parse(values.yes_no, "1.00", "1,00", "1E+00", f"{1:.18e}") == [True] * 4
    assert parse(values.yes_no, "0.000", ".00", "0.00E+00", f"{0:.18e}") == [False] * 4
    assert parse(values.yes_no, 1.0, 0.0, float("nan")) == [True, False, None]
    with pytest.raises(BadRows, match="“2” is not yes or no"):
        parse(values.yes_no, "2")


def test_a_date_gives_its_year():
    dates = [
        "2021", "2021.0", "2021-03-04", "2021-03-04T23:10:00Z", "3/4/2021", "04.03.2021 20:15",
        "2021/03/04", "4 March 2021", "Mar 4, 2021", "04MAR2021", "20210304", "04-Mar-2021",
        "Thursday, March 4, 2021", str(datetime.datetime(2021, 3, 4)),
    ]  # fmt: skip
    assert parse(values.years, *dates, "") == [2021] * len(dates) + [None]
    for cell in ["3/4/21", "21", "44259", "9999", "2020-2021", "3/4/21 2015"]:
        with pytest.raises(BadRows, match="four-digit year"):
            parse(values.years, cell)


def test_the_apostrophe_that_guards_a_formula_is_dropped():
    rows = read("id,text\n1,'=A1\n2,''=A1\n3,'Stop'\n")
    assert [row[2] for row in rows] == ["=A1", "'=A1", "'Stop'"]
