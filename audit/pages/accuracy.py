"""The summary in plain words, and how well flags match labels."""

from collections.abc import Iterator

from audit.pages.parts import TITLES, Json, Part, Scope, measure
from audit.pages.plots import forest
from coding.charts import Cell

HEADLINE = {key: TITLES[key] for key in ("precision", "recall", "f1")}
TONES = {"Yes": "success", "Probably": "info", "Probably not": "warning", "No": "error"}
WIDE = 0.3


def summary(scope: Scope) -> Iterator[Part]:
    def findings(block: Json) -> list[Cell] | None:
        if block is scope.results["overall"]:
            return None
        found = block["findings"].values()
        return [Cell(f["answer"], f["detail"], tone=TONES.get(f["answer"], "plain")) for f in found]

    columns = ["Can its flags be trusted?", "Can its probabilities be summed?"]
    yield Part(
        "In plain words",
        f"Flags are trusted when at least {scope.inputs['target'] * 100:g}% of them are right. A "
        "sum of probabilities is trusted when it is within a fifth of the true count. Yes and No "
        "hold with 95% confidence; Probably is only where the evidence leans.",
        tables=[scope.table("Findings", columns, findings, numeric=False)],
    )


def accuracy(scope: Scope) -> Iterator[Part]:
    def every_measure(block: Json) -> list[Cell]:
        return [measure(block, key) for key in TITLES]

    recalls = [block["recall"] for block in scope.questions.values()]
    wide = any(r["low"] is not None and r["high"] - r["low"] > WIDE for r in recalls)
    yield Part(
        "Direct estimates",
        "Weighted to the population, with 95% intervals that assume nothing about the model."
        + wide
        * " Where recall has a wide interval, a few labels stand for a great many narratives with "
        "a low probability, and cannot rule out misses among them.",
        tables=[scope.table("Direct estimates", [*TITLES.values()], every_measure)],
    )
    yield Part(
        "Direct and smoothed estimates",
        "One curve of label against probability lets the questions learn from each other. Smoothed "
        "estimates are sharper, and rest on that model: quote the direct ones to a sceptic.",
        forest(
            "forest",
            "Each mark is an estimate and each line its 95% interval.",
            scope.table(
                "Direct and smoothed estimates",
                [
                    f"{title}, {kind}"
                    for title in HEADLINE.values()
                    for kind in ("direct", "smoothed")
                ],
                lambda b: [measure(each, key) for key in HEADLINE for each in (b, b["smoothed"])],
            ),
            [name for name, _ in scope.blocks],
            HEADLINE,
            {
                "Direct": [block for _, block in scope.blocks],
                "Smoothed (model-based)": [block["smoothed"] for _, block in scope.blocks],
            },
        ),
    )
    yield Part(
        "Smoothed estimates (model-based)",
        tables=[
            scope.table("Smoothed", [*TITLES.values()], lambda b: every_measure(b["smoothed"]))
        ],
    )
