"""The exports with one row per narrative, streamed from the store."""

from collections.abc import Iterator

import pyarrow as pa

from audit.exports.formats import Sheet
from audit.recalibrated import stored_maps
from coding.models.corpus import Run
from coding.models.studies import Study
from coding.store import Store


def narratives(study: Study) -> Sheet:
    store = Store(study)
    optional = [name for name in store.names if name == "random" or name.startswith("coded_")]
    names = ["id", "text", "year", "severity", *optional]
    return Sheet(store.rows, map(_unerased, _scan(store, names, blocks=4)))


def scores(study: Study, run: Run) -> Sheet:
    store, answers = Store(study), Store(study, run)
    answers.rows = store.rows
    maps = {name: apply for name, apply in stored_maps(run).items() if name in answers.names}
    headers = ["id", *(name if name == "random" else f"p_{name}" for name in answers.names)]
    headers += [f"recalibrated_{name}" for name in maps]

    def tables() -> Iterator[pa.Table]:
        for ids, table in zip(_scan(store, ["id"]), _scan(answers, answers.names), strict=True):
            mapped = [apply(table[name].to_numpy()) for name, apply in maps.items()]
            yield _unerased(pa.table([ids["id"], *table.columns, *mapped], headers))

    return Sheet(store.rows, tables())


def _scan(store: Store, names: list[str], blocks: int = 16) -> Iterator[pa.Table]:
    return store.scan(names, blocks) if store.rows else iter([store.take(names, [])])


def _unerased(table: pa.Table) -> pa.Table:
    """An erased narrative leaves a position with no id."""
    return table.filter(table["id"].is_valid()) if table["id"].null_count else table
