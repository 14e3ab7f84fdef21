"""Measure the scorers through the `score` command, in a scratch folder.

    python benchmarks/scoring.py [remote] [accuracy] [keywords] [learned] [--rows 1000000]

`remote` calls only the tests' loopback server. `accuracy` needs ../shared/ciss.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import django
import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import brier_score_loss, f1_score

ROOT = Path(__file__).resolve().parents[1]
CISS = ROOT.parent / "shared" / "ciss"
HOME = tempfile.TemporaryDirectory()
sys.path[0] = str(ROOT)
os.environ.update(DOUBLEREAD_HOME=HOME.name, DJANGO_SETTINGS_MODULE="doubleread.settings")
os.environ.pop("DATABASE_URL", None)
django.setup()

from coding.codebooks import built_in_codebook  # noqa: E402
from coding.database import prepare_database  # noqa: E402
from coding.runs import find_run  # noqa: E402
from coding.store import Store  # noqa: E402
from coding.studies import create_study  # noqa: E402
from doubleread.demo.narratives import generate  # noqa: E402
from tests.cast import put_columns  # noqa: E402
from tests.coding.model_server import KEY, ModelServer  # noqa: E402

# Too narrow on purpose, to see what learning from their hits recovers.
ONE_WORD = {"rollover": ["rolled"], "tree": [r"\btree\b"], "animal_struck": ["deer"]}
# A child starts with its parent's peak memory, so a small process goes between.
MEASURE = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
wall, used = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{wall:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss // 1024} MB")
"""


def score(study: Any, run: str, *options: object) -> str:
    """Run the command in a process of its own, and say what that took."""
    command = [sys.executable, ROOT / "manage.py", "score", study.slug, "--run", run, *options]
    keys = {"TYPESAFE_API_KEY": KEY, "OPENAI_API_KEY": KEY}
    measured = [sys.executable, "-c", MEASURE, *map(str, command)]
    return subprocess.check_output(measured, env=os.environ | keys, text=True).strip()


def synthetic(slug: str, rows: int) -> Any:
    study = create_study(slug=slug, codebook=built_in_codebook(), actor=None)
    texts = generate(ROOT / "fixtures", min(rows, 50_000)).narratives["text"]
    for first in range(0, rows, len(texts)):
        ids = pa.array(np.arange(first, min(rows, first + len(texts)))).cast(pa.string())
        put_columns(study, {"id": ids, "text": texts[: len(ids)]}, first=first)
    print(f"{rows:,} synthetic narratives of {texts.nbytes / len(texts) - 4:.0f} bytes on average")
    return study


def remote() -> None:
    """More than one chunk, so that the pause between chunks counts."""
    study = synthetic("remote", 7000)
    for scorer in ("systemone", "chat"):
        with ModelServer(latency=0.2) as server:
            options = ["--scorer", scorer, "--base-url", server.url(scorer), "--rate", 100]
            took = score(study, scorer, *options)
        times = [request.at for request in server.requests]
        rate = (len(times) - 1) / (times[-1] - times[0])
        print(f"{scorer}: {rate:.1f} calls a second of 100, first call to last ({took})")


def accuracy() -> None:
    narratives, truth, given = (
        pd.read_csv(CISS / f"{name}.csv", dtype={"id": str}, index_col="id")
        for name in ("narratives", "truth", "scores")
    )
    truth, given = truth.loc[narratives.index], given.loc[narratives.index]
    codebook = json.loads((CISS / "codebook.json").read_bytes())
    study = create_study(slug="ciss", codebook=codebook, actor=None)
    coded = {f"coded_{name}": truth[name].to_numpy(bool) for name in truth}
    put_columns(study, {"id": list(narratives.index), "text": list(narratives.text), **coded})
    (words := Path(HOME.name) / "words.json").write_text(json.dumps(ONE_WORD))
    print("learned:", score(study, "learned", "--scorer", "learned"))
    score(study, "one word", "--scorer", "keywords", "--keywords", words)
    options = ["--scorer", "learned", "--train-on", "keywords", "--keywords", words]
    score(study, "learned from one word", *options)
    runs = {"scores.csv": {name: given[f"p_{name}"] for name in truth}}
    for run in ("learned", "one word", "learned from one word"):
        scores = Store(study, find_run(study, run))
        runs[run] = {name: scores.numbers(name) for name in scores.names}
    for run, columns in runs.items():
        f1 = {name: f1_score(truth[name], p > 0.5) for name, p in columns.items()}
        brier = np.mean([brier_score_loss(truth[name], p) for name, p in columns.items()])
        each = ", ".join(f"{name} {value:.3f}" for name, value in f1.items())
        print(f"{run}: mean F1 {np.mean(list(f1.values())):.3f}, Brier {brier:.4f} ({each})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["remote", "accuracy", "keywords", "learned"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    prepare_database()
    if "remote" in arguments.parts:
        remote()
    if "accuracy" in arguments.parts:
        accuracy()
    if offline := [scorer for scorer in ("keywords", "learned") if scorer in arguments.parts]:
        study = synthetic("large", arguments.rows)
        for scorer in offline:
            print(f"{scorer}: {score(study, scorer, '--scorer', scorer)}", flush=True)


if __name__ == "__main__":
    main()
