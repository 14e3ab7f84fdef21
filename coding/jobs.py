"""Running long work in a django-q2 worker.

Work is a module-level function `work(job, progress, **parameters)`. It may be run again from the
start after a crash, so it must be idempotent. It returns a JSON result, in which `message` and
`url` are shown by the job's page, or `Again` to end its turn and get another.
"""

import logging
import multiprocessing
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.tasks import async_task

from coding.database import refresh_statistics
from coding.errors import Refusal
from coding.faults import DATABASE_AWAY, DATABASE_FAULTS, explain
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.signals import reading_begins

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_REPORTS = 0.5
MAX_ATTEMPTS = 3
# Set by the process that forks the workers. It has no lock, which a killed worker could keep.
stopping = multiprocessing.RawValue("b", False)


@dataclass(frozen=True)
class Again:
    after_seconds: float = 0


class Cancelled(Exception):
    """Raised by a job's `progress` once someone has asked it to stop."""


class Interrupted(BaseException):
    """Raised by `progress` when the server is stopping, or another worker has taken the job."""


@transaction.atomic
def start_job(
    *,
    study: Study,
    actor: User | None,
    title: str,
    work: Callable[..., dict[str, Any] | Again | None],
    **parameters: Any,
) -> Job:
    job = Job.objects.create(
        study=study,
        actor=actor,
        title=title[:300],
        work=f"{work.__module__}.{work.__name__}",
        parameters=parameters,
    )
    offer(job.pk)
    return job


def offer(job_id: int) -> None:
    async_task("coding.jobs.run_job", job_id)


def cancel_job(*, job: Job) -> None:
    jobs = Job.objects.filter(pk=job.pk)
    jobs.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED)
    jobs.update(cancel_asked=True)


def cut_short(job: Job) -> dict[str, Any]:
    """What becomes of a job after a crash: another turn, unless it may be the cause."""
    if job.cancel_asked:
        return {"state": Job.State.CANCELLED, "message": ""}
    if job.attempts + 1 >= MAX_ATTEMPTS:
        message = f"It was interrupted {MAX_ATTEMPTS} times. The server may be short of memory."
        return {"state": Job.State.FAILED, "message": message}
    return {**_requeued(), "attempts": job.attempts + 1, "message": "Interrupted. Starting again…"}


def run_job(job_id: int) -> None:
    if stopping.value:
        return
    claim, now = uuid.uuid4(), timezone.now()
    # A task can be delivered twice: only the worker whose UPDATE matches runs it.
    due = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, not_before__lte=now)
    if not due.update(state=Job.State.RUNNING, claim=claim, heartbeat=now):
        return
    mine = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, claim=claim)
    with _heartbeat(mine):
        outcome = _take_turn(mine.get(), mine)
        refresh_statistics()
        # A restarting database or a full disk may clear. If not, the sweeper takes over.
        for _ in range(settings.JOB_SILENCE_SECONDS):
            try:
                return _record(job_id, mine, outcome)
            except DATABASE_FAULTS:
                connection.close()
                time.sleep(1)


def _take_turn(job: Job, mine: QuerySet[Job]) -> dict[str, Any]:
    """The job's fields once its work has ended, however that was."""
    reported = 0.0

    def progress(share: float, step: str) -> None:
        nonlocal reported
        if stopping.value:
            raise Interrupted
        if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            wanted = mine.filter(cancel_asked=False)
            if not wanted.update(share_done=share, message=step, heartbeat=timezone.now()):
                raise Cancelled if mine.exists() else Interrupted

    try:
        reading_begins.send(Job, study=job.study)
        result = import_string(job.work)(job, progress, **job.parameters) or {}
    except Interrupted:
        return {**_requeued(), "message": ""}
    except Cancelled:
        return {"state": Job.State.CANCELLED, "message": ""}
    except Refusal as refusal:
        return {"state": Job.State.FAILED, "message": str(refusal)}
    except Exception as error:
        logger.exception("Job %s failed", job.pk)
        cause = explain(error) or "It failed unexpectedly. See the server’s log."
        if cause == DATABASE_AWAY and job.attempts + 1 < MAX_ATTEMPTS:
            return cut_short(job)
        return {"state": Job.State.FAILED, "message": cause}
    if isinstance(result, Again):
        return {**_requeued(result.after_seconds), "attempts": 0}
    message = result.get("message", "")
    return {"state": Job.State.DONE, "share_done": 1, "message": message, "result": result}


def _requeued(after_seconds: float = 0) -> dict[str, Any]:
    now = timezone.now()
    later = now + timedelta(seconds=after_seconds)
    return {"state": Job.State.QUEUED, "heartbeat": now, "not_before": later}


@transaction.atomic
def _record(job_id: int, mine: QuerySet[Job], outcome: dict[str, Any]) -> None:
    # A job that is to wait is offered by the sweeper, once it is due.
    at_once = outcome["state"] == Job.State.QUEUED and outcome["not_before"] == outcome["heartbeat"]
    if mine.update(**outcome) and at_once:
        offer(job_id)


@contextmanager
def _heartbeat(mine: QuerySet[Job]) -> Iterator[None]:
    """Show that the worker lives, also while its work has no progress to report."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(settings.JOB_SILENCE_SECONDS / 6):
            try:
                mine.update(heartbeat=timezone.now())
            except DATABASE_FAULTS:
                connection.close()
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
