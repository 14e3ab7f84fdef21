"""Taking an audit, in the foreground or as a job, and telling whether a kept one is current."""

import hashlib
import json
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from audit.models import Snapshot
from coding.errors import Refusal
from coding.events import log_event
from coding.jobs import start_job
from coding.models.corpus import Run
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from coding.runs import find_run
from review.models.samples import Sample
from review.samples import find_sample
lazy from audit.recalibrated import maps_to_store
lazy from audit.references import SampledPairs
lazy from audit.study_audit import audit_sample, chosen_maps

TARGET = 0.9


def take_snapshot(
    *,
    study: Study,
    actor: User | None,
    sample: int | None = None,
    run: str | None = None,
    target: float = TARGET,
    progress: Progress = unwatched,
) -> Snapshot:
    """Audit a run (by default the one drawn from) on a sample (by default the latest).

    An audit that comes out exactly as the study's latest is not kept twice.
    """
    found, audited = _find(study, sample, run, target)
    # Read before the labels, so that a change in between makes the snapshot look old, not new.
    age = {
        "label_changes": Study.objects.get(pk=study.pk).label_changes,
        "label_digest": _label_digest(found),
    }
    results = audit_sample(SampledPairs.of(found), audited, target, progress)
    maps = maps_to_store(chosen_maps(results), found, audited)
    source = json.dumps(results, allow_nan=False, separators=(",", ":"))
    with transaction.atomic():
        study.lock()
        latest = snapshots_of(study).first()
        if latest and latest.source == source:
            Snapshot.objects.filter(pk=latest.pk).update(maps=maps, **age)
            return snapshots_of(study).get(pk=latest.pk)
        log_event(study, actor, "ran an audit", f"{audited.name} on {found}")
        return Snapshot.objects.create(
            sample=found,
            run=audited,
            actor=actor,
            interim=results["inputs"]["interim"],
            labels=results["overall"]["design"]["labels"],
            source=source,
            maps=maps,
            **age,
        )


@transaction.atomic
def start_audit(
    *,
    study: Study,
    actor: User | None,
    sample: int | None = None,
    run: str | None = None,
    target: float = TARGET,
) -> Job:
    """Take a snapshot in the background. Asking twice for the same one gives the same job."""
    found, audited = _find(study, sample, run, target)
    wanted: dict[str, Any] = {"sample": found.number, "run": audited.name, "target": target}
    study.lock()
    for job in audits_under_way(study).filter(cancel_asked=False):
        if job.parameters == wanted:
            return job
    title = f"Audit of {audited.name} on sample {found.number}"
    return start_job(study=study, actor=actor, title=title, work=audit_job, **wanted)


def audit_job(job: Job, progress: Progress, **wanted: Any) -> dict[str, Any]:
    snapshot = take_snapshot(study=job.study, actor=job.actor, progress=progress, **wanted)
    return {"url": snapshot.get_absolute_url(), "snapshot": snapshot.pk}


def audits_under_way(study: Study) -> QuerySet[Job]:
    active = (Job.State.QUEUED, Job.State.RUNNING)
    return Job.objects.filter(study=study, work=f"{__name__}.audit_job", state__in=active)


def snapshots_of(study: Study) -> QuerySet[Snapshot]:
    """The latest first."""
    found = Snapshot.objects.filter(sample__study=study)
    return found.select_related("sample__study", "run", "actor").order_by("-pk")


def changes_since(snapshot: Snapshot) -> list[str]:
    """What a new audit would take into account, in sentences."""
    sample, study, inputs = snapshot.sample, snapshot.sample.study, snapshot.results["inputs"]
    changes = []
    if sample.hours != inputs["hours"]:
        changes.append("The sample has been topped up.")
    # The counter also moves for reviews outside the sample, which change no estimate.
    elif study.label_changes != snapshot.label_changes and (
        _label_digest(sample) != snapshot.label_digest
    ):
        changes.append("Labels have changed.")
    if (latest := find_sample(study)) != sample:
        changes.append(f"{latest} has been drawn.")
    runs = Run.objects.filter(study=study).exclude(name__in=inputs["runs"]).order_by("pk")
    return changes + [f"Run “{run.name}” has been added." for run in runs]


def _find(study: Study, sample: int | None, run: str | None, target: float) -> tuple[Sample, Run]:
    check_target(target)
    found = find_sample(study, sample)
    return found, found.run if run is None else find_run(study, run)


def check_target(target: float) -> None:
    if not 0 < target <= 1:
        raise Refusal("The target precision must be above 0 and at most 1, such as 0.9.")


def _label_digest(sample: Sample) -> str:
    columns = ("pair__status", "pair__label", "pair__narrative__status")
    rows = sample.draw_set.order_by("pair").values_list(*columns)
    return hashlib.sha256(repr(list(rows)).encode()).hexdigest()
