"""Reading pairs, with their narratives, seats and questions, by plain statements."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from coding.bulk import among, read_later, read_rows
from coding.models.corpus import Narrative
from coding.models.studies import Question
from review.models.work import Assignment, Pair, Seat

Seating = dict[int, list[Seat]]
# In SQL, the id of the narrative of the assignment that has some token.
NARRATIVE_OF_TOKEN = "(SELECT narrative_id FROM review_assignment WHERE token = %s)"


def with_narratives[Read: (Pair, Assignment)](
    rows: list[Read], known: Sequence[Narrative] = ()
) -> list[Read]:
    found = known or read_rows(Narrative, "id", {row.narrative_id for row in rows})
    narratives = {narrative.pk: narrative for narrative in found}
    for row in rows:
        row._state.fields_cache["narrative"] = narratives[row.narrative_id]
    return rows


def seats_of(pairs: Iterable[Pair]) -> Seating:
    ids = {pair.pk for pair in pairs}
    return _by_pair(read_rows(Seat, "pair_id", ids))


def seated_pairs(condition: str, value: object) -> Callable[[], tuple[list[Pair], Seating]]:
    """As `read_later`: the pairs that meet an SQL condition, without their narratives."""
    seats = read_later(Seat, f"pair_id IN (SELECT id FROM review_pair WHERE {condition})", value)
    pairs = read_later(Pair, condition, value)
    return lambda: (pairs(), _by_pair(seats()))


def questions_where(condition: str, *values: object) -> Callable[[], list[Question]]:
    """As `read_later`: the questions of the pairs that meet an SQL condition."""
    asked = f"id IN (SELECT question_id FROM review_pair WHERE {condition})"
    return read_later(Question, asked, *values)


def questions_of(pair_ids: Collection[int]) -> list[Question]:
    return questions_where(among("id", pair_ids), *pair_ids)()


def _by_pair(seats: Iterable[Seat]) -> Seating:
    seating: Seating = defaultdict(list)
    for seat in seats:
        seating[seat.pair_id].append(seat)
    return seating
