import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from audit.exports import work
from audit.exports.kinds import KINDS, routed_run
from audit.snapshots import take_snapshot
from audit.stats.maps import Map
from coding.imports.erasing import erase_narrative
from coding.models.corpus import Run
from coding.models.studies import Event, Question
from coding.studies import change_settings, create_study
from review.models.work import Pair
from review.verdicts import submit
from tests.cast import CODEBOOK, PRESENCE, join, put_columns
from tests.routed import answer, open_pairs, route


@pytest.fixture
def exported(tmp_path):
    def export(kind, *options, study="crashes"):
        path = tmp_path / f"{kind}.csv"
        call_command("export", study, kind, "--output", path, *options, stdout=io.StringIO())
        return pd.read_csv(path, dtype={"id": str})

    return export


@pytest.fixture
def coded(cast):
    cast.draw(hours=0.8)
    for coder in cast.coders:
        cast.code(coder)
    return cast


def test_scores_are_the_runs_own(cast, exported):
    scores = exported("scores")
    assert list(scores) == ["id", *(f"p_{name}" for name in PRESENCE)]
    assert scores["p_phone"].tolist() == cast.p["phone"].tolist()


def test_only_the_narratives_export_holds_text_and_every_export_is_logged(coded, exported):
    with_text = [kind for kind in KINDS if "Unit 1" in exported(kind).to_csv()]
    assert with_text == ["narratives"]
    assert "512-555-0142" in exported("narratives")["text"][0]
    logged = Event.objects.filter(action="exported").values_list("detail", flat=True)
    assert {detail.split()[0] for detail in logged} == set(KINDS)


def test_the_queue_shrinks_as_verdicts_arrive(cast, exported):
    cast.draw(hours=0.8)
    assert exported("queue")["verdicts_needed"].tolist() == [2] * Pair.objects.count()
    (first,) = cast.code(cast.coders[0], limit=1)
    queue = exported("queue")
    assert set(queue[queue["verdicts_needed"] == 1]["id"]) == {first.narrative.key, queue["id"][0]}
    cast.code(cast.coders[1], limit=1)
    assert first.narrative.key not in set(exported("queue")["id"])


@pytest.mark.parametrize("sheet_of", [work.queue, work.verdicts])
def test_the_coders_work_comes_in_pieces_as_it_stood_at_the_start(cast, monkeypatch, sheet_of):
    cast.draw(hours=0.8)
    cast.code(cast.coders[0], limit=8)
    (whole,) = sheet_of(cast.study).tables
    monkeypatch.setattr(work, "PIECE_ROWS", 5)
    sheet = sheet_of(cast.study)
    cast.code(cast.coders[1], limit=8)
    pieces = list(sheet.tables)
    assert max(map(len, pieces)) == 5 < sheet.rows == len(whole)
    assert pa.concat_tables(pieces) == whole


def test_a_correction_is_a_new_row_and_the_only_one_that_counts(cast, exported):
    cast.draw(hours=0.8)
    (done,) = cast.code(cast.coders[0], lambda pair: "no", limit=1)
    asked = list(Question.objects.filter(pair__in=done.pair_ids))
    answers = {question.pk: "no" for question in asked} | {asked[0].pk: "yes"}
    submit(coder=cast.coders[0], token=done.token, answers=answers, revision=1)
    verdicts = exported("verdicts")
    changed = verdicts[verdicts["question"] == asked[0].name]
    assert changed[["verdict", "counts"]].to_numpy().tolist() == [["no", 0], ["yes", 1]]
    assert (len(verdicts), verdicts["counts"].sum()) == (len(asked) + 1, len(asked))
    assert set(verdicts["coder"]) == {"coder1"}
    assert (pd.Timestamp.now("UTC") - pd.to_datetime(verdicts["time"])).max().seconds < 600


def test_the_reference_has_the_labels_and_weights_that_sum_to_the_population(
    coded, exported, tmp_path
):
    reference = exported("reference")
    for row in reference.itertuples():
        at = int(row.id[1:])
        assert (row.p, row.label) == (coded.p[row.question][at], coded.truth[row.question][at])
    assert np.allclose(reference.groupby("question")["weight"].sum(), 300)
    assert (reference["flag"] == (reference["p"] > 0.5)).all()
    dictionary = (tmp_path / "reference.csv.dictionary.txt").read_text()
    assert all(f"\n{column} " in dictionary for column in reference)


def test_the_deidentified_reference_keeps_clusters_but_no_trace_of_ids(coded, exported):
    named, bare = exported("reference"), exported("reference", "--deidentified")
    assert bare.equals(named.drop(columns="id"))
    assert bare["cluster"].tolist() == (named["id"].factorize()[0] + 1).tolist()
    assert not named["id"].is_monotonic_increasing
    with pytest.raises(CommandError, match="Only the reference"):
        exported("verdicts", "--deidentified")


def test_another_run_changes_the_probabilities_and_not_the_weights(coded, exported):
    put_columns(coded.study, {"phone": 1 - coded.p["phone"]}, Run(study=coded.study, name="other"))
    own, other = exported("reference"), exported("reference", "--run", "other")
    phone = own["question"] == "phone"
    assert other["p"][phone].equals(1 - own["p"][phone])
    assert other[~phone][["p", "flag"]].isna().all(axis=None)
    assert other["weight"].equals(own["weight"] * phone)
    assert other["p_drawn"].equals(own["p"])


def test_the_reference_of_a_run_with_gaps_gives_that_runs_audit(coded, exported):
    put_columns(coded.study, {"phone": coded.p["phone"][:150]}, Run(study=coded.study, name="half"))
    rows = exported("reference", "--run", "half").query("weight > 0")
    audited = take_snapshot(study=coded.study, actor=None, run="half").results["overall"]
    assert rows["weight"].sum() == pytest.approx(300)
    brier = np.average((rows["p"] - rows["label"]) ** 2, weights=rows["weight"])
    assert brier == pytest.approx(audited["brier"]["estimate"])


def test_the_r_lines_name_only_columns_that_the_file_has(coded, exported, tmp_path):
    rows = exported("reference")
    lines = re.search(
        r"library\(survey\).*# F1", (tmp_path / "reference.csv.dictionary.txt").read_text(), re.S
    )[0]
    assert set(re.findall(r"~(?!I\()([a-z_]+)", lines)) <= set(rows)


def test_the_data_set_follows_the_routed_run_and_scores_the_latest(cast, exported, client_of):
    route(cast)
    put_columns(cast.study, {"phone": 1 - cast.p["phone"]}, Run(study=cast.study, name="later"))
    assert exported("dataset").equals(exported("dataset", "--run", "model"))
    assert list(exported("scores")) == ["id", "p_phone"]
    page = client_of(cast.analyst).get(reverse("exports", args=["crashes"]))
    assert '<option value="model" selected>' in page.text


def test_a_route_whose_certificates_hold_outranks_a_later_one_whose_do_not(cast):
    route(cast)
    change_settings(study=cast.study, actor=None, threshold=0.6)
    assert routed_run(cast.study) == "model"
    cast.run = Run(study=cast.study, name="later")
    put_columns(cast.study, cast.p, cast.run)
    route(cast)
    assert routed_run(cast.study) == "later"
    change_settings(study=cast.study, actor=None, threshold=0.5)
    assert routed_run(cast.study) == "model"


def test_scores_gain_the_audits_recalibration(cast, exported):
    cast.draw(hours=3)
    answer(cast, open_pairs())
    maps = take_snapshot(study=cast.study, actor=None).maps
    expected = Map.from_json(maps["phone"])(cast.p["phone"])
    assert np.allclose(exported("scores")["recalibrated_phone"], expected)


def test_an_erased_narrative_is_left_out(coded, exported):
    key = exported("reference")["id"][0]
    erase_narrative(study=coded.study, key=key, actor=None)
    for kind in ("narratives", "scores", "verdicts", "queue"):
        assert key not in set(exported(kind)["id"]), kind
    scores = exported("scores")
    assert scores["p_phone"].tolist() == np.delete(coded.p["phone"], int(key[1:])).tolist()
    assert exported("reference")["status"][0] == "erased"


def test_an_empty_study_gives_headers_or_says_what_it_lacks(db, exported, client_of):
    study = create_study(slug="new", codebook=CODEBOOK, actor=None)
    for kind in ("narratives", "queue", "verdicts"):
        assert exported(kind, study="new").columns[0] == "id"
    for kind, lack in [("scores", "no run"), ("dataset", "no run"), ("reference", "no sample")]:
        with pytest.raises(CommandError, match=lack):
            exported(kind, study="new")
    page = client_of(join(study, "analyst", "analyst")).get(reverse("exports", args=["new"]))
    assert "Draw a sample" in page.text


def test_the_page_downloads_for_analysts_alone(coded, client_of):
    url = reverse("exports", args=["crashes"])
    form = {"kind": "reference", "format": "parquet", "sample": 1, "deidentified": "on"}
    for member in (coded.supervisor, coded.coders[0]):
        assert client_of(member).post(url, form).status_code == 404
    client = client_of(coded.analyst)
    assert "svydesign" in client.get(url).text
    response = client.post(url, form)
    assert "crashes-reference.parquet" in response["Content-Disposition"]
    assert "id" not in pd.read_parquet(io.BytesIO(response.getvalue()))
    event = Event.objects.get(action="exported")
    assert event.actor == coded.analyst.user
    assert event.detail == "reference as Parquet, sample 1, run model, de-identified"
    assert b"read_parquet" in client.post(url, form | {"dictionary": ""}).getvalue()
