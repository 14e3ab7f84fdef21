"""Taking pairs out of the coders' queue again."""

from collections.abc import Sequence
from itertools import batched

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Least

from coding.bulk import read_rows
from coding.database import give_way
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from review.models.samples import Draw
from review.models.work import Assignment, Batch, Pair, Seat, Verdict

NARRATIVES_PER_TRANSACTION = 100
UNRESOLVED = (Pair.Status.OPEN, Pair.Status.WITHHELD)


def withdraw(*, study: Study, batches: Sequence[Batch], progress: Progress = unwatched) -> None:
    """Take out the narratives that no coder has begun and no sample or other batch wants.

    It works in short transactions, and after a crash a repeat finishes it.
    """
    ids = {batch.pk for batch in batches}
    unlabelled = Pair.objects.filter(batch__in=ids, status__in=[*UNRESOLVED, Pair.Status.STALE])
    narratives = sorted(unlabelled.values_list("narrative", flat=True).distinct())
    parts = list(batched(narratives, NARRATIVES_PER_TRANSACTION, strict=False))
    for done, part in enumerate(parts):
        progress(done / len(parts), "Taking narratives out of the queue")
        if _unneeded(ids, part):  # Those that stay are seen again at each call, and need no lock.
            with transaction.atomic():
                study.lock()
                _delete(_unneeded(ids, part))
            give_way()


def _unneeded(batches: set[int], narratives: Sequence[int]) -> list[Pair]:
    """One table at a time: with outdated statistics, PostgreSQL takes minutes over the joins."""
    pairs = read_rows(Pair, "narrative_id", narratives)
    own = {pair.pk: pair for pair in pairs if pair.batch_id in batches}
    # These pairs may be another batch's fillers, without which its question would stand out.
    kept = {p.narrative_id for p in pairs if p.pk not in own and p.status in UNRESOLVED}
    for model in (Seat, Verdict, Draw):
        needed = model.objects.filter(pair__in=own).values_list("pair", flat=True)
        kept.update(own[pair].narrative_id for pair in needed)
    # A narrative that has returned to the queue may still be on a screen, with answers to come.
    shown = Assignment.objects.filter(narrative__in=narratives).exclude(state=Assignment.State.DONE)
    kept.update(shown.values_list("narrative", flat=True))
    return [pair for pair in own.values() if pair.narrative_id not in kept]


def _delete(pairs: list[Pair]) -> None:
    Pair.objects.filter(pk__in=[pair.pk for pair in pairs]).delete()
    for batch in {pair.batch_id for pair in pairs}:
        own = [pair for pair in pairs if pair.batch_id == batch]
        narratives, left = len({pair.narrative_id for pair in own}), F("pair_count") - len(own)
        Batch.objects.filter(pk=batch).update(
            # A narrative that was queued in two rounds was counted twice.
            narrative_count=Least(F("narrative_count") - narratives, left),
            pair_count=left,
            open_count=F("open_count") - sum(pair.status == Pair.Status.OPEN for pair in own),
        )
