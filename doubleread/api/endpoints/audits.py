"""Running an audit, and reading the ones that are kept."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from audit import snapshots
from audit.models import Snapshot
from audit.pages.report import snapshot_report
from coding.models.jobs import Job
from coding.models.studies import Member
from doubleread.api.endpoint import ANALYST, endpoint
from doubleread.api.endpoints.jobs import JobOut
from doubleread.api.shapes import From, Json


class AuditOut:
    id: int
    sample: Annotated[int, From("sample.number")]
    run: str
    created: datetime
    interim: Annotated[bool, "Some sampled pairs were still open."]
    labels: int


class ResultsOut:
    audit: AuditOut
    changes: Annotated[list[str], "What has changed since, which a new audit would take in."]
    results: Annotated[Json, "The same as `audit --json` prints."]


@endpoint("GET audits/", ANALYST, gives=AuditOut, paged=True)
def list_audits(member: Member) -> Any:
    """The audits that are kept, the latest first."""
    return snapshots.snapshots_of(member.study).defer("source", "maps")


@endpoint("POST audits/", ANALYST, gives=JobOut, status=202)
def start_audit(
    member: Member,
    *,
    sample: Annotated[int | None, "By default the latest."] = None,
    run: Annotated[str | None, "By default the one that the sample was drawn from."] = None,
    precision: Annotated[float, "The target of the review budget."] = snapshots.TARGET,
) -> Job:
    """Run an audit. The finished job has the audit's id in `result.snapshot`."""
    study, actor = member.study, member.user
    return snapshots.start_audit(study=study, actor=actor, sample=sample, run=run, target=precision)


def _snapshot(member: Member, audit_id: int) -> Snapshot:
    return get_object_or_404(snapshots.snapshots_of(member.study), pk=audit_id)


@endpoint("GET audits/<int:audit_id>/", ANALYST, gives=ResultsOut)
def get_audit(member: Member, audit_id: int) -> Json:
    """An audit's full results."""
    found = _snapshot(member, audit_id)
    return {
        "audit": found,
        "changes": snapshots.changes_since(found),
        "results": found.results_today(),
    }


@endpoint("GET audits/<int:audit_id>/report/", ANALYST, gives=bytes)
def get_report(member: Member, audit_id: int) -> HttpResponse:
    """An audit as one self-contained HTML file."""
    return HttpResponse(snapshot_report(snapshot=_snapshot(member, audit_id), actor=member.user))
