"""The audited run beside the study's other runs, on the same labels."""

from collections.abc import Iterator
from functools import partial

from audit.pages.accuracy import HEADLINE
from audit.pages.parts import (
    COUNT,
    STYLES,
    TITLES,
    Json,
    Part,
    Row,
    Scope,
    estimate,
    figure,
    measure,
    p_value,
    table,
)
from audit.pages.plots import forest
from coding.charts import Cell

COMPARED = ("precision", "recall", "f1", "kappa", "brier", "ece")


def runs(scope: Scope) -> Iterator[Part]:
    if not (others := [*scope.focus.get("runs", {})]):
        return
    audited = scope.inputs["run"]
    series = {audited: [block for _, block in scope.blocks]} | {
        other: [block.get("runs", {}).get(other, {}).get("second") for _, block in scope.blocks]
        for other in others
    }
    names = [name for name, _ in scope.blocks]
    rows: list[Row] = [
        [name, run, *(measure(block, key) for key in COMPARED)]
        for row, name in enumerate(names)
        for run, blocks in series.items()
        if (block := blocks[row])
    ]
    columns = [TITLES[key] for key in COMPARED]
    yield Part(
        "Runs on the same labels",
        f"The sample was drawn from {scope.inputs['drawn_from']}, so it tells most about that "
        "run: few labels lie where only another run flags. Each run’s overall figure covers the "
        "questions that it has scored.",
        forest(
            "runs",
            "Direct estimates with 95% intervals. Judge a difference by the paired intervals "
            "below, and not by overlap.",
            table("Runs", ["Question", "Run", *columns], rows),
            names,
            HEADLINE,
            series,
        ),
    )
    counts = ["Labels", "Only this right", "Only other right", "McNemar’s p"]
    for other in others:
        f1 = scope.focus["runs"][other]["difference"]["f1"]
        verdict = "The labels do not show that their F1 differs."
        if f1["estimate"] is not None and (f1["low"] > 0 or f1["high"] < 0):
            verdict = f"{other if f1['low'] > 0 else audited} has the higher F1."
        yield Part(
            f"{other} minus {audited}",
            f"{verdict} The differences are on the labelled pairs that both have scored, with "
            "paired 95% intervals.",
            tables=[scope.table(f"Differences for {other}", columns, partial(_differences, other))],
        )
        yield Part(
            f"Where {other} and {audited} disagree",
            tables=[scope.table(f"McNemar’s test for {other}", counts, partial(_mcnemar, other))],
        )


def _differences(other: str, block: Json) -> Row | None:
    if not (found := block.get("runs", {}).get(other)):
        return None
    return [estimate(found["difference"][key], "+" + STYLES.get(key, ".3f")) for key in COMPARED]


def _mcnemar(other: str, block: Json) -> Row | None:
    if not (found := block.get("runs", {}).get(other)):
        return None
    test = found["mcnemar"]
    weighted = test["weighted"]
    return [
        figure(found["labels"], COUNT),
        figure(test["only_first_right"], COUNT),
        figure(test["only_second_right"], COUNT),
        Cell(
            "n/a" if weighted["reason"] else p_value(weighted["p_value"]),
            f"exact {p_value(test['exact_p_value'])}",
            weighted["reason"] or "",
        ),
    ]
