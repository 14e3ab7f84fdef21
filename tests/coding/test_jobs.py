import errno
import subprocess
import sys
import threading
import time
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from django_q.models import OrmQ

from coding import jobs
from coding.errors import Refusal
from coding.jobs import Again, cancel_job, run_job, start_job
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.sweeper import Sweeper

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def job_doing(monkeypatch, settings):
    settings.JOB_SILENCE_SECONDS = 1
    study = Study.objects.create(slug="crashes")

    def start(work):
        monkeypatch.setattr(jobs, "import_string", lambda path: work)
        return start_job(study=study, actor=None, title="Work", work=work)

    return start


def now(job):
    job.refresh_from_db()
    return job.state


def sweep(times, sweeper=None):
    sweeper = sweeper or Sweeper()
    for _ in range(times):
        sweeper.sweep()


def failing(error):
    def work(job, progress):
        raise error

    return work


def test_a_job_delivered_twice_at_once_and_again_later_runs_once(job_doing):
    runs, together = [], threading.Barrier(4)
    job = job_doing(lambda job, progress: runs.append(1))

    def deliver():
        together.wait()
        run_job(job.pk)
        connection.close()

    threads = [threading.Thread(target=deliver) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    run_job(job.pk)
    assert (runs, now(job)) == ([1], "done")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (Refusal("Row 3 is wrong."), "Row 3 is wrong."),
        (OSError(errno.ENOSPC, "No space"), "disk is full"),
        (ValueError("JOHN SMITH"), "failed unexpectedly"),
    ],
)
def test_a_failure_is_shown(job_doing, error, message):
    job = job_doing(failing(error))
    run_job(job.pk)
    assert now(job) == "failed" and message in job.message


def test_an_outage_is_retried_but_not_for_ever(job_doing):
    job, states = job_doing(failing(OperationalError("connection lost"))), []
    for _ in range(3):
        run_job(job.pk)
        states.append(now(job))
    assert states == ["queued", "queued", "failed"] and "database" in job.message


def test_a_dead_workers_job_is_offered_again_and_fails_the_third_time(job_doing):
    job, states = job_doing(lambda job, progress: None), []
    for _ in range(3):
        Job.objects.update(state="running")
        sweep(2, sweeper := Sweeper())
        assert now(job) == "running"
        sweep(1, sweeper)
        states.append(now(job))
    assert states == ["queued", "queued", "failed"] and "interrupted 3 times" in job.message
    assert OrmQ.objects.count() >= 3


def test_a_dead_workers_job_can_still_be_cancelled(job_doing):
    job = job_doing(lambda job, progress: None)
    Job.objects.update(state="running")
    cancel_job(job=job)
    sweep(3)
    assert now(job) == "cancelled"


def test_silent_work_keeps_its_heartbeat(job_doing):
    def work(job, progress):
        first, deadline = job.heartbeat, time.monotonic() + 60
        while now(job) and job.heartbeat == first and time.monotonic() < deadline:
            time.sleep(0.05)
        return {"beat": job.heartbeat > first}

    job = job_doing(work)
    run_job(job.pk)
    assert now(job) == "done" and job.result == {"beat": True}


def test_a_worker_given_up_for_dead_stops_and_changes_nothing(job_doing):
    went_on = []

    def work(job, progress):
        Job.objects.update(claim=None, message="the other worker's")
        progress(0.5, "late")
        went_on.append(True)

    job = job_doing(work)
    run_job(job.pk)
    assert (now(job), job.message, went_on) == ("running", "the other worker's", [])


def test_a_shutdown_hands_the_job_back_without_blame(job_doing):
    def work(job, progress):
        jobs.stopping.value = True
        progress(0.5, "half")

    job = job_doing(work)
    try:
        run_job(job.pk)
    finally:
        jobs.stopping.value = False
    assert (now(job), job.attempts) == ("queued", 0)


def test_a_job_that_waits_is_offered_once_when_it_is_due(job_doing, monkeypatch, settings):
    settings.JOB_SILENCE_SECONDS = 30
    job = job_doing(lambda job, progress: Again(60))
    Job.objects.update(attempts=2)
    run_job(job.pk)
    sweep(1)
    assert (now(job), job.attempts, OrmQ.objects.count()) == ("queued", 0, 1)
    later = timezone.now() + timedelta(seconds=61)
    monkeypatch.setattr(timezone, "now", lambda: later)
    sweep(2)
    assert OrmQ.objects.count() == 2


def test_the_queues_locks_do_not_outlive_a_killed_process():
    code = "import django, multiprocessing as m; django.setup(); print(m.Lock()._semlock.name)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "None\n"
