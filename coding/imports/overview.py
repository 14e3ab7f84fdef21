"""What a study holds so far, for the guided set-up."""

from dataclasses import dataclass

import pyarrow.compute as pc
from django.core.cache import cache

from coding.models.studies import Study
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
    # Blocks never change, so the same lists always give the same counts.
    blocks = [store.blocks.get(name, []) for name in ("empty", "random", "year")]
    key = f"holdings-{study.pk}-{hash((study.created, *map(tuple, blocks)))}"
    counts = cache.get(key)
    if counts is None:
        random = int(store.mask("random").sum()) if "random" in store.names else None
        years = pc.min_max(store.read("year")).as_py()
        counts = int(store.mask("empty").sum()), random, years["min"], years["max"]
        cache.set(key, counts, None)
    empty, random, first, last = counts
    coded = [name.removeprefix("coded_") for name in store.names if name.startswith("coded_")]
    return Holdings(store.rows, empty, random, first, last, coded)
