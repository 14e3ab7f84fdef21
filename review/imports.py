"""Imports as they concern review: files of verdicts, and what follows from changed data."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
from django.db import transaction
from django.dispatch import receiver

from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.faults import DATABASE_FAULTS, explain
from coding.imports.importing import ID, Imported, Importing, Kind, counted
from coding.imports.kinds import KINDS
from coding.imports.signals import data_changed, narratives_erased
from coding.models.studies import NO, UNCLEAR, YES, Member, Question, Study
from coding.reading import Field, key, values
from coding.store import Store
from review import backlog
from review.elsewhere import Coded, Rejected, check
from review.models.routes import Route
from review.models.work import Assignment, Pair, Ruling, Seat, Verdict
lazy from review.routing.advance import advance_routes

# They are checked together, in memory.
MOST_ROWS = 250_000
UNFINISHED = "The file was accepted: its verdicts will be recorded before any audit or export."
FIELDS = [
    ID,
    Field("question", ("question", "variable"), required=True),
    Field("coder", ("coder", "user|username|rater|annotator"), required=True),
    Field("verdict", ("verdict", "answer|label|value"), required=True),
    # In an export of verdicts, this is no for one that was corrected later.
    Field("counts"),
    Field("question_version"),
]


def load_verdicts(importing: Importing) -> Imported:
    study, problems = importing.study, importing.table.problems
    read = list(_read(importing))
    if not read:
        problems.check()
        raise Refusal(" ".join([f"{importing.table.name} holds no verdicts.", *importing.remarks]))
    rows = np.array([item[0] for item in read])
    positions = importing.positions(pa.array([item[1] for item in read], pa.string()), rows)
    empty = (positions >= 0) & Store(study).mask("empty")[positions]
    problems.add(rows[empty], "This narrative has no text.")
    problems.check()

    verdicts = [Coded(at, *item[2:]) for at, item in zip(positions.tolist(), read, strict=True)]
    stale = np.zeros(len(rows), bool) if importing.options.update else _stale(importing, verdicts)
    importing.note(
        stale.sum(),
        "Verdicts left out because they were given before their narrative was amended "
        "(if they hold for the new text, import them as an update)",
    )
    kept = (positions >= 0) & ~stale
    rows, verdicts = rows[kept], list(compress(verdicts, kept))
    try:
        checked = check(study, verdicts)
    except Rejected as rejected:
        problems.add(rows[list(rejected.causes)], list(rejected.causes.values()))
        problems.check()
        raise
    importing.saving(0.2)
    with transaction.atomic():
        checked.accept()
        summary = f"Imported {counted(checked.count, 'verdict')}."
        imported = importing.finish("imported verdicts", summary, changed=bool(checked.count))
    try:
        backlog.clear(study)
    except DATABASE_FAULTS as fault:
        cause = explain(fault) or "It failed unexpectedly."
        raise Refusal(f"{cause} {UNFINISHED}") from fault
    return imported


def _read(importing: Importing) -> Iterator[tuple[int, str, Question, Member, str]]:
    questions = current_questions(importing.study)
    by_name = {key(q.name): q for q in questions} | {q.name: q for q in questions}
    # A sample is still asked in the wording that it was drawn under.
    by_version = {(q.name, q.version): q for q in importing.study.question_set.all()}
    spellings = {question.pk: _spellings(question) for question in by_version.values()}
    team = Member.objects.filter(study=importing.study, is_coder=True).select_related("user")
    coders = {member.user.username.casefold(): member for member in team}
    blank = superseded = reworded = 0
    for batch in importing.batches():
        if importing.rows > MOST_ROWS:
            raise Refusal(
                f"{importing.table.name} has more than the limit of {MOST_ROWS:,} verdicts. "
                "Split it and import the parts one by one."
            )
        faults = {name: np.zeros(len(batch), bool) for name in ("question", "coder", "verdict")}
        cells = [values.texts(batch[name]).to_pylist() for name in faults]
        ids = values.ids(batch["id"]).to_pylist()
        counts = values.yes_no(batch["counts"]).to_pylist() if "counts" in batch.cells else []
        versioned = "question_version" in batch.cells
        versions = values.numbers(batch["question_version"]).to_pylist() if versioned else []
        for index, (name, username, word) in enumerate(zip(*cells, strict=True)):
            if counts and counts[index] is False:
                superseded += 1
                continue
            question = by_name.get(name) or by_name.get(key(name))
            version = versions[index] if versions else None
            if version:
                question = by_version.get((question.name if question else name, version), question)
            coder = coders.get(username.casefold())
            value = question and spellings[question.pk].get(word.casefold())
            if question and version not in (None, question.version):
                reworded += 1
            elif question and coder and value:
                yield int(batch.rows[index]), ids[index], question, coder, value
            elif not word:
                blank += 1
            else:
                faults["question" if not question else "verdict" if coder else "coder"][index] = (
                    True
                )
        batch["question"].reject(faults["question"], "is not a question in the codebook.")
        batch["coder"].reject(faults["coder"], "is not a coder in this study.")
        batch["verdict"].reject(faults["verdict"], "is not an answer to this row’s question.")
    importing.note(blank, "Rows left out because their verdict is empty")
    importing.note(superseded, "Rows left out because their verdict no longer counts")
    importing.note(
        reworded, "Rows left out because the study has no such version of their question"
    )


def _spellings(question: Question) -> dict[str, str]:
    found = dict.fromkeys(["u", "?", "unsure"], UNCLEAR)
    if question.kind == Question.Kind.PRESENCE:
        found |= {word: YES if means else NO for word, means in values.YES_NO.items()}
    if question.gate:
        found[question.closed_value.casefold()] = question.closed_value
    for option in question.options:
        found |= dict.fromkeys([option.label.casefold(), f"{option.value}.0"], option.value)
    return found | {option.value.casefold(): option.value for option in question.options}


def _stale(importing: Importing, verdicts: list[Coded]) -> np.ndarray:
    """Marks those that are on record for an earlier text: an old file must not revive them."""
    seats = Seat.objects.filter(pair__study=importing.study, pair__narrative__stale=True)
    old = set(seats.values_list("pair__narrative__position", "pair__question", "coder", "value"))
    return np.array([(v.position, v.question.pk, v.coder.pk, v.value) in old for v in verdicts])


@receiver(data_changed)
def _advance(study: Study, **_: Any) -> list[str]:
    if not Route.objects.filter(study=study).exists():
        return []
    return advance_routes(study)


@receiver(narratives_erased)
def _forget(study: Study, narrative_ids: list[int], **_: Any) -> None:
    """Its pairs stay, since samples are frozen. `settle` then finds them withheld."""
    for model in (Verdict, Ruling, Seat):
        model.objects.filter(pair__narrative__in=narrative_ids).delete()
    Pair.objects.filter(narrative__in=narrative_ids).update(ruled="", corrected_after_ruling=False)
    Assignment.objects.filter(narrative__in=narrative_ids).update(note="")


UPDATE = (
    "These verdicts hold for amended narratives too",
    "Otherwise a verdict that is on record for an earlier text is left out.",
)
VERDICTS = KINDS["verdicts"] = Kind(
    "verdicts", "verdicts", lambda study: FIELDS, load_verdicts, {"update": UPDATE}
)
