"""Finds jobs that no worker is seeing to: lost from the queue, due again, or left by a crash."""

from collections import Counter
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from coding.imports.uploads import expire_uploads
from coding.jobs import cut_short, offer
from coding.models.jobs import Job

SECONDS_BETWEEN_SWEEPS = 0.5
SWEEPS_BETWEEN_TIDYING = 1200


class Sweeper:
    """Any number may run at once.

    Silence is counted in sweeps, not by the clock, so that a sleeping laptop, a database outage
    or another machine's wrong time never makes a live worker look dead.
    """

    def __init__(self) -> None:
        self.silent: Counter[tuple[int, datetime]] = Counter()
        self.sweeps = 0

    def sweep(self) -> None:
        self._recover_running()
        self._offer_queued()
        self.sweeps += 1
        if self.sweeps % SWEEPS_BETWEEN_TIDYING == 20:
            expire_uploads()
            SessionStore.clear_expired()

    def _recover_running(self) -> None:
        running = Job.objects.filter(state=Job.State.RUNNING)
        beats = running.values_list("pk", "heartbeat")
        self.silent = Counter({beat: self.silent[beat] + 1 for beat in beats})
        limit = settings.JOB_SILENCE_SECONDS / SECONDS_BETWEEN_SWEEPS
        for (job_id, heartbeat), sweeps in self.silent.items():
            if sweeps <= limit / 2:
                continue
            # On SQLite this waits out a long write, which holds up the worker's heartbeat too.
            with transaction.atomic():
                dead = running.filter(pk=job_id, heartbeat=heartbeat)
                if sweeps > limit and (job := dead.first()) and dead.update(**cut_short(job)):
                    offer(job_id)

    def _offer_queued(self) -> None:
        now = timezone.now()
        long_ago = now - timedelta(seconds=settings.JOB_SILENCE_SECONDS / 3)
        unoffered = Q(heartbeat__lt=F("not_before")) | Q(heartbeat__lt=long_ago)
        due = Job.objects.filter(unoffered, state=Job.State.QUEUED, not_before__lte=now)
        for job_id in list(due.values_list("pk", flat=True)):
            with transaction.atomic():
                if due.filter(pk=job_id).update(heartbeat=now):
                    offer(job_id)
