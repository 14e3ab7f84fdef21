"""How far a study's coding has come and when it should end, from counters and short queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

from django.db.models import Count, Min
from django.utils import timezone

from coding.models.corpus import Narrative
from coding.models.studies import Member, Study
from review.batches import study_pace
from review.models.work import Batch
from review.rulings import disputes, late_corrections
from review.team.stalls import Stall, stalls
from review.team.withheld import withheld_narratives

RECENT = timedelta(days=7)
# More than anyone reads in a day, and few enough to count at once.
MOST_RECENT_NARRATIVES = 1500


@dataclass(frozen=True)
class Outlook:
    """The coder-hours left, and the day that they end or the reason that none can be given."""

    hours: float
    finish: date | None = None
    reason: str = ""


@dataclass(frozen=True)
class Progress:
    batches: list[Batch]
    pairs: int
    open_pairs: int
    disputes: int
    late_corrections: int
    withheld: int
    screening: int
    active_coders: int
    outlook: Outlook
    stalls: list[Stall]

    @property
    def closed_pairs(self) -> int:
        return self.pairs - self.open_pairs


def study_progress(study: Study) -> Progress:
    batches = list(Batch.objects.filter(study=study, pair_count__gt=0).order_by("priority", "pk"))
    team = list(Member.objects.filter(study=study).select_related("user"))
    coders = [m for m in team if m.is_coder and m.status == Member.Status.ACTIVE]
    open_pairs = sum(batch.open_count for batch in batches)
    screening = Narrative.objects.filter(study=study, status="screening", stale=False).count()
    found = stalls(study, coders, screening)
    if not open_pairs:
        outlook = Outlook(0, reason="No pair is waiting for coders.")
    elif any(stall.blocks for stall in found):
        outlook = Outlook(_hours_left(study, batches, team), reason="The queue has stalled.")
    else:
        outlook = _outlook(study, batches, coders, _hours_left(study, batches, team))
    return Progress(
        batches=batches,
        pairs=sum(batch.pair_count for batch in batches),
        open_pairs=open_pairs,
        disputes=disputes(study).count(),
        late_corrections=late_corrections(study).count(),
        withheld=withheld_narratives(study).count(),
        screening=screening,
        active_coders=len(coders),
        outlook=outlook,
        stalls=found,
    )


def narratives_per_day(coder: Member) -> float:
    """Over the calendar days since the coder's first submission of the last week."""
    now = timezone.now()
    recent = coder.assignment_set.filter(
        number__gt=max(coder.narratives_read - MOST_RECENT_NARRATIVES, 0),
        submitted__gte=now - RECENT,
    ).aggregate(read=Count("pk"), since=Min("submitted", default=now))
    return recent["read"] / max((now - recent["since"]) / timedelta(days=1), 1)


def _open_narratives(batches: Sequence[Batch]) -> float:
    return sum(b.narrative_count * b.open_count / b.pair_count for b in batches)


def _hours_left(study: Study, batches: Sequence[Batch], team: Sequence[Member]) -> float:
    """An open narrative needs from one to all of its readings. The coders' totals say which."""
    read, spent = sum(m.narratives_read for m in team), sum(m.seconds_spent for m in team)
    waiting, coders = _open_narratives(batches), study.coders_per_pair
    narratives = sum(batch.narrative_count for batch in batches)
    shared = sorted(min(m.narratives_read, study.shared_block_size) for m in team)
    beyond_the_seats = sum(shared[:-coders])
    readings = min(max(narratives * coders - read + beyond_the_seats, waiting), waiting * coders)
    if read and spent:
        return readings * spent / read / 3600
    pace, judgments = study_pace(study), sum(b.pair_count for b in batches) / narratives
    return readings * (pace.seconds_per_narrative + pace.seconds_per_judgment * judgments) / 3600


def _outlook(
    study: Study, batches: Sequence[Batch], coders: Sequence[Member], hours: float
) -> Outlook:
    rates = sorted(map(narratives_per_day, coders), reverse=True)
    needed = min(study.coders_per_pair, len(rates))
    # Nobody reads a narrative twice, so the quickest coders cannot make up for the others.
    per_day = min((sum(rates[fast:]) / (needed - fast) for fast in range(needed)), default=0)
    if not per_day:
        return Outlook(hours, reason="Too few coders have worked in the last week to tell.")
    days = ceil(_open_narratives(batches) / per_day)
    if days > 3650:
        return Outlook(hours, reason="At the last week’s pace it would take over ten years.")
    return Outlook(hours, timezone.localdate() + timedelta(days=days))
