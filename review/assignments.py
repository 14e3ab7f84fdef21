"""Handing each coder their next narrative."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from coding.bulk import TRUE, insert, read_later, read_where, save_fields
from coding.errors import Refusal
from coding.events import log_event
from coding.models.corpus import Narrative
from coding.models.studies import Member
from coding.narratives import change_narratives
from coding.trips import Cells, send
from review.models.work import SHARED_PRIORITY, Assignment
from review.rows import NARRATIVE_OF_TOKEN, seated_pairs, with_narratives
from review.seats import new_seat, release, save_seats
from review.settling import mention, settle
from review.turns import Team, turn

LEASE = timedelta(minutes=30)
LONGEST_NOTE = 2000
# The first 48 pairs that are open to a coder, with whoever is seated on them.
HEAD_OF_QUEUE = f"""
    SELECT narrative_id, priority, seated FROM review_pair
    WHERE study_id = %s AND vacant = {TRUE} AND seated NOT LIKE %s
    AND narrative_id NOT IN (
        SELECT narrative_id FROM review_assignment WHERE coder_id = %s AND state = 'skipped'
    )
    ORDER BY priority, batch_id, rank LIMIT 48
"""
# The study's open assignments that are one coder's own, or that nobody can still be working on.
OWN_OR_ABANDONED = """
    state = 'open' AND coder_id IN (SELECT id FROM coding_member WHERE study_id = %s) AND (
        coder_id = %s OR expires < %s
        OR (SELECT status <> 'active' OR NOT is_coder FROM coding_member WHERE id = coder_id)
        OR (SELECT status <> 'readable' OR stale FROM coding_narrative WHERE id = narrative_id)
    )
"""


def find_assignment(coder: Member, token: UUID) -> Assignment:
    """Raises `Assignment.DoesNotExist` for anyone else's."""
    narratives = read_later(Narrative, f"id = {NARRATIVE_OF_TOKEN}", token.hex)
    found = read_where(Assignment, "token = %s AND coder_id = %s", token.hex, coder.pk)
    if not found:
        raise Assignment.DoesNotExist
    return with_narratives(found, narratives())[0]


def next_assignment(*, coder: Member, returning: bool = False) -> Assignment | None:
    """The coder's open assignment, or a new one, or None when nothing is left for them.

    One who is `returning` to the screen may get a narrative that they had before. It then keeps
    its token, under which their browser may hold answers.
    """
    with turn(coder) as team:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        # Asked together, since after a submission there is seldom anything held.
        holds = read_later(Assignment, OWN_OR_ABANDONED, coder.study_id, coder.pk, now)
        head = _head_of_queue(coder)
        if held := holds():
            if own := _renew_or_release(coder, team, held):
                return own
            head = _head_of_queue(coder)
        narrative = _choose_narrative(coder, team, head()) if coder.pk in team else None
        return _assign(coder, narrative, team, returning) if narrative else None


def _renew_or_release(coder: Member, team: Team, held: list[Assignment]) -> Assignment | None:
    """Return abandoned work to the queue, and give the coder more time for what they hold."""
    own = next((a for a in with_narratives(held) if a.coder_id == coder.pk), None)
    if own and coder.pk in team and own.narrative.readable:
        Assignment.objects.filter(pk=own.pk).update(expires=timezone.now() + LEASE)
    else:
        own = None
    release(coder.study, [assignment for assignment in held if assignment is not own])
    return own


def _head_of_queue(coder: Member) -> Callable[[], Cells]:
    return send(HEAD_OF_QUEUE, [coder.study_id, f"%{mention([coder.pk])}%", coder.pk])


def _choose_narrative(coder: Member, team: Team, head: Cells) -> int | None:
    """The first in the queue, unless one just behind it pairs the coders more evenly."""
    if not head:
        return None
    first, first_priority, _ = head[0]
    if len(team) <= coder.study.coders_per_pair or first_priority == SHARED_PRIORITY:
        return first

    seated: dict[int, set[int]] = defaultdict(set)
    for narrative, priority, others in head:
        if priority == first_priority:
            seated[narrative].update(map(int, others.split()))
    shared_with = {other: coder.partners.get(str(other), 0) for other in team if other != coder.pk}
    # An unread narrative beats any partner who is already ahead of the rarest one.
    unread = min(shared_with.values()) + 1.5

    def cost(narrative: int) -> float:
        return max((shared_with.get(other, 0) for other in seated[narrative]), default=unread)

    return min(seated, key=cost)


def _assign(coder: Member, narrative: int, team: Team, returning: bool) -> Assignment:
    texts = read_later(Narrative, "id = %s", narrative)
    vacant, seating = seated_pairs("narrative_id = %s AND vacant", narrative)()
    with_narratives(vacant, texts())
    pairs = [p for p in vacant if all(seat.coder_id != coder.pk for seat in seating[p.pk])]
    partners = {seat.coder_id for p in pairs if not p.shared for seat in seating[p.pk]}
    seats = (new_seat(pair, seating[pair.pk], coder.pk) for pair in pairs)
    save_seats(filter(None, seats))
    settle(coder.study, pairs, seating)
    if len(team) > coder.study.coders_per_pair:
        _count_partners(team[coder.pk], [team[pk] for pk in partners if pk in team])
    ids = sorted(pair.pk for pair in pairs)
    assignment = Assignment(coder=coder, narrative=pairs[0].narrative, pair_ids=ids)
    if returning:
        released = coder.assignment_set.filter(narrative=narrative, state=Assignment.State.RELEASED)
        assignment = next((old for old in released if old.pair_ids == ids), assignment)
    assignment.state, assignment.expires = Assignment.State.OPEN, timezone.now() + LEASE
    if assignment.pk:
        save_fields(assignment, "state", "expires")
    else:
        insert(assignment)
    return assignment


def _count_partners(coder: Member, partners: list[Member]) -> None:
    for partner in partners:
        for one, other in ((coder, partner), (partner, coder)):
            one.partners[str(other.pk)] = one.partners.get(str(other.pk), 0) + 1
            save_fields(one, "partners")


def check_note(note: str) -> str:
    note = note.replace("\r\n", "\n")  # A browser counts a line end as one, and sends two.
    if len(note) > LONGEST_NOTE:
        raise Refusal(f"A note holds at most {LONGEST_NOTE:,} characters.")
    return note.replace("\0", "").strip()


@transaction.atomic
def skip(*, coder: Member, token: UUID, note: str = "") -> None:
    """Pass the narrative to others. This coder is not offered it again until `take_up_skipped`."""
    coder.study.lock()
    assignment = find_assignment(coder, token)
    if assignment.state == Assignment.State.OPEN:
        release(coder.study, [assignment])
    if assignment.narrative.status == Narrative.Status.ERASED:
        return
    unanswered = Assignment.objects.filter(pk=assignment.pk).exclude(state=Assignment.State.DONE)
    unanswered.update(state=Assignment.State.SKIPPED, note=check_note(note))


def take_up_skipped(*, coder: Member) -> None:
    skipped = Assignment.objects.filter(coder=coder, state=Assignment.State.SKIPPED)
    skipped.update(state=Assignment.State.RELEASED)


@transaction.atomic
def flag_personal_details(*, coder: Member, token: UUID, note: str = "") -> None:
    """Withhold the narrative from everyone until a supervisor has looked at it."""
    coder.study.lock()
    narrative = find_assignment(coder, token).narrative
    # It may have been amended, or held for the privacy screen, since the coder saw it.
    texts = Narrative.objects.filter(
        Q(pk=narrative.pk) | Q(study=coder.study, position=narrative.position, stale=False)
    ).exclude(status__in=[Narrative.Status.EXCLUDED, Narrative.Status.ERASED])
    reason = f"A coder flagged personal details. {check_note(note)}".strip()
    # Another coder may have flagged it first, for another detail.
    untold = [text for text in texts if reason not in text.withheld_reason]
    for text in untold:
        reasons = f"{text.withheld_reason}\n{reason}".strip()
        change_narratives(
            coder.study, [text.pk], status=Narrative.Status.WITHHELD, withheld_reason=reasons
        )
    if untold:
        log_event(coder.study, coder.user, "flagged personal details")
