import csv
import io
import itertools
import json
import threading

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError

from coding import blocks
from coding.errors import Refusal
from coding.imports import spool
from coding.imports.importing import Rule
from coding.imports.kinds import import_file
from coding.imports.random_rows import describe_corpus
from coding.jobs import Cancelled
from coding.models.corpus import Block, Run
from coding.models.studies import Event
from coding.reading import BadRows, decoding
from coding.runs import Population
from coding.studies import create_study
from tests.cast import CODEBOOK
from tests.coding.files import FORMS, bring, held, text

NARRATIVES = [
    ["id", "text", "year", "severity", "coded_alcohol"],
    ["000123", 'V1’s driver said "stop",\nthen; left.', 2021, "fatal", True],
    ["123", "N/A", 2022, "injury", False],
    ["é7", "", 2020, "", None],
]
SCORES = [
    ["id", "p_alcohol", "animal"],
    ["é7", 0.7, 0.0],
    ["123", 0.93, None],
    ["000123", 0.07, 1.0],
]
LONG = [
    ["id", "question", "p"],
    *([r[0], q, p] for r in SCORES[1:] for q, p in zip(["alcohol", "animal"], r[1:], strict=True)),
]
DETAIL = {"type": "score", "instructions": "How detailed?", "criteria": ["low", "mid", "high"]}


@pytest.fixture
def bare(db):
    codebook = {**CODEBOOK, "questions": {**CODEBOOK["questions"], "detail": DETAIL}}
    return create_study(slug="s", codebook=codebook, actor=None)


@pytest.fixture
def study(bare):
    bring(bare, "narratives", text(NARRATIVES))
    return bare


def scores(study, data, **options):
    message = bring(study, "scores", data, run="r", **options).message
    return held(study, Run.objects.get(study=study, name="r")), message


@pytest.mark.parametrize("form", FORMS)
def test_narratives_in_any_form(bare, form):
    message = bring(bare, "narratives", FORMS[form](NARRATIVES)).message
    assert held(bare) == {
        "id": ["000123", "123", "é7"],
        "text": [NARRATIVES[1][1], "N/A", ""],
        "empty": [False, False, True],
        "year": [2021, 2022, 2020],
        "severity": ["fatal", "injury", None],
        "coded_alcohol": [True, False, None],
    }
    assert "Imported 3 narratives." in message
    assert "never sampled: 1." in message
    before = Block.objects.count(), Event.objects.count()
    assert not bring(bare, "narratives", FORMS[form](NARRATIVES)).changed
    assert (Block.objects.count(), Event.objects.count()) == before


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [SCORES, LONG], ids=["wide", "long"])
def test_scores_in_any_form(study, form, rows):
    found, message = scores(study, FORMS[form](rows))
    assert found == {"alcohol": [0.07, 0.93, 0.7], "animal": [1.0, None, 0.0]}
    assert "stay missing: 1." in message
    assert not bring(study, "scores", FORMS[form](rows), run="r").changed


def test_an_empty_narrative_is_outside_the_population(study):
    scores(study, text(SCORES))
    assert Population(study, Run.objects.get()).eligible.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("narratives", "id,text\n1,a\n2,b\n1,c\n", "row 4, column text: Row 2 has the same id"),
        ("narratives", "id,text\n9,new\n123,other\n", "row 3, column text: It differs"),
        ("narratives", "id,text,year\n9,a,soon\n", "row 2, column year: “soon” is not a year"),
        ("narratives", "id,text,coded_phone\n9,a,2\n", "row 2, column coded_phone: “2” is not yes"),
        ("narratives", "id,text\n", "no rows"),
        ("narratives", "Crash_ID,Case ID,text\n1,2,a\n", "could be id: Crash_ID, Case ID"),
        ("scores", "id,alcohol\n123,0.5\n0123,0.5\n", "row 3, column id: “0123” is not the id"),
        ("scores", "id,alcohol\n123,1.2\n", "row 2, column alcohol: “1.2” is not a probability"),
        ("scores", "id,alcohol\n123,0.5\n123,0.6\n", "row 3, column alcohol: Row 2 has the same"),
        ("scores", "id,question,p\n123,phone,0.5\n123,phone,\n", "row 3, column p: Row 2"),
        ("scores", "id,question,p\n123,beer,0.5\n", "row 2, column question: “beer” is not"),
        ("scores", "id,alcohol,p_alcohol\n123,1,0.5\n", "could be p_alcohol: alcohol, p_alcohol"),
        ("scores", "id,p_beer\n123,0.5\n", "no probabilities for this codebook"),
        ("scores", "id,p_phone\n123,\n", "holds no probability"),
        ("scores", "id,p_animal_type:deer\n123,1\n", "row 2: animal_type needs a probability"),
        ("scores", "id,phone,model\n123,0,a\né7,0,b\n", "row 3, column model: “b” is not the run"),
        ("scores", "id,phone,stratum\n123,0,1\né7,0,2\n", "marks no row as random"),
        ("scores", '{"id": 123, "answers": {"phone": {"noul": 1.7}}}', "row 1.*outside 0 to 1"),
        ("coded", "id,factor\n123,4\n", "Give a rule"),
        ("random", "id,stratum\n123,random 2\n", "“random 2” may or may not mean random"),
        ("random", "id\n77\n", "row 2, column id: “77” is not the id"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(study, kind, data, message):
    before = held(study), Block.objects.count()
    with pytest.raises(Refusal, match=rf"^f\.csv.*{message}"):
        bring(study, kind, data, run="r")
    assert (held(study), Block.objects.count()) == before
    assert not Run.objects.exists()


def test_letter_case_does_not_split_a_severity(study):
    bring(study, "narratives", "id,text,severity\n1,a,FATAL\n2,b,Minor\n3,c,minor\n")
    assert held(study)["severity"][3:] == ["fatal", "Minor", "Minor"]


def test_a_cancelled_import_leaves_nothing(bare):
    def progress(share, step):
        if Block.objects.count() > 1:
            raise Cancelled

    file = io.BytesIO(text(NARRATIVES).encode())
    with pytest.raises(Cancelled):
        import_file(study=bare, kind="narratives", file=file, actor=None, progress=progress)
    assert (held(bare), Block.objects.count()) == ({}, 0)


@pytest.mark.django_db(transaction=True)  # or no second thread reads and writes
@pytest.mark.parametrize("failing", [1, 2, 5])
def test_a_write_that_fails_in_another_thread_leaves_nothing(bare, monkeypatch, failing):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(spool, "BYTES_IN_ORDER", 70_000)
    calls, insert, threads = itertools.count(1), blocks.insert_blobs, threading.active_count()

    def insert_or_fail(*given, **same):
        assert threading.current_thread() is not threading.main_thread()
        if next(calls) == failing:
            raise OperationalError("gone")
        return insert(*given, **same)

    monkeypatch.setattr(blocks, "insert_blobs", insert_or_fail)
    with pytest.raises(OperationalError, match="gone"):
        bring(bare, "narratives", text([["id", "text"], *([n, f"t{n}"] for n in range(9000))]))
    assert (held(bare), Block.objects.count(), threading.active_count()) == ({}, 0, threads)


@pytest.mark.django_db(transaction=True)
def test_a_fault_that_is_met_while_reading_ahead_is_reported(bare, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 1000)
    rows = text([["id", "text"], *([n, "é"] for n in range(2000))]).encode()
    with pytest.raises(Refusal, match="mixes them after line"):
        bring(bare, "narratives", rows + "x,é\n".encode("cp1252"))
    assert held(bare) == {}


@pytest.mark.django_db(transaction=True)
def test_rows_in_any_order_reach_their_narratives(bare, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(spool, "BYTES_IN_ORDER", 10_000)
    monkeypatch.setattr(spool, "BYTES_SCATTERED", 20_000)
    order = np.random.default_rng(0).permutation(9000).tolist()
    bring(bare, "narratives", text([["id", "text"], *([n, f"t{n}"] for n in range(5000))]))
    bring(bare, "narratives", text([["id", "text"], *([n, f"t{n}"] for n in order + order[:99])]))
    found, _ = scores(bare, text([["id", "phone"], *([n, n / 10_000] for n in order[::-1])]))
    ids = [*range(5000), *(n for n in order if n >= 5000)]
    assert held(bare)["text"] == [f"t{n}" for n in ids]
    assert found == {"phone": [n / 10_000 for n in ids]}


def test_a_later_file_fills_gaps_and_only_an_update_replaces(study):
    scores(study, text(SCORES))
    assert scores(study, "id,animal\n123,0.2\né7,\n")[0]["animal"] == [1.0, 0.2, 0.0]
    with pytest.raises(BadRows, match="import as an update"):
        scores(study, "id,animal\n123,0.3\n")
    assert scores(study, "id,animal\n123,0.3\né7,\n", update=True)[0]["animal"] == [1.0, 0.3, None]


def test_unknown_ids_are_left_out_only_on_request(study):
    found, message = scores(study, "id,phone,p_beer\n123,0.5,0\n9,0.1,0\n", skip_unknown=True)
    assert found == {"phone": [None, 0.5, None]}
    assert "not in the study: 1." in message
    assert "Columns not imported: p_beer." in message


def test_the_authors_flat_file(study):
    found, message = scores(
        study,
        "Crash_ID,Year,stratum,model,p_animal,raw_animal_type,conf_animal_type,animal_type,"
        "score_detail\n123,2022,random,jev-1,0.2,dog,0.8,none,1.25\n"
        "000123,2021,animal_hit,jev-1,0.9,deer,0.9,deer,0\n",
    )
    assert found["random"] == [False, True, None]
    assert [found[f"animal_type:{o}"][1] for o in ("deer", "dog", "none")] == [0, 1, 0]
    assert [found[f"detail:{level}"][1] for level in range(3)] == [0, 0.75, 0.25]
    assert "stored as certain" in message
    assert Run.objects.get().model_id == "jev-1"
    assert Population(study, Run.objects.get()).eligible.tolist() == [False, True, False]


def test_raw_responses_and_their_export_give_the_same_run(study, tmp_path):
    kinds = {"deer": 0.7, "dog": 0.2, "none": 0.1}
    answers = {
        "animal": {"type": "noul", "noul": 0.95},
        "animal_type": {"type": "choice", "choice": "deer", "probabilities": kinds},
        "detail": {"type": "score", "score": 1.5, "probabilities": {"0": 0, "1": 0.5, "2": 0.5}},
    }
    lines = [
        {"Crash_ID": 123, "error": "timeout"},
        {"Crash_ID": 123, "model": "m", "answers": answers},
    ]
    found, message = scores(study, "\n".join(map(json.dumps, lines)))
    assert {name: column[1] for name, column in found.items()} == {
        "animal": 0.95,
        **{f"animal_type:{option}": p for option, p in kinds.items()},
        **{"detail:0": 0, "detail:1": 0.5, "detail:2": 0.5},
    }
    assert "hold no answers: 1." in message
    long = [["id", "question", "option", "p"], *([123, "animal_type", *k] for k in kinds.items())]
    assert not bring(study, "scores", text([*long, [123, "animal", "", 0.95]]), run="r").changed
    call_command("export", "s", "scores", output=tmp_path / "s.csv", stdout=io.StringIO())
    bring(study, "scores", (tmp_path / "s.csv").read_bytes(), run="again")
    assert held(study, Run.objects.get(name="again")) == found


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet", "jsonl"])
def test_exported_narratives_import_as_no_change(study, tmp_path, extension):
    bring(study, "narratives", "id,text\n-5,=1+1\n")
    path = tmp_path / f"n.{extension}"
    call_command("export", "s", "narratives", output=path, stdout=io.StringIO())
    assert not bring(study, "narratives", path.read_bytes()).changed


def test_coded_fields_come_from_rules_over_several_rows(study):
    units = "Crash_ID,F1,F2\n123,01,\n123,2,4.50E+01\n000123,7,\n000123,,\n"
    rules = [
        Rule("phone", "f1", ["45"]),
        Rule("phone", "F2", ["45", "99"]),
        Rule("animal", "F1", ["1"]),
    ]
    message = bring(study, "coded", units, rules=rules).message
    assert held(study)["coded_phone"] == held(study)["coded_animal"] == [False, True, None]
    assert "No row has “99” for phone." in message
    assert not bring(study, "coded", units, rules=rules).changed

    persons = "id,coded_phone\n000123,N\n000123,Y\n123,N\né7,\n"
    with pytest.raises(BadRows, match="row 2, column coded_phone: It differs"):
        bring(study, "coded", persons)
    bring(study, "coded", persons, combine=True)
    assert held(study)["coded_phone"] == [True, True, None]


def test_the_random_sample_is_marked_by_a_list_or_a_column(study):
    bring(study, "random", "Crash ID\n123\né7\n")
    assert held(study)["random"] == [False, True, True]
    with pytest.raises(Refusal, match="as an update"):
        bring(study, "random", "id\n123\n")
    with pytest.raises(Refusal, match="smaller than its random sample of 2"):
        describe_corpus(study=study, size=1, years=2, actor=None)
    bring(study, "random", "id,stratum\n000123,Random\n123,enriched\n", update=True)
    assert held(study)["random"] == [True, False, False]
    call_command("describe_corpus", "s", size=5000, years=2.5, stdout=io.StringIO())
    study.refresh_from_db()
    assert (study.corpus_size, study.corpus_years) == (5000, 2.5)


def test_the_command_takes_columns_and_lists_problems(bare, tmp_path):
    path, listed = tmp_path / "n.txt", tmp_path / "problems.csv"
    path.write_text("Nr\tWords\tWhen\n" + "".join(f"{n}\ta\tx\n" for n in range(8)))
    command = ["import_narratives", "s", path, "--id-column", "nr", "--text-column", "Words"]
    with pytest.raises(CommandError, match="8 problems in all"):
        call_command(*command, "--column", "year=When", "--problems", listed)
    assert len(list(csv.DictReader(listed.read_text("utf-8-sig").splitlines()))) == 8
    call_command(*command, stdout=io.StringIO())
    assert held(bare)["text"] == ["a"] * 8
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("import_scores", "s", tmp_path / "absent.csv", "--run", "r")


def test_a_published_crash_table_imports_unchanged(bare, shared):
    call_command("import_narratives", "s", shared / "ciss/CRASH_2021.csv", stdout=io.StringIO())
    found = held(bare)
    assert len(found["id"]) == 3331
    assert "V1’s" in found["text"][found["id"].index("22563")]
    assert set(found["year"]) == {2021}


def test_a_severity_that_is_nearly_another_is_refused(cast):
    bring(cast.study, "narratives", "id,text,severity\nA,a,Very grave\nB,b,VERY GRAVE\nC,c,?\n")
    with pytest.raises(Refusal, match=r"row 2.*“very-grave\.” is nearly the same as “Very grave”"):
        bring(cast.study, "narratives", "id,text,severity\nD,d,very-grave.\n")
