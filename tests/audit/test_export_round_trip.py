import numpy as np
import pytest

from audit.exports.formats import save
from audit.exports.kinds import export
from coding.imports.importing import Options
from coding.imports.kinds import import_file
from coding.models.corpus import Run
from coding.runs import find_run
from coding.store import Store
from coding.studies import create_study
from review.models.work import Pair
from review.verdicts import submit
from tests.cast import CODEBOOK, put_columns

TEXTS = ["=1+1", "'=1", "'", "-5 mph", "@home", "N/A", 'a "b",\nc;\td', "V1’s", "_x000D_", "12"]
IDS = ["000123", "123", "1e5", "-7", "=A1", "1.5", "TRUE", "'x", "2021-01-01", "NA"]


def columns(study, run=None):
    store = Store(study, run)
    return {name: store.read(name).to_pylist() for name in store.names}


@pytest.mark.parametrize("extension", ["csv", "tsv", "parquet", "jsonl", "xlsx"])
def test_narratives_and_scores_import_again_unchanged(db, tmp_path, extension):
    first, second = (create_study(slug=slug, codebook=CODEBOOK, actor=None) for slug in "ab")
    narratives = {
        "id": IDS,
        "text": TEXTS,
        "year": [None, *range(2011, 2020)],
        "severity": ["+K", None] * 5,
        "random": [True, False] * 5,
        "coded_alcohol": [True, False, None, True, False] * 2,
    }
    put_columns(first, narratives)
    p = np.random.default_rng(0).random(10)
    scores = {"alcohol": [0.7, 0.95, 0, 1, 1e-300, None, *p[:4]], "animal": p}
    scores |= {"animal_type:deer": p, "animal_type:dog": 1 - p, "animal_type:none": 0 * p}
    put_columns(first, scores, Run(study=first, name="model"))

    for kind, options in [("narratives", Options()), ("scores", Options(run="model"))]:
        path = tmp_path / f"{kind}.{extension}"
        save(export(study=first, kind=kind, file_name=path.name, actor=None).chunks, path)
        import_file(study=second, kind=kind, file=path, name=path.name, actor=None, options=options)
    assert columns(second) == columns(first)
    assert columns(second, find_run(second)) == columns(first, find_run(first))


def test_verdicts_import_again_as_nothing_new(cast, tmp_path):
    cast.draw(hours=0.8)
    (done,) = cast.code(cast.coders[0], lambda pair: "no", limit=1)
    asked = Pair.objects.filter(pk__in=done.pair_ids).values_list("question", flat=True)
    submit(coder=cast.coders[0], token=done.token, answers=dict.fromkeys(asked, "yes"), revision=1)
    path = tmp_path / "verdicts.csv"
    save(export(study=cast.study, kind="verdicts", file_name=path.name, actor=None).chunks, path)
    imported = import_file(
        study=cast.study, kind="verdicts", file=path, name=path.name, actor=None, options=Options()
    )
    assert not imported.changed
