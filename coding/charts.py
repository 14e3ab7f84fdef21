"""Charts as SVG images that follow the light or dark theme, each with its data as a table.

matplotlib is imported only when an image is drawn, so describing a chart costs nothing.
"""

import io
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from django.http import HttpResponse
from numpy.typing import NDArray
lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure

# Named in a field's own annotation, Figure would be imported when the dataclass is made.
type Drawing = Callable[[Figure], None]

INK, MUTED, RULE = "#1f2933", "#7b8794", "#e1e5ea"
SERIES = ("#2563eb", "#c2570c", "#0f8a6c", "#a23bb5", "#8a7400")
DARK = dict(
    zip(
        (INK, MUTED, RULE, *SERIES),
        ("#e4e7eb", "#8f9aa6", "#333b45", "#7aa7ff", "#ffa35c", "#4fd1ac", "#e39af0", "#dcc645"),
        strict=True,
    )
)
THEME = "".join(
    f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
    for light, dark in DARK.items()
    for paint in ("fill", "stroke")
)
STYLE: dict[Any, Any] = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left"), False),
    "axes.edgecolor": MUTED,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "xtick.color": MUTED,
    "ytick.major.size": 0,
    "grid.color": RULE,
    "font.size": 10,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "doubleread",
    "text.parse_math": False,  # a dollar sign in a name is text
}
LANDSCAPE_EDGES = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)
_drawing = threading.Lock()  # matplotlib's settings are global


@dataclass(frozen=True)
class Cell:
    text: str
    small: str = ""  # a second line, such as an interval
    note: str = ""  # listed under the table
    url: str = ""
    tone: str = ""  # shows the text as a tag of this kind


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. `terms` explain the columns."""

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    terms: Sequence[tuple[str, str]] = ()
    numeric: bool = True
    total: bool = False  # the last row sums up the others

    @property
    def notes(self) -> list[str]:
        cells = (cell for row in self.rows for cell in row if isinstance(cell, Cell))
        return list(dict.fromkeys(cell.note for cell in cells if cell.note))

    def numbered(self) -> list[list[tuple[Cell, int | None]]]:
        """Each cell with the number of its note."""
        numbers = {note: number for number, note in enumerate(self.notes, 1)}
        rows = ([c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows)
        return [[(cell, numbers.get(cell.note)) for cell in row] for row in rows]


@dataclass(frozen=True)
class Chart:
    name: str  # for its URL
    description: str  # how to read it
    table: Table  # whose caption is the chart's title
    draw: Drawing
    width: int = 820  # CSS pixels
    height: int = 380

    def svg(self, themed: bool = True) -> str:
        out = io.StringIO()
        with _drawing, rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
            figure = Figure((self.width / 96, self.height / 96), layout="constrained")
            self.draw(figure)
            figure.savefig(out, format="svg", transparent=True, metadata={"Date": None})
        dark = f"@media screen and (prefers-color-scheme:dark){{{THEME}}}" if themed else ""
        return out.getvalue().replace("</style>", f"{dark}</style>", 1)


def svg_response(svg: str) -> HttpResponse:
    # The image is styled inline, which the pages' policy forbids. It can still run nothing.
    headers = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return HttpResponse(svg, content_type="image/svg+xml", headers=headers)


def shorten(name: str, most: int = 28) -> str:
    """A name that leaves room for the chart. Its table has the whole of it."""
    return name if len(name) <= most else f"{name[: most - 1]}…"


def landscape_counts(p: NDArray[np.float64], count: NDArray[Any] | None = None) -> list[int]:
    """Pairs per bin of the landscape, leaving out NaN. `count` says how many share each `p`."""
    known = ~np.isnan(p)
    bins = np.searchsorted(LANDSCAPE_EDGES[1:-1], p[known])  # so that 0.5, no flag, stays below
    totals = np.bincount(bins, None if count is None else count[known], len(LANDSCAPE_EDGES) - 1)
    return [round(total) for total in totals.tolist()]


def landscape_chart(counts: Mapping[str, Sequence[int]], threshold: float) -> Chart:
    """A row of bars for each question, from its `landscape_counts`."""
    edges = np.array(LANDSCAPE_EDGES)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        heights = np.log1p(np.array(list(counts.values()), float))
        heights *= 0.85 / max(heights.max(initial=0), 1)
        for row, height in enumerate(heights):
            axes.stairs(height - row, edges, baseline=-row, fill=True, color=SERIES[0], alpha=0.8)
        axes.axvline(threshold, color=INK, linewidth=1, linestyle="--")
        axes.set_yticks(0.3 - np.arange(len(counts)), [shorten(name) for name in counts])
        axes.set(xlim=(0, 1), ylim=(0.9 - len(counts), 1), xlabel="Probability")

    return Chart(
        "landscape",
        "Where the model puts its probabilities. Height is the number of narratives on a "
        "logarithmic scale, and the dashed line is the flag threshold. A decisive model has "
        "little in the middle.",
        Table(
            "Probability landscape",
            ["Question", *(f"{low:g} to {high:g}" for low, high in pairwise(LANDSCAPE_EDGES))],
            [[name, *(f"{count:,}" for count in row)] for name, row in counts.items()],
        ),
        draw,
        height=max(70 + 28 * len(counts), 220),
    )
