"""A small study's agreement is measured when asked for. A large one's is kept in a job's result."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone
from pydantic import TypeAdapter

from coding.jobs import start_job
from coding.models.jobs import Job
from coding.models.studies import Member, Study
from coding.progress import Progress
from review.models.work import Batch
from review.team.panel import Panel, measure_panel

MEASURED_AT_ONCE_UP_TO = 15_000
KEPT_AT_LEAST = timedelta(minutes=5)
PANEL = TypeAdapter(Panel)


@dataclass(frozen=True)
class LatestPanel:
    """`panel` is None until the first one has been measured. `failure` is that of the last try."""

    panel: Panel | None
    updating: bool = False
    failure: str = ""


def latest_panel(study: Study) -> LatestPanel:
    """Starts a job for a newer one if verdicts or rulings have come since."""
    batches = Batch.objects.filter(study=study)
    if batches.aggregate(pairs=Sum("pair_count", default=0))["pairs"] <= MEASURED_AT_ONCE_UP_TO:
        return LatestPanel(measure_panel(study))
    jobs = _jobs(study).order_by("pk")
    done, last = jobs.filter(state=Job.State.DONE).last(), jobs.last()
    outdated = done is None or done.result["changes"] != _changes(study)
    if outdated and (last is None or timezone.now() - last.created > KEPT_AT_LEAST):
        last = _start(study)
    return LatestPanel(
        panel=PANEL.validate_python(done.result["panel"]) if done else None,
        updating=bool(last and last.active),
        failure=last.message if last and last.state == Job.State.FAILED else "",
    )


def measure(job: Job, progress: Progress) -> dict[str, Any]:
    changes = _changes(job.study)
    panel = PANEL.dump_python(measure_panel(job.study), mode="json")
    earlier = _jobs(job.study).filter(pk__lt=job.pk)
    earlier.exclude(pk__in=earlier.filter(state=Job.State.DONE).order_by("-pk")[:1]).delete()
    return {"changes": changes, "panel": panel}


@transaction.atomic
def _start(study: Study) -> Job:
    study.lock()
    running = _jobs(study).filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).first()
    return running or start_job(study=study, actor=None, title="Measuring agreement", work=measure)


def _jobs(study: Study) -> QuerySet[Job]:
    return Job.objects.filter(study=study, work=f"{__name__}.{measure.__name__}")


def _changes(study: Study) -> list[float]:
    """A verdict that changes no label, such as a third in the shared block, still takes time."""
    seconds = Member.objects.filter(study=study).aggregate(all=Sum("seconds_spent", default=0))
    labels = Study.objects.values_list("label_changes", flat=True).get(pk=study.pk)
    return [labels, round(seconds["all"], 3), study.codebook_set.count()]
