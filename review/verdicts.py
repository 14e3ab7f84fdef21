"""Recording verdicts, from the coder's screen or coded elsewhere."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from uuid import UUID

from django.utils import timezone

from coding.bulk import insert_rows, save_fields, update_rows
from coding.errors import Refusal
from coding.models.corpus import Narrative
from coding.models.studies import NO, UNCLEAR, YES, Member, Question, Study
from review.assignments import LEASE, check_note, find_assignment
from review.models.work import Assignment, Pair, Seat, Verdict
from review.rows import NARRATIVE_OF_TOKEN, Seating, questions_where, seated_pairs, with_narratives
from review.seats import new_seat, save_seats
from review.settling import settle
from review.turns import turn


@dataclass(frozen=True)
class Answer:
    pair: Pair
    coder_id: int
    value: str


class Saved(Enum):
    FIRST = auto()
    REPEAT = auto()
    CORRECTION = auto()
    # A correction from a screen that had not seen the earlier submission: another tab.
    OVERLAP = auto()
    # Nothing is kept of an erased narrative, and a note may quote it.
    ERASED = auto()


def submit(
    *,
    coder: Member,
    token: UUID,
    answers: Mapping[int, str],
    revision: int = 0,
    note: str = "",
    seconds: float = 0,
) -> Saved:
    """Save a coder's answers, by question id, to all that an assignment asks.

    `revision` is how many submissions the assignment had when its form was shown. With the
    answers it identifies a submission, so one that arrives twice changes nothing, even after a
    correction. Answers are kept however late they come, and from a coder who has been paused.
    """
    with turn(coder):
        return _save(coder, token, answers, revision, note, seconds)


def _save(
    coder: Member,
    token: UUID,
    answers: Mapping[int, str],
    revision: int,
    note: str,
    seconds: float,
) -> Saved:
    # Asked for by narrative, so that they travel with the assignment that says which are its own.
    nearby = f"narrative_id = {NARRATIVE_OF_TOKEN}"
    questions, seated = questions_where(nearby, token.hex), seated_pairs(nearby, token.hex)
    assignment = find_assignment(coder, token)
    if assignment.narrative.status == Narrative.Status.ERASED:
        return Saved.ERASED
    pairs, seating = seated()
    pairs = with_narratives(
        [p for p in pairs if p.pk in assignment.pair_ids], [assignment.narrative]
    )
    asked = {pair.question_id for pair in pairs}
    values = _complete([question for question in questions() if question.pk in asked], answers)
    note = check_note(note)
    content = json.dumps([revision, sorted(values.items()), note]).encode()
    digest = hashlib.sha256(content).hexdigest()[:16]
    if digest in assignment.submissions:
        return Saved.REPEAT

    earlier = len(assignment.submissions)
    given = [Answer(pair, coder.pk, values[pair.question_id]) for pair in pairs]
    record(coder.study, given, seating, assignment)
    seconds = min(seconds, LEASE.total_seconds()) if seconds > 0 else 0
    if not earlier:
        coder.narratives_read += 1
        assignment.number, assignment.submitted = coder.narratives_read, timezone.now()
    coder.seconds_spent += seconds
    save_fields(coder, "narratives_read", "seconds_spent")
    assignment.state = Assignment.State.DONE
    assignment.submissions.append(digest)
    # A tab that never saw the earlier note must not wipe it.
    assignment.note = note if note or revision >= earlier else assignment.note
    assignment.seconds += seconds
    save_fields(assignment, "state", "number", "submitted", "submissions", "note", "seconds")
    if not earlier:
        return Saved.FIRST
    return Saved.OVERLAP if revision < earlier else Saved.CORRECTION


def implied_detail(detail: Question, gate_value: str | None) -> str | None:
    """What a coder's answer to a gate says of its detail question. A yes says nothing."""
    return {NO: detail.closed_value, UNCLEAR: UNCLEAR}.get(gate_value or YES)


def newest_by_name(questions: Sequence[Question]) -> dict[str, Question]:
    """After a codebook edit a sheet can ask two versions of a gate. The newer opens its details."""
    return {question.name: question for question in sorted(questions, key=lambda q: q.version)}


def _complete(questions: Sequence[Question], answers: Mapping[int, str]) -> dict[int, str]:
    by_name = {name: answers.get(gate.pk) for name, gate in newest_by_name(questions).items()}
    values = {}
    for question in questions:
        value = implied_detail(question, by_name.get(question.gate)) or answers.get(question.pk)
        if value is None:
            raise Refusal(f"Answer every question. This one has no answer: {question.instructions}")
        if not question.accepts(value):
            raise Refusal(f"That is not an answer to this question: {question.instructions}")
        values[question.pk] = value
    return values


def record(
    study: Study, answers: Sequence[Answer], seating: Seating, assignment: Assignment | None = None
) -> int:
    """Write the verdicts that say something new, under the study's lock. Returns their number."""
    verdicts, added, disturbed = [], [], []
    refilled: dict[str, list[int]] = defaultdict(list)
    for answer in answers:
        pair, seats = answer.pair, seating[answer.pair.pk]
        seat = next((seat for seat in seats if seat.coder_id == answer.coder_id), None)
        if seat and seat.value == answer.value:
            continue
        if seat:
            refilled[answer.value].append(seat.pk)
        elif seat := _claim(pair, seats, answer.coder_id):
            added.append(seat)
        if seat:
            if seat.value and pair.ruled:
                disturbed.append(pair.pk)
            seat.value = answer.value
        verdicts.append((pair.pk, answer.coder_id, answer.value, seat is None))
    names = ("pair_id", "coder_id", "value", "spare")
    source = assignment and assignment.pk
    insert_rows(Verdict, names, verdicts, assignment_id=source, created=timezone.now())
    save_seats(added)
    for value, seat_ids in refilled.items():
        update_rows(Seat, seat_ids, value=value)
    if disturbed:
        Pair.objects.filter(pk__in=disturbed).update(corrected_after_ruling=True)
    settle(study, list({answer.pair.pk: answer.pair for answer in answers}.values()), seating)
    return len(verdicts)


def _claim(pair: Pair, seats: list[Seat], coder_id: int) -> Seat | None:
    """A seat for an answer that has none. An answer in hand displaces a mere hold."""
    held = next((seat for seat in seats if not seat.value), None)
    if held and not pair.shared and len(seats) >= pair.coders:
        seats.remove(held)
        held.delete()
    return new_seat(pair, seats, coder_id)
