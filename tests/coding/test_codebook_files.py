import io
import json

import pytest

from coding.errors import Refusal
from coding.reading.codebooks import read_codebook

SHEET = """Name;Type;Question;Yes;No;Options;Gate
animal;Presence;Was an animal there?;It says so.;It doesn’t.;;
kind;;Which animal?;;;"deer: A deer or an elk
none";animal
detail;score;How detailed?;;;Bare | Full: it has all;
"""
DOCUMENT = {
    "name": "book",
    "questions": {
        "animal": {
            "type": "noul",
            "instructions": "Was an animal there?",
            "criteria": {"true": "It says so.", "false": "It doesn’t."},
        },
        "kind": {
            "type": "choice",
            "instructions": "Which animal?",
            "criteria": {"deer": "A deer or an elk", "none": "none"},
        },
        "detail": {
            "type": "score",
            "instructions": "How detailed?",
            "criteria": ["Bare", "Full: it has all"],
        },
    },
    "gates": {"kind": "animal"},
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheet_and_json_give_the_same_codebook(encoding):
    text = json.dumps(DOCUMENT, ensure_ascii=False)
    assert read_codebook(io.BytesIO(SHEET.encode(encoding)), "book.csv") == DOCUMENT
    assert read_codebook(io.BytesIO(text.encode(encoding)), "book.json") == DOCUMENT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"questions":\n{,}}', "line 2: It is not valid JSON"),
        ('{"questions": {"a": 1, "a": 2}}', "defines “a” twice"),
        ("question,instructions\na,A?\na,B?\n", "row 3: An earlier row"),
        ("question,instructions,type\na,A?,essay\n", "row 2: The type is not"),
        ("question,instructions,type\na,A?,choice\n", "row 2: It needs two or more"),
    ],
)
def test_a_bad_codebook_file_names_the_place(text, message):
    with pytest.raises(Refusal, match=message):
        read_codebook(io.BytesIO(text.encode()), "book")
