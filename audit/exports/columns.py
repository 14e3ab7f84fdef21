"""The exports with one row per narrative, streamed from the store."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from audit.exports.formats import Sheet
from audit.recalibrated import stored_maps
from coding.models.corpus import Run
from coding.models.studies import Study
from coding.models.uploads import Erasure
from coding.store import Store


def narratives(study: Study) -> Sheet:
    store = Store(study)
    optional = [name for name in store.names if name == "random" or name.startswith("coded_")]
    names = ["id", "text", "year", "severity", *optional]
    return unerased(store, _scan(store, names, blocks=4))


def scores(study: Study, run: Run) -> Sheet:
    store, answers = Store(study), Store(study, run)
    answers.rows = store.rows
    maps = {name: apply for name, apply in stored_maps(run).items() if name in answers.names}
    headers = ["id", *(name if name == "random" else f"p_{name}" for name in answers.names)]
    headers += [f"recalibrated_{name}" for name in maps]

    def tables() -> Iterator[pa.Table]:
        for ids, table in zip(_scan(store, ["id"]), _scan(answers, answers.names), strict=True):
            mapped = [apply(table[name].to_numpy()) for name, apply in maps.items()]
            yield pa.table([ids["id"], *table.columns, *mapped], headers)

    return unerased(store, tables())


def _scan(store: Store, names: list[str], blocks: int = 16) -> Iterator[pa.Table]:
    return store.scan(names, blocks) if store.rows else iter([store.take(names, [])])


def unerased(store: Store, tables: Iterator[pa.Table]) -> Sheet:
    erased = [*Erasure.objects.filter(study=store.study).values_list("position", flat=True)]

    def kept() -> Iterator[pa.Table]:
        first = 0
        for table in tables:
            gone = np.isin(np.arange(first, first + len(table)), erased)
            yield table.filter(~gone) if gone.any() else table
            first += len(table)

    return Sheet(store.rows - len(erased), kept())
