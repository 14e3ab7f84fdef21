"""Importing coded fields from a second file, which may have several rows for each narrative."""

import csv
import re
import unicodedata
from collections import defaultdict
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction

from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.imports.importing import ID, SKIP_UNKNOWN, Imported, Importing, Kind, counted
from coding.imports.merging import Merge
from coding.imports.spool import Spool
from coding.models.studies import PRIVACY_SCREEN, Question, Study
from coding.reading import Batch, Field, match_columns, values
from coding.store import Load


def coded_fields(study: Study) -> list[Field]:
    return [
        Field(f"coded_{question.name}")
        for question in current_questions(study)
        if question.kind == Question.Kind.PRESENCE and question.name != PRIVACY_SCREEN
    ]


def split_values(text: str) -> list[str]:
    """A rule's values as typed: separated by commas, and in quotes if they hold one."""
    cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def load_coded(importing: Importing) -> Imported:
    """A narrative is yes if any of its rows is, and missing if it has no row that says."""
    rules = _Rules(importing)
    with Spool() as spool, Load(importing.study) as load:
        for batch in importing.batches():
            spool.add(batch.rows, {"id": values.ids(batch["id"]), **rules.apply(batch)})
        rows = spool.rows
        positions = importing.positions(spool.column("id"), rows)
        kept = positions >= 0
        where, first, group = np.unique(positions[kept], return_index=True, return_inverse=True)
        update = importing.options.update or importing.options.combine
        merge, totals = Merge(importing, load, load.before.rows, update=update), []
        for done, (name, header) in enumerate(rules.headers.items()):
            importing.saving(done / len(rules.headers))
            answers = np.full(len(where), -1, np.int8)
            np.maximum.at(answers, group, _ranked(spool.column(name))[kept])
            if importing.options.combine:
                answers = np.maximum(answers, _ranked(load.before.take([name], where)[name]))
            given = pa.array(answers == 1, mask=answers < 0)
            merge.put(name, where, given, rows[kept][first], header)
            totals.append(f"{name.removeprefix('coded_')} {given.true_count:,}")
        importing.table.problems.check()

        importing.note(load.before.rows - len(where), "Narratives that have no row in the file")
        if rules.unmet:
            importing.notes.append(f"No row has {', '.join(sorted(rules.unmet.values()))}.")
        summary = (
            f"Imported coded fields for {counted(len(where), 'narrative')}. "
            f"Yes: {', '.join(totals)}."
        )
        with transaction.atomic():
            if load.changed:
                load.publish()
            return importing.finish("imported coded fields", summary, changed=bool(load.changed))


class _Rules:
    def __init__(self, importing: Importing) -> None:
        self.direct = [name for name in importing.columns if name != "id"]
        self.headers = {name: importing.columns[name] for name in self.direct}
        self.tests: list[tuple[str, str, set[str]]] = []
        # The values that no row has had so far: most likely they are mistyped.
        self.unmet: dict[tuple[str, str], str] = {}
        names = {field.name for field in coded_fields(importing.study)}
        for number, rule in enumerate(importing.options.rules):
            name, field = f"coded_{rule.question}", f"rule {number}"
            if name not in names:
                raise Refusal(f"A rule names “{rule.question}”, which is no presence question.")
            if not rule.column or not rule.values:
                raise Refusal(f"The rule for {rule.question} needs a column and some values.")
            importing.columns |= match_columns(
                importing.table, [Field(field)], {field: rule.column}
            )
            self.headers.setdefault(name, importing.columns[field])
            self.tests.append((name, field, set(map(_code, rule.values))))
            self.unmet |= {(name, _code(v)): f"“{v}” for {rule.question}" for v in rule.values}
        if not self.headers:
            raise Refusal(
                f"{importing.table.name} has no column named coded_<question>. Give a rule that "
                "says which values of which column mean yes."
            )

    def apply(self, batch: Batch) -> dict[str, pa.Array]:
        found = defaultdict(list, {name: [values.yes_no(batch[name])] for name in self.direct})
        for name, field, wanted in self.tests:
            encoded = batch[field].array.dictionary_encode(null_encoding="encode")
            codes = [_code(cell) for cell in values.strings(encoded.dictionary).to_pylist()]
            found[name].append(pa.array([code in wanted for code in codes]).take(encoded.indices))
            for code in wanted.intersection(codes):
                self.unmet.pop((name, code), None)
        return {
            name: pc.max_element_wise(*(part.cast(pa.int8()) for part in parts))
            for name, parts in found.items()
        }


def _code(value: str) -> str:
    """Spreadsheets turn the code 05 into 5, 5.0 or 5.00E+00."""
    code = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    if re.fullmatch(r"-?\d{1,20}([.,]\d{1,20})?(e[+-]\d\d?)?", code):
        return f"{Decimal(code.replace(',', '.')).normalize():f}"
    return code


def _ranked(answers: pa.Array) -> np.ndarray:
    """Yes outranks no, which outranks missing."""
    return np.asarray(answers.cast(pa.int8()).fill_null(-1))


CODED = Kind(
    "coded",
    "coded fields",
    lambda study: [ID, *coded_fields(study)],
    load_coded,
    {
        "skip_unknown": SKIP_UNKNOWN,
        "combine": (
            "Combine with the coded fields that the study has",
            "A yes from either counts, as when units and persons come in separate files.",
        ),
        "update": ("Replace coded fields that differ", "Samples already drawn keep theirs."),
    },
)
