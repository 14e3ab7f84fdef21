"""Giving out and taking back a pair's places for coders. Call these under the study's lock."""

from collections.abc import Iterable, Sequence
from itertools import count
from operator import attrgetter

from coding.bulk import insert_rows, make_row
from coding.models.studies import Study
from review.models.work import Assignment, Pair, Seat
from review.settling import settle_narratives


def new_seat(pair: Pair, seats: list[Seat], coder_id: int) -> Seat | None:
    """Add an unsaved seat to `seats`, unless the pair is full."""
    if not pair.shared and len(seats) >= pair.coders:
        return None
    taken = {seat.number for seat in seats}
    number = next(number for number in count() if number not in taken)
    capacity = None if pair.shared else pair.coders
    place = {"pair_id": pair.pk, "number": number, "capacity": capacity}
    seats.append(make_row(Seat, id=None, coder_id=coder_id, value="", **place))
    return seats[-1]


def save_seats(seats: Iterable[Seat]) -> None:
    names = ("pair_id", "coder_id", "number", "capacity", "value")
    insert_rows(Seat, names, map(attrgetter(*names), seats))


def release(study: Study, assignments: Sequence[Assignment]) -> None:
    """Close open assignments and return their unanswered pairs to the queue."""
    for assignment in assignments:
        Seat.objects.filter(
            pair__in=assignment.pair_ids, coder=assignment.coder_id, value=""
        ).delete()
        Assignment.objects.filter(pk=assignment.pk).update(state=Assignment.State.RELEASED)
        settle_narratives(study, [assignment.narrative_id])
