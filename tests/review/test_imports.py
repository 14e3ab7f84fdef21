import io
from copy import deepcopy

import numpy as np
import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import call_command

from audit.references import SampledPairs
from coding.blocks import decode
from coding.codebooks import save_codebook
from coding.errors import Refusal
from coding.imports.amending import stale_positions
from coding.imports.erasing import erase_narrative
from coding.imports.uploads import save_upload
from coding.models.corpus import Block, Narrative
from coding.models.studies import Event
from coding.narratives import change_narratives, narrative_ids
from coding.store import Store
from review import imports
from review.assignments import next_assignment
from review.models.work import Assignment, Pair, Ruling, Seat, Verdict
from tests.cast import CODEBOOK, put_columns
from tests.coding.files import FORMS, bring, held, text

VERDICTS = [
    ["id", "question", "coder", "verdict"],
    ["000123", "alcohol", "coder1", True],
    ["000123", "alcohol", "coder2", True],
    ["123", "phone", "coder1", False],
    ["é7", "phone", "Coder2", False],
]
HEADER = "id,question,coder,verdict\n"


def seats():
    columns = "pair__narrative__key", "pair__question__name", "coder__user__username", "value"
    return set(Seat.objects.values_list(*columns))


@pytest.mark.parametrize("form", FORMS)
def test_verdicts_in_any_form(cast, form):
    bring(cast.study, "narratives", "id,text\n000123,a\n123,b\né7,c\n")
    assert "Imported 4 verdicts." in bring(cast.study, "verdicts", FORMS[form](VERDICTS)).message
    assert seats() == {(r[0], r[1], r[2].lower(), "yes" if r[3] else "no") for r in VERDICTS[1:]}
    assert Pair.objects.get(status="agreed").label == "yes"
    assert not bring(cast.study, "verdicts", FORMS[form](VERDICTS)).changed
    assert Verdict.objects.count() == 4


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("X,phone,coder1,y", "column id: “X” is not the id"),
        ("R00001,beer,coder1,y", "column question: “beer” is not a question"),
        ("R00001,phone,analyst,y", "column coder: “analyst” is not a coder"),
        ("R00001,phone,coder1,banana", "column verdict: “banana” is not an answer"),
        ("R00000,phone,coder1,no", "coder1 has two different verdicts"),
    ],
)
def test_one_bad_verdict_refuses_the_file(cast, row, message):
    with pytest.raises(Refusal, match=rf"f\.csv, row 3.*{message}"):
        bring(cast.study, "verdicts", f"{HEADER}R00000,phone,coder1,yes\n{row}\n")
    assert not Verdict.objects.exists()


def test_too_many_verdicts_are_refused(cast, monkeypatch):
    monkeypatch.setattr(imports, "MOST_ROWS", 3)
    with pytest.raises(Refusal, match="limit of 3 verdicts"):
        bring(cast.study, "verdicts", text(VERDICTS))


def test_an_export_with_corrections_imports_as_no_change(cast, tmp_path):
    rows = "R00001,animal,coder1,y\nR00001,Animal type,coder1,None\nR00002,phone,coder1,?\n"
    bring(cast.study, "verdicts", f"{HEADER}{rows}R00003,phone,coder1,\n")
    bring(cast.study, "verdicts", f"{HEADER}R00002,phone,coder1,no\n")
    assert {seat[3] for seat in seats()} == {"yes", "none", "no"}
    path, out = tmp_path / "v.xlsx", io.StringIO()
    call_command("export", "crashes", "verdicts", output=path, stdout=io.StringIO())
    call_command("import_verdicts", "crashes", path, stdout=out)
    assert "Nothing changed" in out.getvalue()


def test_an_update_keeps_the_old_text_and_makes_the_rest_stale(cast):
    study, old_text = cast.study, held(cast.study)["text"][5]
    old_scores = text([["id", "phone"], ["R00005", cast.p["phone"][5]]])
    old_verdicts = f"{HEADER}R00005,phone,coder1,y\nR00005,phone,coder2,y\n"
    bring(study, "verdicts", f"{old_verdicts}R00006,phone,coder1,y\n")
    rows = [
        ["id", "text", "year"],
        ["R00005", "New.", 2020],
        ["R00006", held(study)["text"][6], 1999],
    ]
    message = bring(study, "narratives", text(rows), update=True).message

    assert "Replaced the text of 1" in message
    assert (held(study)["text"][5], held(study)["year"][6]) == ("New.", 1999)
    pair = Pair.objects.get(narrative__position=5)
    assert (pair.status, pair.label, pair.narrative.original) == ("stale", "", old_text)
    assert Pair.objects.get(narrative__position=6).status == "open"
    assert np.flatnonzero(Store(study).read("amended").is_valid()).tolist() == [5]
    assert np.flatnonzero(np.isnan(Store(study, cast.run).numbers("phone"))).tolist() == [5]

    assert not bring(study, "scores", old_scores, run="model").changed
    assert not bring(study, "verdicts", old_verdicts).changed
    assert (Verdict.objects.count(), stale_positions(cast.run).tolist()) == (3, [5])
    bring(study, "scores", old_scores, run="model", update=True)
    bring(study, "verdicts", old_verdicts, update=True)
    assert not len(stale_positions(cast.run))
    assert Pair.objects.get(status="agreed").narrative.original == "New."


def test_an_amendment_does_not_lift_a_withholding(cast):
    study = cast.study
    put_columns(study, {"pii_residual": [0.9]}, cast.run)
    ids = narrative_ids(study, [1, 2, 3])
    change_narratives(study, [ids[1]], status="withheld")
    change_narratives(study, [ids[2]], hidden=["Smith"])
    bring(study, "narratives", "id,text\nR00000,a\nR00001,b\nR00002,c\nR00003,d", update=True)
    narrative_ids(study, [0, 1, 2, 3])
    found = Narrative.objects.filter(stale=False).order_by("position")
    assert [narrative.status for narrative in found] == ["withheld"] * 3 + ["readable"]


def test_a_verdict_on_other_wording_is_left_out(cast):
    rows = "id,question,question_version,coder,verdict\n"
    rows += "R00001,phone,1,coder1,y\nR00002,phone,2,coder1,y"
    assert "no such version of their question: 1." in bring(cast.study, "verdicts", rows).message
    assert seats() == {("R00001", "phone", "coder1", "yes")}


def test_a_verdict_goes_to_the_wording_that_it_names(cast):
    document = deepcopy(CODEBOOK)
    document["questions"]["phone"]["instructions"] = "A phone was in use."
    save_codebook(study=cast.study, document=document, actor=None)
    rows = "id,question,question_version,coder,verdict\n"
    bring(cast.study, "verdicts", rows + "R00001,phone,1,coder1,y\nR00001,phone,,coder1,n")
    assert set(Verdict.objects.values_list("pair__question__version", "value")) == {
        (1, "yes"),
        (2, "no"),
    }


def everything_stored():
    blocks = [decode(bytes(block.data)).to_pylist() for block in Block.objects.all()]
    rows = [list(model.objects.values_list()) for model in apps.get_models() if model != Block]
    return str(blocks) + str(
        [
            [bytes(c) if isinstance(c, memoryview) else c for c in row]
            for table in rows
            for row in table
        ]
    )


def test_erasure_leaves_no_copy_and_no_import_brings_it_back(cast, client_of):
    study, sample = cast.study, cast.draw(hours=1)
    narrative = cast.code(cast.coders[0], limit=1)[0].narrative
    key, at = narrative.key, narrative.position
    Narrative.objects.filter(pk=narrative.pk).update(original="zebra 1", hidden=["zebra 2"])
    Assignment.objects.update(note="zebra 3")
    pair = Pair.objects.filter(narrative=narrative).first()
    Ruling.objects.create(pair=pair, supervisor=cast.supervisor.user, value="no", reason="zebra 4")
    other = cast.code(cast.coders[0], limit=1)[0]
    for version in ("zebra 5", "zebra 6"):
        bring(study, "narratives", f"id,text\n{key},{version}\n", update=True)
    file = ContentFile(f"id,text\n{key},zebra 7\n".encode(), "n.csv")
    save_upload(study=study, kind="narratives", file=file, actor=None)
    assert all(f"zebra {n}" in everything_stored() for n in range(1, 8))

    with pytest.raises(Refusal, match="Only an administrator"):
        erase_narrative(study=study, key=key, actor=cast.analyst.user)
    call_command("erase_narrative", "crashes", key, reason="Court order", stdout=io.StringIO())
    assert "zebra" not in everything_stored()
    assert Event.objects.filter(action="erased a narrative", detail__contains=key).exists()
    assert {verdict.assignment for verdict in Verdict.objects.all()} == {other}
    assert (held(study)["year"][at], held(study)["empty"][at]) == (None, True)
    assert len(SampledPairs.of(sample).status) == sample.draw_set.count()
    for page in ("code/", "code/mine/", "code/mine/1/"):
        assert client_of(cast.coders[0]).get(f"/studies/crashes/{page}").status_code in (200, 404)

    message = bring(study, "narratives", f"id,text\n{key},zebra\n", update=True).message
    assert "was erased: 1." in message
    assert not bring(study, "scores", f"id,phone\n{key},1\n", run="model", update=True).changed
    assert not bring(study, "verdicts", f"{HEADER}{key},phone,coder1,y\n").changed
    assert "zebra" not in everything_stored()


def test_erasure_takes_a_narrative_from_a_coder_who_has_it_open(cast):
    sample = cast.draw(hours=1)
    narrative = next_assignment(coder=cast.coders[0]).narrative
    erase_narrative(study=cast.study, key=narrative.key, actor=None)
    assert next_assignment(coder=cast.coders[0]).narrative != narrative
    assert {pair.status for pair in narrative.pair_set.all()} == {"withheld"}
    sample.batch.refresh_from_db()
    assert sample.batch.open_count == Pair.objects.filter(status="open").count()
