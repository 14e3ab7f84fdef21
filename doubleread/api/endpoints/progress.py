"""How the coding is going."""

from datetime import date
from typing import Annotated, Literal

from django.shortcuts import get_object_or_404

from coding.models.studies import Member
from doubleread.api.endpoint import EITHER, endpoint
from doubleread.api.shapes import From
from review.batches import set_priority
from review.models.work import Batch
from review.team.progress import Progress, study_progress
from review.team.stalls import Stall

Priority = Annotated[Literal[1, 2, 3], "1 is high and 3 is low."]


class BatchOut:
    id: int
    name: str
    purpose: Literal["sample", "review", "imported"]
    priority: Priority
    narrative_count: int
    pair_count: int
    open_count: int


class ProgressOut:
    pairs: int
    open_pairs: int
    disputes: int
    late_corrections: int
    withheld: int
    screening: int
    active_coders: int
    hours_left: Annotated[float, From("outlook.hours")]
    finish: Annotated[date | None, From("outlook.finish")]
    reason: Annotated[str, From("outlook.reason"), "Why no finish can be given."]
    stalls: list[Stall]
    batches: list[BatchOut]


@endpoint("GET progress/", EITHER, gives=ProgressOut)
def get_progress(member: Member) -> Progress:
    """What is left to code and to rule on, the expected finish, and why the queue may stall."""
    return study_progress(member.study)


@endpoint("PATCH batches/<int:batch_id>/", EITHER, gives=BatchOut)
def set_batch_priority(member: Member, batch_id: int, *, priority: Priority) -> Batch:
    """Change a batch's place in the queue."""
    batch = get_object_or_404(Batch, study=member.study, pk=batch_id)
    set_priority(batch=batch, priority=priority, actor=member.user)
    return batch
