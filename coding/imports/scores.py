"""Importing a model's probabilities as a run."""

from contextlib import ExitStack

import numpy as np
import pyarrow.compute as pc
from django.db import transaction

from coding.codebooks import current_document
from coding.errors import Refusal
from coding.imports.amending import stale_positions
from coding.imports.importing import SKIP_UNKNOWN, Imported, Importing, Kind, counted
from coding.imports.merging import Merge
from coding.imports.random_rows import check_random
from coding.imports.score_layouts import Layout, score_fields
from coding.imports.spool import Spool
from coding.models.corpus import Run
from coding.models.studies import PRIVACY_SCREEN
from coding.narratives import apply_privacy_screen
from coding.reading import values
from coding.reading.columns import listed
from coding.reading.problems import Rows
from coding.scoring.answers import Questions, columns, options
from coding.store import Load


def load_scores(importing: Importing) -> Imported:
    """Make the run, or add to the one that has its name."""
    study, run = importing.study, _run(importing)
    questions = current_document(study)["questions"]
    layout, model_id = Layout(importing, questions), importing.options.model_id or run.model_id
    with ExitStack() as stack:
        spools: dict[str, Spool] = {}
        for batch in importing.batches():
            if "model" in batch.cells:
                model_id = _one_model(batch["model"], model_id)
            for part, rows, found in layout.parts(batch):
                if part not in spools:
                    spools[part] = stack.enter_context(Spool())
                spools[part].add(rows, found)
        if run.model_id not in ("", model_id):
            raise Refusal(f"Run “{run.name}” is of the model {run.model_id}. Use another name.")

        load = stack.enter_context(Load(study, run))
        merge = Merge(importing, load, load.before.rows, update=importing.options.update)
        stale = np.array([]) if importing.options.update else stale_positions(run)
        row_of = np.zeros(load.before.rows, np.int64)
        for done, spool in enumerate(spools.values()):
            positions = importing.positions(spool.column("id"), spool.rows)
            importing.note(
                (outdated := np.isin(positions, stale)).sum(),
                "Rows left out because their narrative was amended since this run scored it "
                "(if they are for the new text, import them as an update)",
            )
            positions[outdated] = -1
            row_of[positions[positions >= 0]] = spool.rows[positions >= 0]
            names = [name for name in [*columns(questions), "random"] if name in spool.pieces]
            span = done / len(spools), (done + 1) / len(spools)
            merge.put_spool(spool, positions, {name: layout.header(name) for name in names}, span)
        importing.table.problems.check()
        _check_options(importing, load, questions, row_of)
        summary = _summary(importing, load, layout, merge, row_of)
        check_random(importing, load)

        changed = bool(load.changed) or model_id != run.model_id
        with transaction.atomic():
            if changed:
                load.publish()
                Run.objects.filter(pk=run.pk).update(model_id=model_id)
                apply_privacy_screen(study)
            return importing.finish("imported probabilities", summary, changed=changed)


def _run(importing: Importing) -> Run:
    name = importing.options.run.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Refusal("Give the run a name of up to 100 characters.")
    if len(importing.options.model_id) > 200 or not importing.options.model_id.isprintable():
        raise Refusal("A model id has up to 200 characters.")
    found = Run.objects.filter(study=importing.study, name=name).first()
    if hasattr(found, "scoring"):
        raise Refusal(f"Run “{name}” was scored here, and takes no file. Use another name.")
    return found or Run(study=importing.study, name=name)


def _one_model(cells: values.Cells, model_id: str) -> str:
    given = values.texts(cells)
    named = pc.not_equal(given, "")
    cells.reject(pc.greater(pc.utf8_length(given), 200), "is not a model id.")
    if named.true_count:
        model_id = model_id or given.filter(named)[0].as_py()[:200]
        other = pc.and_(named, pc.not_equal(given, model_id))
        shown = model_id if len(model_id) <= 60 else "another"
        cells.reject(other, f"is not the run’s model, which is {shown}. A run has one model.")
    return model_id


def _check_options(importing: Importing, load: Load, questions: Questions, row_of: Rows) -> None:
    """An answer to a choice or a score needs every option, adding up to 1."""
    for name, question in questions.items():
        shares = columns({name: question})
        if options(question) and set(shares) & set(load.changed):
            total, given = np.zeros(len(row_of)), np.zeros(len(row_of), np.int64)
            for p in map(load.after.numbers, shares):
                total += np.nan_to_num(p)
                given += ~np.isnan(p)
            # On a grid of 0.01 with no zero, each option can be off by one step.
            wrong = (given < len(shares)) | (abs(total - 1) > 0.02 + 0.01 * len(shares))
            cause = f"{name} needs a probability for each of its options, adding up to 1."
            importing.table.problems.add(row_of[wrong & (given > 0) & (row_of > 0)], cause)
    importing.table.problems.check()


def _summary(importing: Importing, load: Load, layout: Layout, merge: Merge, row_of: Rows) -> str:
    # One column stands for each question.
    held = {name.partition(":")[0]: name for name in load.after.names if name != "random"}
    if not held:
        raise Refusal(f"{importing.table.name} holds no probability for this study.")
    in_file = np.flatnonzero(row_of)
    patchy = [name for name in held.values() if merge.filled.get(name) != len(in_file)]
    gaps = sum(np.isnan(load.after.numbers(name))[in_file].sum() for name in patchy)
    importing.note(gaps, "Pairs with no probability, which stay missing")
    importing.note(layout.unanswered, "Lines left out because they hold no answers")
    importing.note_unused("p_", "p ")
    if strange := sorted(layout.strange):
        importing.notes.append(f"Not in the codebook, so not imported: {listed(strange, 8)}.")
    if absent := [name for name in layout.questions if name not in {*held, PRIVACY_SCREEN}]:
        importing.notes.append(f"The run has nothing for {listed(absent, 8)}.")
    return (
        f"Imported probabilities for {counted(merge.written.sum(), 'narrative')} into run "
        f"“{importing.options.run.strip()}”, which has {counted(len(held), 'question')}."
    )


SCORES = Kind(
    "scores",
    "probabilities",
    lambda study: score_fields(current_document(study)["questions"]),
    load_scores,
    {
        "run": ("Run name", "A new name makes a run. The name of an earlier run adds to it."),
        "model_id": ("Model id", "Optional. The exact model and version, if no column gives it."),
        "skip_unknown": SKIP_UNKNOWN,
        "update": (
            "Replace probabilities that differ or are stale",
            "Samples already drawn keep those that they were drawn with.",
        ),
    },
)
