"""Marking the narratives that are a random sample of a larger corpus."""

import re

import numpy as np
import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction

from coding.errors import Refusal
from coding.imports.importing import ID, SKIP_UNKNOWN, Imported, Importing, Kind, counted
from coding.imports.merging import Merge
from coding.imports.spool import Spool
from coding.models.studies import Study
from coding.reading import Field, key, values
from coding.store import Load, Store
from coding.studies import change_settings

RANDOM = Field("random", ("random", "stratum"))


def random_marks(cells: values.Cells) -> pa.Array:
    """A column named `random` holds yes or no. In any other, the word random means yes too."""
    if key(cells.column) == "random":
        return values.yes_no(cells)
    encoded = values.strings(cells.array).dictionary_encode()
    words = [word.casefold() for word in encoded.dictionary.to_pylist()]
    # Strata are often numbered, and stratum 1 is no yes.
    yes = {} if key(cells.column) == "stratum" else values.YES_NO
    marks = [(key(word) == "random" or yes.get(word, False)) if word else None for word in words]
    doubts = [bool(re.match(r"(?!no[nt]|random$).*random", key(word))) for word in words]
    cells.reject(pa.array(doubts).take(encoded.indices), "may or may not mean random.")
    return pa.array(marks, pa.bool_()).take(encoded.indices)


def check_random(importing: Importing, load: Load) -> None:
    """Marks decide whom every estimate is about, so an import says what they leave out."""
    if "random" not in load.after.names:
        return
    marked = load.after.mask("random")
    if not marked.any():
        raise Refusal(
            f"{importing.table.name} marks no row as random, so nothing could be sampled. If "
            f"“{importing.columns.get('random', 'random')}” means something else, leave it out."
        )
    importing.note(marked.sum(), "Narratives marked as random, from which alone samples are drawn")


def load_random(importing: Importing) -> Imported:
    """The file speaks for the whole study: a narrative that it does not list is not random."""
    with Spool() as spool, Load(importing.study) as load:
        for batch in importing.batches():
            listed = pa.repeat(True, len(batch))
            marks = random_marks(batch["random"]) if "random" in batch.cells else listed
            spool.add(batch.rows, {"id": values.ids(batch["id"]), "random": marks.fill_null(False)})
        positions = importing.positions(spool.column("id"), spool.rows)
        merge = Merge(importing, load, load.before.rows, update=importing.options.update)
        merge.put_spool(spool, positions, {"random": importing.columns.get("random", "")})
        importing.table.problems.check()

        unlisted = np.flatnonzero(~np.isin(np.arange(load.before.rows), positions, kind="table"))
        if not importing.options.update and load.before.mask("random")[unlisted].any():
            raise Refusal(
                f"Some narratives that are marked as random are not in {importing.table.name}. "
                "To replace the marks, import it as an update."
            )
        load.put("random", unlisted, np.zeros(len(unlisted), bool))
        check_random(importing, load)
        summary = f"Marked the random sample among {counted(load.before.rows, 'narrative')}."
        with transaction.atomic():
            if load.changed:
                load.publish()
            return importing.finish("marked the random sample", summary, changed=bool(load.changed))


def describe_corpus(
    *, study: Study, size: int | None, years: float | None, actor: User | None
) -> None:
    """Give the size and the span of the corpus that counts are scaled to."""
    store = Store(study)
    sampled = int(store.mask("random").sum()) if "random" in store.names else 0
    if size is not None and size < sampled:
        raise Refusal(f"The corpus cannot be smaller than its random sample of {sampled:,}.")
    change_settings(study=study, actor=actor, corpus_size=size, corpus_years=years)


UPDATE = ("Replace the marks that the study has", "Samples already drawn keep their population.")
RANDOM_ROWS = Kind(
    "random",
    "the random sample",
    lambda study: [ID, RANDOM],
    load_random,
    {"skip_unknown": SKIP_UNKNOWN, "update": UPDATE},
)
