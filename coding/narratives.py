"""Narratives as people read them: taken from the store when first needed, and redacted."""

import re
from collections.abc import Sequence
from operator import attrgetter

import numpy as np
from django.db import transaction

from coding.bulk import insert_rows
from coding.models.corpus import Narrative, Run
from coding.models.studies import PRIVACY_SCREEN, Study
from coding.redaction import redact
from coding.signals import narratives_changed, narratives_needed
from coding.store import Store

WITHHOLD_ABOVE = 0.2
SCREEN_REASON = f"A run’s {PRIVACY_SCREEN} is above {WITHHOLD_ABOVE}."
READ_AT_ONCE, SAVED_AT_ONCE = 10_000, 500


def redacted(study: Study, narrative: Narrative) -> str:
    """The only form of a narrative's text that a page, the API or a scorer may be given."""
    return _redact(study, narrative.original, narrative.hidden, at_least=1)


def redacted_remark(study: Study, narrative: Narrative, remark: str) -> str:
    """A note or a reason may quote what is hidden in its narrative."""
    return remark and _redact(study, remark, narrative.hidden, at_least=0)


def _redact(study: Study, original: str, hidden: Sequence[str], at_least: int) -> str:
    """Each hidden passage is known to stand in the text `at_least` so many times."""
    text, passages = redact(original, study.redaction_patterns), []
    for passage in hidden:
        if len(find_passage(text, passage)) >= max(at_least, len(find_passage(original, passage))):
            passages.append(passage)
        else:  # a rule or a pattern has changed part of it, which must not uncover the rest
            passages += re.findall(r"\w+", re.sub(r"\[[A-Z ]+\]", " ", passage))
    return _hide(text, passages)


def find_passage(text: str, passage: str) -> list[tuple[int, int]]:
    """Where it stands as whole words, whatever its spacing and letter case."""
    words = r"\s+".join(map(re.escape, passage.split()))
    return [found.span() for found in re.finditer(rf"(?<!\w){words}(?!\w)", text, re.IGNORECASE)]


def _hide(text: str, passages: Sequence[str]) -> str:
    """All are found before any is replaced, since two may overlap."""
    pieces, done = [], 0
    for start, end in sorted(span for passage in passages for span in find_passage(text, passage)):
        if start >= done:
            pieces += [text[done:start], "[REDACTED]"]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def narrative_ids(study: Study, positions: Sequence[int]) -> dict[int, int]:
    """The id of the current `Narrative` row at each position, made where there is none."""
    known = _current_ids(study, positions)
    missing = sorted(set(positions) - known.keys())
    for start in range(0, len(missing), READ_AT_ONCE):
        store, part = Store(study), missing[start : start + READ_AT_ONCE]
        rows = store.take(["id", "text"], part).to_pylist()
        made = [
            Narrative(study=study, position=at, key=row["id"] or "", original=row["text"] or "")
            for at, row in zip(part, rows, strict=True)
        ]
        for narrative, failed in zip(made, fail_screen(study, part), strict=True):
            if not narrative.original:
                narrative.status = Narrative.Status.ERASED
            elif failed:
                narrative.status = Narrative.Status.WITHHELD
                narrative.withheld_reason = SCREEN_REASON
        for first in range(0, len(made), SAVED_AT_ONCE):
            _save(store, made[first : first + SAVED_AT_ONCE])
    return known | _current_ids(study, missing)


def _current_ids(study: Study, positions: Sequence[int]) -> dict[int, int]:
    current = Narrative.objects.filter(study=study, stale=False)
    found: dict[int, int] = {}
    for start in range(0, len(positions), READ_AT_ONCE):
        rows = current.filter(position__in=positions[start : start + READ_AT_ONCE])
        found.update(rows.values_list("position", "pk"))
    return found


@transaction.atomic
def _save(store: Store, narratives: list[Narrative]) -> None:
    store.study.lock()
    # Text that was amended or erased since it was read must not come back as a row.
    store.check_text()
    narratives_needed.send(Narrative, study=store.study, narratives=narratives)
    made_meanwhile = _current_ids(store.study, [narrative.position for narrative in narratives])
    names = ("position", "key", "original", "status", "withheld_reason")
    rows = (attrgetter(*names)(n) for n in narratives if n.position not in made_meanwhile)
    insert_rows(Narrative, names, rows, study_id=store.study.pk)


@transaction.atomic
def change_narratives(study: Study, ids: Sequence[int], **fields: object) -> None:
    """Set `status`, `stale` or other fields, so that the narratives' pairs follow at once."""
    study.lock()
    for start in range(0, len(ids), SAVED_AT_ONCE):
        part = list(ids[start : start + SAVED_AT_ONCE])
        Narrative.objects.filter(study=study, pk__in=part).update(**fields)
        narratives_changed.send(Narrative, study=study, narrative_ids=part)


def apply_privacy_screen(study: Study) -> None:
    """Withhold the narratives in use that fail a run's screen. Call it when a run is published."""
    exposed = Narrative.objects.filter(
        study=study,
        status__in=[Narrative.Status.READABLE, Narrative.Status.SCREENING],
        released=False,
        stale=False,
    )
    rows = np.array(exposed.values_list("pk", "position"), dtype=np.int64).reshape(-1, 2)
    failed = rows[fail_screen(study, rows[:, 1].tolist()), 0].tolist()
    change_narratives(
        study, failed, status=Narrative.Status.WITHHELD, withheld_reason=SCREEN_REASON
    )


def fail_screen(study: Study, positions: list[int]) -> list[bool]:
    failed = np.zeros(len(positions), dtype=bool)
    for run in Run.objects.filter(study=study, column__name=PRIVACY_SCREEN, column__pin=""):
        answers = Store(study, run).take([PRIVACY_SCREEN], positions)[PRIVACY_SCREEN]
        failed |= answers.to_numpy() > WITHHOLD_ABOVE
    return failed.tolist()
