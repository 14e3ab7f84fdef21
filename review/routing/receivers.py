"""Advance a route once its last check has a label, and after a codebook edit.

These run inside a coder's submission, so they only start jobs. The work is imported lazily:
SciPy is slow to import, and every command loads this module.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver

from coding.bulk import among, read_where
from coding.models.studies import Codebook, Study
from coding.signals import labels_changed, narratives_changed
from review.models.routes import Check, Route
from review.models.work import Pair
lazy from review.routing.advance import advance_soon
lazy from review.routing.rewording import requeue_job

# Most checks leave another of their stage unread, and this is far quicker to ask than `_follow`.
STAGE_IS_READ = """(
    SELECT 1 FROM review_check AS other WHERE other.stage_id = review_check.stage_id
    AND (SELECT status FROM review_pair WHERE id = other.pair_id) = 'open' LIMIT 1
) IS NULL"""


@receiver(labels_changed)
def follow_labels(study: Study, pairs: Sequence[Pair], **_: Any) -> None:
    ids = [pair.pk for pair in pairs]
    if checks := read_where(Check, f"{among('pair_id', ids)} AND {STAGE_IS_READ}", *ids):
        _follow(study, Check.objects.filter(pk__in=[check.pk for check in checks]))


@receiver(narratives_changed)
def follow_narratives(study: Study, narrative_ids: list[int], **_: Any) -> None:
    """A check that fails the privacy screen stops waiting, though its pair's status is the same."""
    _follow(study, Check.objects.filter(pair__narrative__in=narrative_ids))


@receiver(post_save, sender=Codebook)
def follow_codebook(instance: Codebook, **_: Any) -> None:
    if Route.objects.filter(study=instance.study, questions__ended=False).exists():
        advance_soon(instance.study, requeue_job)


def _follow(study: Study, changed: QuerySet[Check]) -> None:
    for route in set(changed.values_list("stage__routed__route", flat=True)):
        checks = Check.objects.filter(stage__routed__route=route, stage__latest=True)
        if not checks.filter(Check.WAITING, stage__routed__question__current=True).exists():
            Route.objects.filter(pk=route).update(advanced=False)
            advance_soon(study)
