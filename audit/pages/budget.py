"""How many flags would need reading, and how errors fall as confidence rises."""

from collections.abc import Iterator

from audit.pages.parts import (
    COUNT,
    Json,
    Part,
    Row,
    Scope,
    estimate,
    figure,
    measure,
    missing,
    spread,
    table,
)
from audit.pages.plots import curves
from coding.charts import Chart

NOTHING_ACCEPTED = "No half accepted a flag that the other half could judge."


def budget(scope: Scope) -> Iterator[Part]:
    target, years = scope.inputs["target"], scope.inputs.get("years")
    columns = ["Pairs to read", "Narratives to read", "Precision of the rest", "Target missed"]
    yield Part(
        "Review budget per year" if years else "Review budget",
        f"The flags that people would read for the rest to be {target * 100:g}% right, in "
        f"{counted_in(scope.inputs)}{f', divided by {years:g} years' if years else ''}. Each half "
        "of the labels picks a threshold and the other judges it; the ranges are the middle 95% "
        "of those halves. This is for planning and promises nothing: routing certifies.",
        tables=[scope.table("Review budget", ["Flags", *columns], _row)],
    )
    points = {name: block["precision_coverage"] for name, block in scope.blocks}
    if scope.focus["precision_coverage"]:
        yield Part(
            "Precision against coverage",
            chart=_chart(
                "precision",
                "Precision when only the flags with the highest probabilities are accepted. The "
                "dashed line is the target, and the band joins 95% intervals.",
                points,
                ("Probability", "Share of flags accepted", "Precision"),
                (target, target),
            ),
        )
    if risk := scope.focus["risk_coverage"]["points"]:
        yield Part(
            "Risk and coverage",
            "For a rare factor nearly every pair is an easy no, so a low risk says little about "
            "its flags.",
            _chart(
                "risk",
                "The error rate among all pairs, flagged or not, from the most confident down.",
                {scope.blocks[-1][0]: risk},
                ("Confidence", "Share of pairs accepted", "Error rate"),
            ),
            [scope.table("Risk", ["Accuracy", "Risk area"], _risk)],
        )


def counted_in(inputs: Json) -> str:
    """Gaps in a run need not be random, so counts are never stretched to cover them."""
    shares = [
        f"{scored / inputs['population']:.0%} for {name}"
        for name, scored in inputs.get("partly_scored", {}).items()
    ]
    part = f" (only the part that has a probability: {', '.join(shares)})" if shares else ""
    if inputs.get("corpus_size"):
        return f"the corpus of {inputs['corpus_size']:,} narratives{part}"
    if inputs.get("population"):
        return f"the population of {inputs['population']:,} narratives{part}"
    return "the units of the weights"


def _row(block: Json) -> Row:
    found = block["budget"]
    missed = found["missed"]
    return [
        figure(found["flags"], COUNT),
        spread(found["pairs"], COUNT),
        spread(found["narratives"], COUNT, "This needs probabilities for the whole population."),
        spread(found["precision"], reason=NOTHING_ACCEPTED),
        missing(NOTHING_ACCEPTED) if missed is None else figure(missed, ".0%"),
    ]


def _risk(block: Json) -> Row:
    return [measure(block, "accuracy"), estimate(block["risk_coverage"]["area"], ".4f")]


def _chart(
    name: str,
    description: str,
    points: Json,
    words: tuple[str, str, str],
    guide: tuple[float, float] | None = None,
) -> Chart:
    cut, coverage, value = words
    rows: list[Row] = [
        [question, figure(p["cut"]), figure(p["coverage"], ".1%"), estimate(p["value"], ".4f")]
        for question, own in points.items()
        for p in own
    ]
    columns = ["Question", f"{cut} from", "Coverage", value]
    return curves(
        name,
        description,
        table(f"{value} against coverage", columns, rows),
        {question: [(p["coverage"], p["value"]) for p in own] for question, own in points.items()},
        (coverage, value),
        guide,
    )
