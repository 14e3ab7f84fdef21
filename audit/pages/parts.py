"""What a section is made of, and how its numbers are written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from audit.pages.glossary import GLOSSARY
from audit.stats.estimate import NO_LABELS
from coding.charts import Cell, Chart, Table

Json = dict[str, Any]
Row = Sequence[str | Cell]

TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "prevalence": "Prevalence",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "brier": "Brier score",
    "ece": "Calibration error",
}
STYLES = {"prevalence": ".2%", "accuracy": ".2%", "brier": ".4f", "ece": ".4f"}
COUNT = ",.0f"


@dataclass(frozen=True)
class Part:
    title: str
    text: str = ""
    chart: Chart | None = None
    tables: Sequence[Table] = ()

    @property
    def shows_chart_table(self) -> bool:
        return any(self.chart and self.chart.table is table for table in self.tables)


@dataclass(frozen=True)
class Scope:
    """A whole audit, or one of its questions. `link` gives the address of a question's page."""

    results: Json
    question: str | None = None
    link: Callable[[str], str] | None = None

    @property
    def inputs(self) -> Json:
        return self.results["inputs"]

    @property
    def focus(self) -> Json:
        return (
            self.results["questions"][self.question] if self.question else self.results["overall"]
        )

    @property
    def questions(self) -> Json:
        return {self.question: self.focus} if self.question else self.results["questions"]

    @property
    def blocks(self) -> list[tuple[str, Json]]:
        """The questions, and the overall figures if there are several."""
        overall = [("Overall", self.focus)] if len(self.questions) > 1 else []
        return [*self.questions.items(), *overall]

    def table(
        self,
        caption: str,
        columns: Sequence[str],
        cells: Callable[[Json], Row | None],
        numeric: bool = True,
    ) -> Table:
        """A row for each block of which `cells` makes one."""
        rows, total = [], False
        for name, block in self.blocks:
            if row := cells(block):
                total = block is self.results["overall"]
                url = self.link(name) if self.link and not total and not self.question else ""
                rows.append([Cell(name, url=url), *row])
        return table(caption, ["Question", *columns], rows, numeric, total)


def table(
    caption: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    numeric: bool = True,
    total: bool = False,
) -> Table:
    """A column is explained by its name, up to any comma."""
    names = dict.fromkeys(column.split(",")[0] for column in columns)
    terms = [(name, GLOSSARY[name]) for name in names if name in GLOSSARY]
    return Table(caption, columns, list(rows), terms, numeric, total)


def figure(value: float | None, style: str = ".3f") -> str:
    if value is None:
        return "–"
    text = format(value, style)
    # What is small must not read as nothing.
    if value > 1e-12 and text[0] == "0" and "." in text and not text.strip("0.%"):
        return "<" + "1".join(text.rsplit("0", 1))
    return text.replace("-", "−")


def estimate(found: Json, style: str = ".3f") -> Cell:
    """An estimate over its interval, or the reason that there is none."""
    if found["estimate"] is None:
        return missing(found["reason"])
    exact = found["low"] is None or found["low"] == found["high"]
    bounds = "" if exact else f"{figure(found['low'], style)} to {figure(found['high'], style)}"
    return Cell(figure(found["estimate"], style), bounds, found.get("reason") or "")


def measure(block: Json, name: str) -> Cell:
    return estimate(block[name], STYLES.get(name, ".3f"))


def spread(found: Json | None, style: str = ".3f", reason: str | None = None) -> Cell:
    """A mean over random halves, over the range of their middle 95%."""
    if found is None:
        return missing(reason or NO_LABELS)
    return estimate({**found, "estimate": found["mean"]}, style)


def missing(reason: str) -> Cell:
    return Cell("n/a", note=reason)  # a dash beside a note’s number would read as minus one


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
