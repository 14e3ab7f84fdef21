"""Taking pairs out of the coders' queue again."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Least

from coding.bulk import delete_rows
from coding.database import give_way
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from review.models.routes import Check
from review.models.work import Assignment, Batch, Pair

NARRATIVES_PER_TRANSACTION = 300


def withdraw(*, study: Study, batches: Sequence[Batch], progress: Progress = unwatched) -> None:
    """Take out the narratives that no coder has begun and no sample or other batch wants.

    It works in short transactions, and after a crash a repeat finishes it.
    """
    unneeded = _unneeded(study, batches)
    narratives = sorted(unneeded.values_list("narrative", flat=True).distinct())
    for start in range(0, len(narratives), NARRATIVES_PER_TRANSACTION):
        progress(start / len(narratives), "Taking narratives out of the queue")
        end = start + NARRATIVES_PER_TRANSACTION
        with transaction.atomic():
            study.lock()
            gone = unneeded.filter(narrative__in=narratives[start:end])
            Check.objects.filter(pair__in=gone).delete()
            _count_out(gone)
            delete_rows(gone)
        give_way()


def _unneeded(study: Study, batches: Sequence[Batch]) -> QuerySet[Pair]:
    pairs = Pair.objects.filter(batch__in=batches)
    needed = pairs.filter(Q(seat__isnull=False) | Q(verdict__isnull=False) | Q(draw__isnull=False))
    # A narrative that has returned to the queue may still be on a screen, with answers to come.
    shown = Assignment.objects.filter(coder__study=study).exclude(state=Assignment.State.DONE)
    # These pairs may be another batch's fillers, without which its question would stand out.
    unresolved = [Pair.Status.OPEN, Pair.Status.WITHHELD]
    wanted = Pair.objects.filter(study=study, status__in=unresolved).exclude(batch__in=batches)
    # Not NOT IN, which PostgreSQL reads again for every row once it outgrows its working memory.
    same = Q(narrative=OuterRef("narrative"))
    return pairs.filter(*(~Exists(kept.filter(same)) for kept in (needed, shown, wanted)))


def _count_out(gone: QuerySet[Pair]) -> None:
    by_batch = gone.values_list("batch").annotate(
        narratives=Count("narrative", distinct=True),
        pairs=Count("pk"),
        opened=Count("pk", filter=Q(status=Pair.Status.OPEN)),
    )
    for batch, narratives, pairs, opened in by_batch:
        Batch.objects.filter(pk=batch).update(
            # A narrative that was queued in two rounds was counted in twice.
            narrative_count=Least(F("narrative_count") - narratives, F("pair_count") - pairs),
            pair_count=F("pair_count") - pairs,
            open_count=F("open_count") - opened,
        )
