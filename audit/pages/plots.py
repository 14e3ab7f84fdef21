"""The three kinds of chart that an audit draws: intervals by row, curves with a band, and bars."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
lazy from matplotlib.figure import Figure

from audit.pages.parts import Json
from coding.charts import INK, MUTED, SERIES, Chart, Table, shorten

Curve = Sequence[tuple[float, Json]]  # x, and the estimate there
PANELS_ACROSS = 5
GAPS = {"wspace": 0.08, "hspace": 0.1}


def forest(
    name: str,
    description: str,
    table: Table,
    rows: Sequence[str],
    panels: Mapping[str, str],
    series: Mapping[str, Sequence[Json | None]],
) -> Chart:
    """A panel for each measure, by key and title. A series has a block, or None, for each row."""

    def draw(figure: Figure) -> None:
        every = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw=GAPS)[0]
        for axes, (key, title) in zip(every, panels.items(), strict=True):
            looks = zip(series.values(), cycle(SERIES), cycle("osD^vP"))
            for number, (blocks, colour, marker) in enumerate(looks):
                point, low, high = _bounds([block and block[key] for block in blocks])
                y = np.arange(len(rows)) + 0.7 * ((number + 0.5) / len(series) - 0.5)
                axes.hlines(y, low, high, colour, linewidth=1.4)
                axes.plot(point, y, marker, color=colour, markersize=4)
            axes.set(title=title, xlim=(-0.04, 1.04), xticks=[0, 0.25, 0.5, 0.75, 1])
            axes.set_xticklabels(["0", "", "0.5", "", "1"])
            axes.set_yticks(np.arange(len(rows) - 1) + 0.5, minor=True)
            axes.tick_params("y", which="minor", length=0)
            axes.grid(axis="x")
            axes.grid(axis="y", which="minor")
        every[0].set_yticks(range(len(rows)), [shorten(row) for row in rows])
        every[0].set_ylim(len(rows) - 0.5, -0.5)
        labels = [shorten(label) for label in series]
        figure.legend(every[0].lines, labels, loc="outside upper center", ncols=4)

    height = 95 + 20 * ((len(series) - 1) // 4) + len(rows) * (12 + 9 * len(series))
    return Chart(name, description, table, draw, 900, height)


def curves(
    name: str,
    description: str,
    table: Table,
    panels: Mapping[str, Curve],
    labels: tuple[str, str],
    guide: tuple[float, float] | None = None,
) -> Chart:
    """Estimates with their intervals. `guide` is a dashed line's height at 0 and at 1."""
    down = -(-len(panels) // PANELS_ACROSS)
    across = -(-len(panels) // down)

    def draw(figure: Figure) -> None:
        every = figure.subplots(down, across, squeeze=False, gridspec_kw=GAPS).ravel()
        for axes, (title, curve) in zip(every, panels.items(), strict=False):
            x, (point, low, high) = [x for x, _ in curve], _bounds([y for _, y in curve])
            if guide:
                axes.plot([0, 1], guide, "--", color=INK, linewidth=1)
                axes.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
            if len(x) > 1:
                axes.fill_between(x, low, high, color=SERIES[0], alpha=0.18, linewidth=0)
            else:
                axes.vlines(x, low, high, SERIES[0], linewidth=6, alpha=0.25)
            axes.plot(x, point, "o-", color=SERIES[0], markersize=3.5, linewidth=1.2)
            axes.set(xlim=(-0.04, 1.04), xticks=[0, 0.5, 1], title=shorten(title, 22))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.grid()
        for axes in every[len(panels) :]:
            axes.remove()
        if len(panels) == 1:
            every[0].set(xlabel=labels[0], ylabel=labels[1], title="")
            every[0].locator_params(nbins=5)
        else:
            figure.supxlabel(labels[0], size=10)
            figure.supylabel(labels[1], size=10)

    size = (520, 380) if len(panels) == 1 else (40 + 210 * across, 30 + 180 * down)
    return Chart(name, description, table, draw, *size)


def added_bars(description: str, table: Table, factors: Mapping[str, Json]) -> Chart:
    """Each factor's coded crashes, then those added, with the interval of their sum."""

    def draw(figure: Figure) -> None:
        axes, y = figure.subplots(), range(len(factors))
        coded = np.array([factor["coded"] for factor in factors.values()])
        added, low, high = _bounds([factor["added"] for factor in factors.values()])
        axes.barh(y, coded, 0.6, color=MUTED, label="In the coded field")
        axes.barh(y, added, 0.6, coded, color=SERIES[0], label="Added by narratives")
        axes.hlines(y, coded + low, coded + high, INK, linewidth=1.2)
        axes.set_yticks(y, [shorten(name) for name in factors])
        axes.set(xlabel="Crashes", ylim=(len(factors) - 0.5, -0.5))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.locator_params("x", integer=True, nbins=6)
        axes.grid(axis="x")
        figure.legend(loc="outside upper center", ncols=2)

    return Chart("added", description, table, draw, height=100 + 30 * len(factors))


def _bounds(estimates: Sequence[Json | None]) -> np.ndarray:
    """Rows of estimate, low and high. What is missing is NaN, which is not drawn."""
    keys = ("estimate", "low", "high")
    return np.array([[found and found[key] for found in estimates] for key in keys], float)
