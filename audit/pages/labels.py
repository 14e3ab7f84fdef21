"""The labels that the estimates rest on, those that are lacking, and where more would help."""

from collections.abc import Iterator

from audit.pages.parts import COUNT, TITLES, Json, Part, Scope, figure, measure, table


def labels(scope: Scope) -> Iterator[Part]:
    def design(block: Json) -> list[str]:
        found = block["design"]
        counts = [found[key] for key in ("labels", "positives", "unlabelled", "effective_size")]
        return [*(figure(count, COUNT) for count in counts), figure(found["design_effect"], ".1f")]

    def extremes(block: Json) -> list[str] | None:
        cases = block["sensitivity"].values()
        return block["design"]["unlabelled"] and [
            str(block["design"]["unlabelled"]),
            *(" / ".join(measure(c, key).text for c in cases) for key in TITLES),
        ]

    columns = ["Labels", "Positive", "No label", "Effective size", "Design effect"]
    yield Part(
        "What the estimates rest on",
        "Only drawn pairs are weighted. Fillers and reviews outside the sample play no part.",
        tables=[scope.table("Labels", columns, design)],
    )
    unlabelled = scope.table("Sensitivity", ["No label", *TITLES.values()], extremes)
    yield Part(
        "Pairs without a label",
        "Each figure if the run were wrong on all unclear, open and withheld pairs, and then if "
        "it were right on all."
        if unlabelled.rows
        else "There are none among the pairs that coders have reached.",
        tables=[unlabelled],
    )
    top_up = scope.results.get("top_up", {"gains": []})
    if gains := [gain for gain in top_up["gains"] if gain["question"] in scope.questions]:
        rows = [
            [g["question"], figure(g["width"], ".2f"), figure(g["expected_width"], ".2f")]
            for g in gains
        ]
        yield Part(
            "Where a top-up would help most",
            f"How much {top_up['hours']} more coder-hours would narrow the F1 interval, the "
            "largest gain first.",
            tables=[table("Top-up", ["Question", "Width now", "Expected width"], rows)],
        )
