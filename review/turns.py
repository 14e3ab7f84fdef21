"""A coder's turn at the queue: one transaction, under the study's lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from coding.bulk import read_rows
from coding.database import transaction_in_turn
from coding.models.studies import Member, Study
from coding.trips import few_trips

# The active coders, by id.
Team = dict[int, Member]
_current: ContextVar[tuple[Member, Team] | None] = ContextVar("turn", default=None)


def team_of(study: Study) -> Team:
    return _coders(read_rows(Member, "study_id", [study.pk]))


@contextmanager
def turn(coder: Member) -> Iterator[Team]:
    """The coder is read afresh, since a request may have waited. An inner turn joins the outer."""
    if (current := _current.get()) and current[0] is coder:
        yield current[1]
        return
    with transaction_in_turn(), few_trips():
        coder.study.lock()
        members = read_rows(Member, "study_id", [coder.study_id])
        stored = next(member for member in members if member.pk == coder.pk)
        for field in ("status", "is_coder", "narratives_read", "seconds_spent", "partners"):
            setattr(coder, field, getattr(stored, field))
        team = _coders(members)
        token = _current.set((coder, team))
        try:
            yield team
        finally:
            _current.reset(token)


def _coders(members: list[Member]) -> Team:
    return {m.pk: m for m in members if m.is_coder and m.status == Member.Status.ACTIVE}
