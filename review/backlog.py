"""Recording accepted verdicts a few at a time, so that coders work on meanwhile.

A part leaves the backlog in the transaction that records it, so any number of processes may
clear it, and none twice. Every command, job and export does so before it reads the study.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from coding.bulk import insert_rows, read_rows
from coding.database import give_way, refresh_statistics
from coding.jobs import start_job
from coding.models.corpus import Narrative
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.progress import Progress
from coding.trips import few_trips
from review.batches import Queuer
from review.models.work import Assignment, Backlog, Batch, Pair
from review.rows import seats_of, with_narratives
from review.verdicts import Answer, record

VERDICTS_PER_PART = 60
PARTS_WHILE_NOBODY_CODES = 50
SECONDS_BETWEEN_LOOKS = 0.5
# The ids of a narrative, a question and a coder, and the answer.
Entry = tuple[int, int, int, str]


def split(entries: Iterable[Entry]) -> list[str]:
    """Parts as JSON, each of whole narratives."""
    parts: list[list[Entry]] = []
    for _, together in groupby(entries, itemgetter(0)):
        if not parts or len(parts[-1]) >= VERDICTS_PER_PART:
            parts.append([])
        parts[-1] += together
    return [json.dumps(part, separators=(",", ":")) for part in parts]


def add(study: Study, parts: Sequence[str]) -> None:
    """Under the study's lock. Call `clear` after the commit; a job stands by in case of a crash."""
    insert_rows(Backlog, ["entries"], [(part,) for part in parts[1:]], study_id=study.pk)
    if parts:
        _record(study, json.loads(parts[0]))
    if parts[1:]:
        start_job(study=study, actor=None, title="Recording verdicts", work=standby)
        _put_off_standby(study)


def standby(job: Job, progress: Progress) -> dict[str, Any]:
    """Every job clears the backlog before its own work, and this one has no other."""
    return {"message": "The verdicts of the accepted file are all recorded."}


def _standing_by(study: Study) -> QuerySet[Job]:
    work = f"{__name__}.{standby.__name__}"
    return Job.objects.filter(study=study, state=Job.State.QUEUED, work=work)


def _put_off_standby(study: Study) -> None:
    """Or it would hold a worker, only to watch."""
    now, silence = timezone.now(), timedelta(seconds=settings.JOB_SILENCE_SECONDS)
    _standing_by(study).filter(not_before__lt=now + silence).update(not_before=now + 2 * silence)


def clear(study: Study, **_: Any) -> None:
    """Returns once no part waits. It also receives `reading_begins`.

    With two processes recording, coders would wait twice as long. So one that finds itself
    overtaken only watches, until the other is done or has stopped.
    """
    waiting = Backlog.objects.filter(study=study).order_by("pk").values_list("pk", flat=True)
    first = waiting.first()
    while first is not None:
        expected = _record_from(study, first)
        while (first := waiting.first()) not in (expected, None):
            expected = first
            time.sleep(SECONDS_BETWEEN_LOOKS)


def _record_from(study: Study, first: int) -> int | None:
    """The part that is next after this turn. None if there is none, or `first` is already gone."""
    waiting = Backlog.objects.filter(study=study).order_by("pk")
    held = Assignment.objects.filter(state=Assignment.State.OPEN, expires__gt=timezone.now())
    most = 1 if held.exists() else PARTS_WHILE_NOBODY_CODES
    with transaction.atomic(), few_trips():
        study.lock()
        parts = dict(waiting.values_list("pk", "entries")[:most])
        if first not in parts:
            return None
        _record(study, [*json.loads(part) for part in parts.values()])
        waiting.filter(pk__in=parts).delete()
        following = waiting.values_list("pk", flat=True).first()
        if following is None:
            _standing_by(study).delete()
    _put_off_standby(study)
    refresh_statistics()
    give_way()
    return following


def _record(study: Study, entries: Sequence[Entry]) -> None:
    """If other coders have filled a pair since the check, its verdict is kept as a spare."""
    found = Narrative.objects.filter(pk__in={entry[0] for entry in entries})
    narratives = set(found.exclude(status=Narrative.Status.ERASED).values_list("pk", flat=True))
    entries = [entry for entry in entries if entry[0] in narratives]
    pairs = _pairs(narratives)
    unasked = defaultdict(list)
    for narrative, question, *_ in entries:
        if (narrative, question) not in pairs:
            unasked[narrative].append(question)
    if unasked:
        batch, _made = Batch.objects.get_or_create(
            study=study,
            purpose=Batch.Purpose.IMPORTED,
            defaults={"name": "Coded elsewhere", "priority": Batch.Priority.LOW},
        )
        Queuer(batch, seed=0, fillers=False).add(unasked)
        pairs = _pairs(narratives)
    answers = [Answer(pairs[n, question], coder, value) for n, question, coder, value in entries]
    record(study, answers, seats_of(answer.pair for answer in answers))


def _pairs(narratives: set[int]) -> dict[tuple[int, int], Pair]:
    pairs = with_narratives(read_rows(Pair, "narrative_id", narratives))
    return {(pair.narrative_id, pair.question_id): pair for pair in pairs}
