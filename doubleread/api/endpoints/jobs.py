"""Long work in the background."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.shortcuts import get_object_or_404

from coding.jobs import cancel_job
from coding.models.jobs import Job
from coding.models.studies import Member
from doubleread.api.endpoint import ANALYST, endpoint
from doubleread.api.shapes import Json


class JobOut:
    id: int
    title: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    active: Annotated[bool, "False once it is done, failed or cancelled."]
    share_done: float
    message: Annotated[str, "The current step, the outcome, or why it failed."]
    result: Json
    created: datetime


@endpoint("GET jobs/", ANALYST, gives=JobOut, paged=True)
def list_jobs(member: Member) -> Any:
    """The study's jobs, the latest first."""
    return Job.objects.filter(study=member.study).order_by("-pk")


@endpoint("GET jobs/<int:job_id>/", ANALYST, gives=JobOut)
def get_job(member: Member, job_id: int) -> Job:
    """A job's progress or outcome."""
    return get_object_or_404(list_jobs(member), pk=job_id)


@endpoint("POST jobs/<int:job_id>/cancel/", ANALYST, gives=JobOut)
def cancel(member: Member, job_id: int) -> Job:
    """Ask a job to stop."""
    cancel_job(job=get_job(member, job_id))
    return get_job(member, job_id)
