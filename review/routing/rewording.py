"""After a codebook edit, spare the coders a route's pairs that ask an earlier wording.

The data set takes no label from those. A sample's pairs stay, since its audit does.
"""

from typing import Any

from django.db import transaction

from coding.models.jobs import Job
from coding.progress import Progress
from review.batches import withdraw
from review.models.routes import Route
from review.models.work import Pair
from review.routing.advance import advance_job


def requeue_job(job: Job, progress: Progress) -> dict[str, Any]:
    """Advancing also resumes a question whose wording has been restored."""
    for route in Route.objects.filter(study=job.study):
        _withdraw_outdated(route)
    return advance_job(job, progress)


@transaction.atomic
def _withdraw_outdated(route: Route) -> None:
    """Whole narratives go, and those still needed come back with fresh fillers.

    Taking out single pairs would leave short lists, which hint at what was flagged.
    """
    route.study.lock()
    unbegun = Pair.objects.filter(status=Pair.Status.OPEN, seat=None, draw=None)
    if unbegun.filter(batch__in=route.batches, question__current=False).exists():
        withdraw(study=route.study, batches=route.batches)
        Route.objects.filter(pk=route.pk).update(advanced=False)
