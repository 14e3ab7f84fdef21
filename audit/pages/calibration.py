"""Whether probabilities mean what they say, and what a map or another threshold would change."""

from collections.abc import Iterator

from audit.pages import parts
from audit.pages.parts import COUNT, Json, Part, Row, Scope, estimate, figure, measure, spread
from audit.pages.plots import curves
from audit.stats.estimate import NO_LABELS
from coding.charts import Cell, Chart, landscape_chart

METHODS = {
    "none": "As given",
    "platt": "Platt",
    "temperature": "Temperature",
    "isotonic": "Isotonic",
}


def calibration(scope: Scope) -> Iterator[Part]:
    if scope.focus["calibration"]["reliability"]:
        text = "A run is calibrated if, of the pairs that it gives 0.7, about 70% are true."
        yield Part("Reliability", text, _diagram("reliability", dict(scope.blocks[-1:])))
        if len(scope.questions) > 1:
            yield Part("Reliability by question", "", _diagram("reliabilities", scope.questions))
    columns = ["Calibration error", "Mean probability", "Prevalence", "Slope", "Intercept"]
    yield Part(
        "Calibration in figures",
        f"Here the calibration error is {scope.focus['calibration']['groups']}. It can be exact "
        "only for probabilities on a grid, such as steps of 0.01.",
        tables=[
            scope.table("Calibration", [*columns, "Spiegelhalter’s z", "Resolution floor"], _row)
        ],
    )
    columns = ["Brier score", "Reliability", "Resolution", "Uncertainty", "Within bins"]
    yield Part(
        "The Brier score taken apart",
        "Murphy’s decomposition: Brier score = reliability − resolution + uncertainty.",
        tables=[scope.table("Murphy’s decomposition", columns, _murphy)],
    )
    if "landscape" in next(iter(scope.questions.values())):
        counts = {name: block["landscape"] for name, block in scope.questions.items()}
        yield Part("Probability landscape", "", landscape_chart(counts, scope.inputs["threshold"]))


def recalibration(scope: Scope) -> Iterator[Part]:
    chosen = scope.focus["recalibration"]

    def scores(block: Json, key: str) -> Row:
        found = block["recalibration"]
        owner = "–" if found["map"] is None else "Own" if found["own"] else "Shared"
        return [*(spread(found["scores"][method][key], ".4f") for method in METHODS), owner]

    if chosen["reason"]:
        yield Part("Recalibration", f"{chosen['reason']} No map is kept.")
    else:
        columns = [*METHODS.values(), "Map"]
        yield Part(
            "Calibration error after recalibration",
            "Each map is fitted on half the narratives and judged on the other half. A half has a "
            "larger error than the whole sample, so compare along a row. The range under each "
            "figure is the middle 95% of the random halves, and no confidence interval.",
            tables=[scope.table("Calibration error", columns, lambda b: scores(b, "ece"))],
        )
        yield Part(
            "Brier score after recalibration",
            "No map beats the probabilities as given overall, so they are kept unchanged."
            if chosen["method"] == "none"
            else f"{METHODS[chosen['method']]} has the lowest score overall, so its map is kept "
            "for the recalibrated probabilities.",
            tables=[scope.table("Brier score", columns, lambda b: scores(b, "brier"))],
        )
    yield Part(
        "Would another threshold do better?",
        f"Flags are probabilities above {scope.inputs['threshold']:g}. The ranges for a tuned "
        "threshold are the middle 95% of the random halves.",
        tables=[scope.table("Thresholds", ["F1", "Best threshold", "Tuned F1", "Gain"], _tuning)],
    )


def _diagram(name: str, blocks: Json) -> Chart:
    bins = {question: block["calibration"]["reliability"] for question, block in blocks.items()}
    rows: list[Row] = [
        [
            question,
            f"{each['low']:g} to {each['high']:g}",
            figure(each["labels"], COUNT),
            figure(each["share"], ".2%"),
            figure(each["p"]),
            estimate(each["rate"]),
        ]
        for question, own in bins.items()
        for each in own
    ]
    columns = ["Question", "Bin", "Labels", "Share of pairs", "Probability", "Observed rate"]
    return curves(
        name,
        "Points below the dashed line are probabilities that are too high. The band joins "
        "95% intervals.",
        parts.table("Reliability diagram", columns, rows),
        {question: [(each["p"], each["rate"]) for each in own] for question, own in bins.items()},
        ("Probability", "Rate that coders found"),
        guide=(0, 1),
    )


def _row(block: Json) -> Row:
    found, prevalence = block["calibration"], block["prevalence"]
    test, floor = found["spiegelhalter"], Cell("–")
    if found["floor"]:
        level, known = found["floor"]["floor"], prevalence["estimate"] is not None
        below = known and prevalence["estimate"] < level
        small = "binds" if below and prevalence["high"] < level else "may bind"
        floor = Cell(figure(level, ".2%"), small if below else "")
    elif block["recalibration"]["map"] is not None:  # a question, not the overall row
        floor = parts.missing("Only a run on a grid, with some value above zero, has a floor.")
    return [
        measure(block, "ece"),
        figure(found["mean_p"], ".2%"),
        measure(block, "prevalence"),
        estimate(found["slope"], ".2f"),
        estimate(found["intercept"], ".2f"),
        parts.missing(test["reason"])
        if test["reason"]
        else Cell(figure(test["z"], ".2f"), f"p {parts.p_value(test['p_value'])}"),
        floor,
    ]


def _murphy(block: Json) -> Row:
    if not (found := block["calibration"]["murphy"]):
        return [parts.missing(NO_LABELS)] * 5
    return [figure(value, ".5f") for value in (block["brier"]["estimate"], *found.values())]


def _tuning(block: Json) -> Row:
    found = block["tuning"]
    chosen = spread(found["chosen"], ".3g").small
    return [
        measure(block, "f1"),
        parts.missing(found["reason"])
        if found["reason"]
        else Cell(figure(found["best"], ".3g"), chosen),
        spread(found["f1"], reason=found["reason"]),
        spread(found["gain"], "+.3f", found["reason"]),
    ]
