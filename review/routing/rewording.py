"""After a codebook edit, spare the coders a route's pairs that ask an earlier wording.

The data set takes no label from those. A sample's pairs stay, since its audit does.
"""

from typing import Any

from coding.models.jobs import Job
from coding.progress import Progress
from review.models.routes import Route
from review.models.work import Pair
from review.routing.advance import advance_job
from review.withdrawing import withdraw


def requeue_job(job: Job, progress: Progress) -> dict[str, Any]:
    """Advancing also resumes a question whose wording has been restored."""
    for route in Route.objects.filter(study=job.study):
        _withdraw_outdated(route, progress)
    return advance_job(job, progress)


def _withdraw_outdated(route: Route, progress: Progress) -> None:
    """Whole narratives go, and those still needed come back with fresh fillers.

    Taking out single pairs would leave short lists, which hint at what was flagged.
    """
    unbegun = Pair.objects.filter(status=Pair.Status.OPEN, seat=None, draw=None)
    if unbegun.filter(batch__in=route.batches, question__current=False).exists():
        Route.objects.filter(pk=route.pk).update(advanced=False)
        withdraw(study=route.study, batches=route.batches, progress=progress)
