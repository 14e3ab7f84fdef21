"""Running long work in a django-q2 worker.

Work is a module-level function `work(job, progress, **parameters)`. It may be run again from the
start after a crash, so it must be idempotent. It returns a JSON result, in which `message` and
`url` are shown by the job's page, or `Again` to end its turn and get another.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.tasks import async_task

from coding.errors import Refusal
from coding.models.jobs import Job
from coding.models.studies import Study

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_REPORTS = 0.5


@dataclass(frozen=True)
class Again:
    after_seconds: float = 0


class Cancelled(Exception):
    """Raised by a job's `progress` once someone has asked it to stop."""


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
    async_task("coding.jobs.run_job", job.pk)
    return job


def cancel_job(*, job: Job) -> None:
    jobs = Job.objects.filter(pk=job.pk)
    jobs.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED)
    jobs.update(cancel_asked=True)


def run_job(job_id: int) -> None:
    jobs, now = Job.objects.filter(pk=job_id), timezone.now()
    # A task can be delivered twice: only the worker whose UPDATE matches runs it.
    due = jobs.filter(state=Job.State.QUEUED, not_before__lte=now)
    if not due.update(state=Job.State.RUNNING, heartbeat=now):
        return
    job, reported = jobs.get(), 0.0

    def progress(share: float, step: str) -> None:
        nonlocal reported
        if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            wanted = jobs.filter(cancel_asked=False)
            if not wanted.update(share_done=share, message=step, heartbeat=timezone.now()):
                raise Cancelled

    try:
        result = import_string(job.work)(job, progress, **job.parameters) or {}
    except Cancelled:
        jobs.update(state=Job.State.CANCELLED, message="")
    except Refusal as refusal:
        jobs.update(state=Job.State.FAILED, message=str(refusal))
    except Exception:
        logger.exception("Job %s failed", job_id)
        jobs.update(state=Job.State.FAILED, message="It failed unexpectedly. See the server’s log.")
    else:
        if isinstance(result, Again):
            later = timezone.now() + timedelta(seconds=result.after_seconds)
            jobs.update(state=Job.State.QUEUED, not_before=later)
            async_task("coding.jobs.run_job", job_id)
        else:
            message = result.get("message", "")
            jobs.update(state=Job.State.DONE, share_done=1, message=message, result=result)
