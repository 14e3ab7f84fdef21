import copy
import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from sklearn.metrics import f1_score

from audit.models import Snapshot
from audit.recalibrated import recalibrated, stored_maps
from audit.references import SampledPairs
from audit.snapshots import changes_since, snapshots_of, start_audit, take_snapshot
from coding.codebooks import save_codebook
from coding.models.corpus import Run
from coding.studies import change_settings
from review.elsewhere import Coded, record_coded
from review.models.work import Pair
from tests.cast import CODEBOOK, PRESENCE, put_columns, run_jobs
from tests.routed import answer, open_pairs

HEADLINE = ("precision", "recall", "f1", "prevalence", "kappa", "brier", "ece")


@pytest.fixture
def coded(cast):
    cast.sample = cast.draw(hours=3)
    answer(cast, open_pairs())
    return cast


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def audit(cast, **options):
    return take_snapshot(study=cast.study, actor=None, **options)


def changes(cast):
    return changes_since(snapshots_of(cast.study).first())


def test_the_json_has_its_promised_shape_and_scikit_learns_f1(coded):
    results = json.loads(command("audit", "crashes", "--json"))
    assert list(results["questions"]) == PRESENCE
    for block in [*results["questions"].values(), results["overall"]]:
        for found in [each[key] for key in HEADLINE for each in (block, block["smoothed"])]:
            assert found["low"] <= found["estimate"] <= found["high"]
    table = SampledPairs.of(coded.sample).table.to_pandas()
    expected = f1_score(table.label, table.p > 0.5, sample_weight=table.weight)
    assert results["overall"]["f1"]["estimate"] == pytest.approx(expected, abs=1e-9)
    assert results["inputs"]["interim"] is False
    assert "R00" not in json.dumps(results)


def test_the_same_inputs_give_the_same_audit_by_command_and_by_job(coded):
    printed = json.loads(command("audit", "crashes", "--json"))
    jobs = [start_audit(study=coded.study, actor=None) for _ in range(2)]
    run_jobs()
    jobs[0].refresh_from_db()
    assert jobs[0] == jobs[1]
    assert Snapshot.objects.get().pk == jobs[0].result["snapshot"]
    assert Snapshot.objects.get().results == printed


def test_before_any_label_the_audit_gives_reasons_and_no_map(cast):
    cast.draw()
    assert "interim" in command("audit", "crashes")
    overall = Snapshot.objects.get().results["overall"]
    assert all(overall[key]["estimate"] is None and overall[key]["reason"] for key in HEADLINE)
    assert np.isnan(recalibrated(stored_maps(cast.run), "alcohol", cast.p["alcohol"])).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--run", "other"], "has no run “other”"),
        (["--run", "empty"], "has no probabilities for the questions"),
        (["--sample", "2"], "has no sample 2"),
        (["--precision", "90"], "at most 1"),
        (["--report", "scores.csv"], "must end in .html"),
    ],
)
def test_bad_options_are_refused_and_keep_nothing(cast, arguments, message):
    cast.draw()
    Run.objects.create(study=cast.study, name="empty")
    with pytest.raises(CommandError, match=message):
        command("audit", "crashes", *arguments)
    assert not Snapshot.objects.exists()


def test_a_snapshot_knows_what_has_changed_since(cast):
    cast.draw()
    audit(cast)
    outside = next(at for at in range(300) if not Pair.objects.filter(narrative__position=at))
    question = Pair.objects.first().question
    verdicts = [Coded(outside, question, coder, "yes") for coder in cast.coders]
    record_coded(study=cast.study, verdicts=verdicts)
    assert changes(cast) == []
    answer(cast, open_pairs())
    assert changes(cast) == ["Labels have changed."]
    audit(cast)
    cast.draw()
    cast.draw(seed=2)
    Run.objects.create(study=cast.study, name="new")
    assert changes(cast) == [
        "The sample has been topped up.",
        "Sample 2 has been drawn.",
        "Run “new” has been added.",
    ]


def test_the_stored_map_outlives_a_new_sample_but_not_a_rewording(coded):
    method = audit(coded).results["overall"]["recalibration"]["method"]
    coded.draw(seed=2)
    Pair.objects.update(status="open", label="")
    assert audit(coded).maps == {}
    assert {found.method for found in stored_maps(coded.run).values()} == {method}
    document = copy.deepcopy(CODEBOOK)
    document["questions"]["phone"]["instructions"] = "A phone was in use."
    save_codebook(study=coded.study, document=document, actor=None)
    assert list(stored_maps(coded.run)) == PRESENCE[:3]
    assert "audited in the earlier wording: phone." in command("audit", "crashes", "--sample", 1)
    put_columns(coded.study, coded.p, Run(study=coded.study, name="later"))
    assert audit(coded).results["inputs"]["other_wording"] == {"later": ["phone"]}
    coded.draw(seed=3)
    assert "Run model dates from another wording" in command("audit", "crashes")


def test_new_probabilities_lose_the_map_and_the_audit_says_what_it_is_of(coded):
    assert "since the draw" not in command("audit", "crashes")
    put_columns(coded.study, {"phone": coded.p["phone"] ** 3}, coded.run)
    change_settings(study=coded.study, actor=None, threshold=0.7)
    assert set(stored_maps(coded.run)) == set(PRESENCE) - {"phone"}
    printed = command("audit", "crashes")
    assert "audited with the earlier probabilities: phone." in printed
    assert "above 0.5, as at the draw. The study's threshold is now 0.7." in printed


def test_an_audit_counts_the_labels_that_its_run_has_not_scored(coded):
    half = {name: p[:150] for name, p in coded.p.items()}
    put_columns(coded.study, half, Run(study=coded.study, name="half"))
    lacking = coded.sample.draw_set.filter(pair__narrative__position__gte=150).count()
    assert f"has not scored: {lacking}." in command("audit", "crashes", "--run", "half")


def test_another_run_is_judged_on_the_same_labels_for_the_questions_it_has(coded):
    perfect = {name: 1.0 * coded.truth[name] for name in PRESENCE[:2]}
    put_columns(coded.study, perfect, Run(study=coded.study, name="perfect"))
    first, second = audit(coded).results, audit(coded, run="perfect").results
    gain = first["overall"]["runs"]["perfect"]
    assert gain["second"]["f1"]["estimate"] == second["overall"]["f1"]["estimate"] == 1
    assert gain["second"]["f1"]["reason"] is gain["first"]["f1"]["reason"] is None
    assert gain["difference"]["f1"]["low"] > 0
    back = second["overall"]["runs"]["model"]["difference"]["f1"]["estimate"]
    assert back == pytest.approx(-gain["difference"]["f1"]["estimate"])
    assert "runs" not in first["questions"]["phone"]
    assert second["questions"]["phone"]["f1"]["reason"] == "The run has not scored this question."
    assert second["overall"]["budget"]["flags"] == sum(map(sum, perfect.values())) / 3


def test_a_run_of_the_sample_alone_is_not_taken_for_the_population(coded):
    sampled = np.isin(np.arange(300), SampledPairs.of(coded.sample).position)
    columns = {name: np.ma.masked_array(coded.p[name], ~sampled) for name in PRESENCE}
    put_columns(
        coded.study, columns | {"random": sampled & False}, Run(study=coded.study, name="s")
    )
    whole, part = (audit(coded, run=run).results["overall"] for run in ("model", "s"))
    assert part["f1"]["estimate"] == pytest.approx(whole["f1"]["estimate"])
    assert part["budget"]["flags"] == pytest.approx(whole["budget"]["flags"])
    assert part["budget"]["narratives"] is part["smoothed"]["f1"]["estimate"] is None


def test_a_screens_hits_do_not_stand_for_their_strata(coded):
    random = np.arange(300) % 2 == 0
    scored = np.ma.masked_array(coded.p["phone"], ~random & ~coded.truth["phone"])
    put_columns(
        coded.study, {"phone": scored, "random": random}, Run(study=coded.study, name="two")
    )
    pairs = SampledPairs.of(coded.sample)
    expected = (random[pairs.position] & (pairs.question == 3)).sum()
    assert audit(coded).results["questions"]["phone"]["runs"]["two"]["labels"] == expected


def test_coded_fields_imported_after_the_draw_count_and_scale_to_the_corpus(coded):
    field = coded.truth["phone"] & (np.arange(300) % 2 == 0)
    put_columns(coded.study, {"coded_phone": field})
    change_settings(study=coded.study, actor=None, corpus_size=3000, corpus_years=5)
    block = audit(coded).results["questions"]["phone"]
    flag, added = coded.p["phone"] > 0.5, block["coded"]["added"]
    assert block["coded"]["run_against_field"]["narrative_only"] == (flag & ~field).sum()
    assert added["coded"] == 10 * field.sum()
    assert (
        added["added"]["low"] < 10 * (coded.truth["phone"] & ~field).sum() < added["added"]["high"]
    )
    assert list(added["by_year"]) == ["2020", "2021", "2022"]
    assert block["budget"]["flags"] == 10 * flag.sum() / 5


def test_a_run_of_a_random_share_speaks_for_the_whole_study(cast):
    random = np.arange(300) % 3 == 0
    cast.run = Run(study=cast.study, name="share")
    scored = np.ma.masked_array(cast.p["phone"], ~random)
    put_columns(cast.study, {"phone": scored, "random": random}, cast.run)
    cast.draw(hours=0.5)
    results = audit(cast).results
    assert (results["inputs"]["population"], results["inputs"]["corpus_size"]) == (100, 300)
    assert results["overall"]["budget"]["flags"] == 3 * (scored > 0.5).sum() / 3


def test_the_exported_reference_audits_the_same_as_a_bare_table(coded, tmp_path):
    command("export", "crashes", "reference", "--output", tmp_path / "reference.csv")
    bare = json.loads(command("audit_table", tmp_path / "reference.csv", "--json"))
    whole = audit(coded).results
    for name in PRESENCE:
        for key in HEADLINE:
            found, expected = (r["questions"][name][key]["estimate"] for r in (bare, whole))
            assert found == pytest.approx(expected, abs=1e-9)


def test_any_run_loses_its_map_where_it_is_rescored(coded):
    put_columns(coded.study, coded.p, other := Run(study=coded.study, name="other"))
    audit(coded, run="other")
    assert list(stored_maps(other)) == PRESENCE
    put_columns(coded.study, {"phone": coded.p["phone"] ** 3}, other)
    assert list(stored_maps(other)) == PRESENCE[:3]


def test_a_question_scored_after_the_audit_has_no_map(coded):
    put_columns(
        coded.study, {n: coded.p[n] for n in PRESENCE[:3]}, Run(study=coded.study, name="o")
    )
    other = audit(coded, run="o").run
    put_columns(coded.study, {"phone": coded.p["phone"]}, other)
    assert list(stored_maps(other)) == PRESENCE[:3]


def test_a_yearly_figure_counts_more_years_than_the_tables_show(cast):
    put_columns(cast.study, {"year": 1980 + np.arange(300) % 40})
    cast.draw()
    results = audit(cast).results
    assert results["inputs"]["years"] == 40
    flags = results["questions"]["phone"]["budget"]["flags"]
    assert flags == pytest.approx((cast.p["phone"] > 0.5).sum() / 40)


def test_counts_say_which_part_of_the_population_has_a_probability(cast, tmp_path):
    cast.run = Run(study=cast.study, name="gaps")
    gaps = np.ma.masked_array(cast.p["phone"], np.arange(300) >= 120)
    put_columns(cast.study, {"animal": cast.p["animal"], "phone": gaps}, cast.run)
    cast.draw()
    command("audit", "crashes", "--report", tmp_path / "r.html")
    assert "has a probability: 40% for phone)" in (tmp_path / "r.html").read_text("utf-8")
