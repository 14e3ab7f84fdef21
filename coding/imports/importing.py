"""What every kind of import is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.contrib.auth.models import User

from coding.errors import Refusal
from coding.events import log_event
from coding.models.studies import Study
from coding.models.uploads import Erasure
from coding.progress import Progress
from coding.reading import Batch, Field, Table, values
from coding.reading.columns import listed
from coding.reading.problems import Rows
from coding.store import Store

ID = Field(
    "id",
    (
        "id",
        "crash id|case id|record id|report id|narrative id|accident id|collision id|st case",
        "crash number|case number|report number|crash no|case no|report no",
    ),
    required=True,
)
READING_SHARE = 0.5


@dataclass(frozen=True)
class Rule:
    """The coded field of `question` is yes where any row's `column` is one of `values`."""

    question: str
    column: str
    values: Sequence[str]


@dataclass(frozen=True)
class Options:
    # The column for a field, where the header does not settle it. "" leaves the field out.
    columns: dict[str, str] = field(default_factory=dict)
    sheet: str = ""
    # Replace what the study holds where the file differs, instead of refusing.
    update: bool = False
    skip_unknown: bool = False
    run: str = ""
    model_id: str = ""
    rules: Sequence[Rule] = ()
    # Keep a coded field's yes from an earlier file.
    combine: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Options:
        return cls(**{**stored, "rules": [Rule(**rule) for rule in stored.get("rules", ())]})

    @property
    def named_columns(self) -> list[str]:
        return [*self.columns.values(), *(rule.column for rule in self.rules)]


@dataclass(frozen=True)
class Imported:
    rows: int
    changed: bool
    message: str


@dataclass
class Importing:
    """An import in progress. `columns` has the file's column for each field that it supplies."""

    study: Study
    actor: User | None
    table: Table
    columns: dict[str, str]
    options: Options
    progress: Progress
    rows: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def batches(self) -> Iterator[Batch]:
        for batch in self.table.batches(self.columns):
            self.rows += len(batch)
            yield batch
            self.progress(READING_SHARE * self.table.done, f"Read {self.rows:,} rows")
        if not self.rows:
            self.table.problems.check()
            raise Refusal(f"{self.table.name} has no rows below its header.")

    def saving(self, share: float) -> None:
        self.progress(READING_SHARE + (1 - READING_SHARE) * share, "Checking and saving")

    def positions(self, ids: pa.Array, rows: Rows) -> Rows:
        """Each id's position, or -1 for a row to leave out. An unknown id is a problem."""
        store = Store(self.study)
        if not store.rows:
            raise Refusal(f"{self.study.slug} has no narratives yet. Import them first.")
        positions = store.positions_of(ids)
        pa.default_memory_pool().release_unused()  # The look-up's hash tables are large.
        unknown = (positions < 0) & np.asarray(ids.is_valid())
        if self.options.skip_unknown:
            if (positions < 0).all():
                raise Refusal(f"No id in {self.table.name} is that of a narrative in this study.")
            self.note(unknown.sum(), "Rows left out because their id is not in the study")
        elif unknown.any():
            zeros = any(pc.any(pc.starts_with(i, "0")).as_py() for i in (ids, store.read("id")))
            hint = " Leading zeros matter." if zeros else ""
            values.Cells(ids, rows, self.columns["id"], self.table.problems).reject(
                unknown, f"is not the id of a narrative in this study.{hint}"
            )
        return self.without_erased(positions)

    def without_erased(self, positions: Rows) -> Rows:
        erased = Erasure.objects.filter(study=self.study).values_list("position", flat=True)
        gone = np.isin(positions, list(erased))
        self.note(gone.sum(), "Rows left out because their narrative was erased")
        return np.where(gone, -1, positions)

    def note(self, count: Any, what: str) -> None:
        self.counts[what] += int(count)

    @property
    def remarks(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self.counts.items() if count] + self.notes

    def note_unused(self, *prefixes: str) -> None:
        """Point out columns that look meant for a question and match none."""
        unused = [c for c in self.table.columns if c not in self.columns.values()]
        if meant := [column for column in unused if column.lower().startswith(prefixes)]:
            self.notes.append(f"Columns not imported: {listed(meant, 8)}.")

    def finish(self, action: str, summary: str, *, changed: bool) -> Imported:
        """Call it inside the transaction that publishes the import."""
        if changed:
            log_event(self.study, self.actor, action, f"{self.table.name}: {summary}")
        else:
            summary = f"Nothing changed: {self.table.name} holds nothing new."
        return Imported(self.rows, changed, " ".join([summary, *self.remarks]))


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    fields: Callable[[Study], list[Field]]
    load: Callable[[Importing], Imported]
    # The `Options` that it heeds, beside `columns` and `sheet`, each with a label and a hint.
    options: dict[str, tuple[str, str]]


SKIP_UNKNOWN = (
    "Leave out rows whose id is not in the study",
    "For a file that covers more records than the study does.",
)


def counted(count: Any, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"
