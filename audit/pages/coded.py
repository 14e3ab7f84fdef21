"""Coded fields as a second reference, and the crashes that narratives add to them."""

from collections.abc import Callable, Iterator

from audit.pages.budget import counted_in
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
    table,
)
from audit.pages.plots import added_bars
from coding.charts import Cell, Table

NO_MAP = "The paper’s method needs a recalibration map of the run that the sample was drawn from."
BOTH_WAYS = {"kappa": "Kappa", "precision": "Precision", "ece": "Calibration error"}


def coded_fields(scope: Scope) -> Iterator[Part]:
    factors = {name: b["coded"]["added"] for name, b in scope.questions.items() if "coded" in b}
    if not factors:
        return
    years = scope.inputs["years"]

    def rows(caption: str, columns: list[str], cells: Callable[[Json], Row | None]) -> Table:
        return scope.table(caption, columns, lambda block: block.get("coded") and cells(block))

    columns = [
        "Coded",
        "Added",
        "Increase",
        "Added, per year",
        "Paper’s method",
        "Rank",
        "No field",
    ]
    added = rows("Added crashes", columns, lambda block: _added(block["coded"], years))
    yield Part(
        "Crashes that narratives add (model-based)",
        f"Counted in {counted_in(scope.inputs)}, with 95% intervals. A crash counts once for each "
        "factor, and one whose coded field is empty is in neither count.",
        added_bars("The line is the 95% interval of each total.", added, factors),
        [added],
    )
    whole = scope.focus["coded"]["added"]
    for key, title in (("by_year", "Year"), ("by_severity", "Severity")):
        if len(groups := whole[key]) > 1:
            yield Part(
                f"Added by {title.lower()}", tables=[_by_group(scope, key, title, [*groups])]
            )
    yield Part(
        "What coders say",
        "A coded field records what an officer ticked, and a label what the narrative states.",
        tables=[
            rows(
                "The coded field against coders",
                ["Confirmed", "Field’s recall", "Field’s precision", "Kappa, field and coders"],
                lambda block: [
                    estimate(block["coded"]["against_coders"][key])
                    for key in ("confirmed", "recall", "precision", "kappa")
                ],
            )
        ],
    )
    columns = [
        f"{title}, {against}" for title in BOTH_WAYS.values() for against in ("field", "coders")
    ]
    yield Part(
        "The run against the field, and against coders",
        "Against the field, every narrative of the population is counted, so there is no interval. "
        "A field that omits what narratives state makes a good run look poor.",
        tables=[
            rows(
                "Two references",
                ["Both", "Narrative only", "Field only", "Neither", *columns],
                _two,
            )
        ],
    )


def _added(coded: Json, years: float | None) -> Row:
    found = coded["added"]
    added, after = found["added"]["estimate"], found["rank_after"]
    rank = Cell("–")
    if after:
        moved = estimate(after, COUNT)
        rank = Cell(f"{found['rank_before']} → {moved.text}", moved.small, moved.note)
    yearly = missing("The narratives have no years.")
    if years:
        bounds = {k: x and x / years for k, x in found["added"].items() if k != "reason"}
        yearly = estimate(found["added"] | bounds, COUNT)
    return [
        figure(found["coded"], COUNT),
        estimate(found["added"], COUNT),
        figure(added / found["coded"] if added is not None and found["coded"] else None, "+.0%"),
        yearly,
        missing(NO_MAP) if found["paper"] is None else figure(found["paper"], COUNT),
        rank,
        figure(found["unknown"], COUNT),
    ]


def _by_group(scope: Scope, key: str, title: str, groups: list[str]) -> Table:
    if scope.question:
        found = scope.focus["coded"]["added"][key]
        rows: list[Row] = [
            [group, figure(count["coded"], COUNT), estimate(count["added"], COUNT)]
            for group, count in found.items()
        ]
        return table(f"Added by {title.lower()}", [title, "Coded", "Added"], rows)
    return scope.table(
        f"Added by {title.lower()}",
        groups,
        lambda block: (
            block.get("coded")
            and [estimate(count["added"], COUNT) for count in block["coded"]["added"][key].values()]
        ),
    )


def _two(block: Json) -> Row | None:
    if not (found := block["coded"].get("run_against_field")):
        return None
    return [
        *(figure(found[key], COUNT) for key in ("both", "narrative_only", "field_only", "neither")),
        *(measure(source, key) for key in BOTH_WAYS for source in (found["measures"], block)),
    ]
