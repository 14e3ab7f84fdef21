"""The whole job on real crash narratives, through the commands alone."""

import json

import pandas as pd
import pytest
from django.core.management import call_command
from sklearn import metrics


def test_the_audit_of_real_narratives_holds_their_true_values(
    transactional_db, shared, tmp_path, capsys
):
    ciss, file = shared / "ciss", str(tmp_path / "table.csv")
    truth, scores = (pd.read_csv(ciss / f"{n}.csv", index_col="id") for n in ("truth", "scores"))

    def run(command, *arguments):
        call_command(command, "ciss", *map(str, arguments))
        return capsys.readouterr().out

    def exported(kind):
        run("export", kind, "--output", file)
        return pd.read_csv(file)

    def code_the_queue():
        """NHTSA's coded fields stand in for two coders."""
        while len(queue := exported("queue")[["id", "question"]]):
            queue["verdict"] = [truth.at[*pair] for pair in queue.to_numpy()]
            pd.concat(queue.assign(coder=c) for c in ("coder1", "coder2")).to_csv(file, index=False)
            run("import_verdicts", file)

    run("create_study", "--codebook", ciss / "codebook.json")
    for coder in ("coder1", "coder2"):
        run("add_member", coder, "--role", "coder")
    run("import_narratives", ciss / "narratives.csv")
    run("import_scores", ciss / "scores.csv", "--run", "tfidf")
    run("draw", "--run", "tfidf", "--hours", 14, "--seed", 1)
    code_the_queue()

    audit, reference = json.loads(run("audit", "--json")), exported("reference")
    held = []
    for name, rows in reference.groupby("question"):
        assert rows.weight.sum() == pytest.approx(9960)
        for measure in ("precision", "recall", "f1"):
            score, found = getattr(metrics, f"{measure}_score"), audit["questions"][name][measure]
            weighted = score(rows.label, rows.p > 0.5, sample_weight=rows.weight)
            assert found["estimate"] == pytest.approx(weighted, abs=1e-9)
            true = score(truth[name], scores[f"p_{name}"] > 0.5)
            held.append(found["low"] <= true <= found["high"])
    # These are 95% intervals, and a miss of recall tends to take F1 with it.
    assert sum(held) >= len(held) - 2

    run("route", "--run", "tfidf", "--precision", 0.9, "--seed", 1)
    code_the_queue()
    final = exported("dataset").set_index("id")
    for name in truth:
        assert "pending" not in set(final[f"{name}_source"])
        assert truth[name][final[name] == 1].mean() >= 0.9
    assert exported("reference").equals(reference)
