"""The curve of hours against target, and the shift in probabilities."""

from collections.abc import Sequence

import numpy as np
lazy from matplotlib.figure import Figure

from coding.charts import MUTED, SERIES, Chart, Table, shorten
from review.routing.shift import Shift

# A target, and the pairs, narratives and hours that it takes.
Point = tuple[float, int, int, float]


def hours_chart(points: Sequence[Point], limit: float | None) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        targets, *_, hours = np.transpose(points)
        axes.plot(100 * targets, hours, color=SERIES[0], marker="o", markersize=4, clip_on=False)
        if limit is not None and limit <= hours.max():
            axes.axhline(limit, color=SERIES[1], linestyle="--", label="Hours available")
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
        axes.set(xlabel="Target precision (%)", ylabel="Coder-hours", ylim=(0, None))
        axes.grid(axis="y")

    return Chart(
        "hours",
        "The expected coder-hours with one target for every question. At 100% every flag is read.",
        Table(
            "Hours against target",
            ["Target", "Pairs", "Narratives", "Coder-hours"],
            [[f"{t:.1%}", f"{p:,}", f"{n:,}", f"{hours:,.1f}"] for t, p, n, hours in points],
        ),
        draw,
        height=300,
    )


def shift_chart(shifts: Sequence[Shift]) -> Chart:
    def draw(figure: Figure) -> None:
        panels, rows = figure.subplots(1, 2, sharey=True), -np.arange(len(shifts))
        sides = [s.above_half for s in shifts], [s.uncertain for s in shifts]
        for axes, changes, title in zip(panels, sides, ("Above 0.5", "0.3 to 0.7"), strict=True):
            axes.barh(rows + 0.2, [c.earlier for c in changes], 0.36, color=MUTED, label="Others")
            axes.barh(rows - 0.2, [c.now for c in changes], 0.36, color=SERIES[0], label="These")
            axes.set(title=title, xlabel="Narratives per thousand")
            axes.grid(axis="x")
        panels[0].set_yticks(rows, [shorten(s.question) for s in shifts])
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)

    rows = [
        [
            s.question,
            *(f"{x:,.1f}" for c in (s.above_half, s.uncertain) for x in (c.earlier, c.now)),
            "Yes" if s.notable else "No",
        ]
        for s in shifts
    ]
    ranges = [f"{r}, {w}" for r in ("Above 0.5", "0.3 to 0.7") for w in ("others", "these")]
    return Chart(
        "shift",
        "How often the model says yes, and how often it is unsure, on these narratives and on "
        "the others. The certificate rests on this route’s own checks either way. After a large "
        "shift, draw a new sample before relying on the audited recall or the recalibration.",
        Table(
            "Shift in probabilities, per thousand narratives",
            ["Question", *ranges, "Shifted"],
            rows,
        ),
        draw,
        height=120 + 32 * len(shifts),
    )
