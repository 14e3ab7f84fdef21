"""Jobs for the tests: one that runs until it is released, and one that leaves a mark."""

import os
import time
from pathlib import Path


def work(job, progress, release):
    while not Path(release).exists():
        progress(0.5, f"pid {os.getpid()}")
        time.sleep(0.05)
    return {"message": "Finished."}


def note(job, progress):
    from coding.events import log_event

    log_event(job.study, None, "noted")


def start(site, release):
    site.python(f"""
        from coding.jobs import start_job
        from coding.models.studies import Study
        from tests.faults.slow_work import work
        study, _ = Study.objects.get_or_create(slug="crashes")
        start_job(study=study, actor=None, title="Slow", work=work, release={str(release)!r})
    """)


def worker_pid(site):
    found = site.query("SELECT message FROM coding_job WHERE state = 'running'")
    return int(found[0][0][4:]) if found and found[0][0].startswith("pid ") else None
