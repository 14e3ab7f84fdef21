"""What a study holds so far, for the guided set-up."""

from dataclasses import dataclass

import pyarrow.compute as pc

from coding.models.studies import Study
from coding.remembering import remembered
from coding.store import Store


@dataclass(frozen=True)
class Holdings:
    narratives: int
    empty: int
    # None where no rows are marked, so that all count.
    random: int | None
    first_year: int | None
    last_year: int | None
    coded: list[str]


def holdings(study: Study) -> Holdings:
    store = Store(study)
    stamp = store.stamp(["empty", "random", "year"])
    empty, random, first, last = remembered(_counts, store, depends_on=stamp)
    coded = [name.removeprefix("coded_") for name in store.names if name.startswith("coded_")]
    return Holdings(store.rows, empty, random, first, last, coded)


def _counts(store: Store) -> tuple[int, int | None, int | None, int | None]:
    random = int(store.mask("random").sum()) if "random" in store.names else None
    years = pc.min_max(store.read("year")).as_py()
    return int(store.mask("empty").sum()), random, years["min"], years["max"]
