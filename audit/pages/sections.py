"""The sections of an audit, in the order in which they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from audit.pages import accuracy, budget, calibration, coded, labels, runs
from audit.pages.parts import Part, Scope


@dataclass(frozen=True)
class Section:
    title: str
    parts: Callable[[Scope], Iterator[Part]]
    if_empty: str = ""


SECTIONS = {
    "summary": Section("Summary", accuracy.summary),
    "accuracy": Section("Accuracy", accuracy.accuracy),
    "calibration": Section("Calibration", calibration.calibration),
    "recalibration": Section("Recalibration", calibration.recalibration),
    "budget": Section("Review budget", budget.budget),
    "runs": Section(
        "Other runs",
        runs.runs,
        "No other run has scored these labelled pairs. Add one under Runs or Data, then run the "
        "audit again: the same labels judge it.",
    ),
    "coded": Section(
        "Coded fields",
        coded.coded_fields,
        "There is no coded field to compare with. Import a column named coded_<question> under "
        "Data, then run the audit again.",
    ),
    "labels": Section("Labels", labels.labels),
}
