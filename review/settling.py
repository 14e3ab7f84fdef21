"""From a pair's seats and ruling to its status and label."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from coding.bulk import increase, read_rows, update_rows
from coding.models.studies import UNCLEAR, Study
from coding.signals import labels_changed
from review.models.work import Batch, Pair
from review.rows import Seating, seats_of, with_narratives


def mention(coder_ids: Iterable[int]) -> str:
    """As `Pair.seated` spells them."""
    return f" {' '.join(map(str, sorted(coder_ids)))} "


def resolve(pair: Pair, values: Sequence[str]) -> tuple[str, str]:
    """The status and label that these verdicts give the pair."""
    if pair.narrative.stale:
        return Pair.Status.STALE, ""
    if not pair.narrative.readable:
        return Pair.Status.WITHHELD, ""
    if pair.ruled:
        return Pair.Status.RULED, pair.ruled
    if len(values) < pair.coders:
        return Pair.Status.OPEN, ""
    value = max(values, key=values.count)
    votes = values.count(value)
    enough = 2 * votes > len(values) if pair.shared else votes == len(values)
    return (
        (Pair.Status.AGREED, value) if enough and value != UNCLEAR else (Pair.Status.DISPUTED, "")
    )


def settle(study: Study, pairs: Sequence[Pair], seating: Seating | None = None) -> None:
    """Store what follows from the pairs' seats, rulings and narratives, under the study's lock."""
    seating = seats_of(pairs) if seating is None else seating
    updates: dict[tuple[str, str, bool, str], list[int]] = defaultdict(list)
    opened: Counter[int] = Counter()
    relabelled = []
    for pair in pairs:
        seats = seating[pair.pk]
        status, label = resolve(pair, [seat.value for seat in seats if seat.value])
        vacant = pair.narrative.readable and (pair.shared or len(seats) < pair.coders)
        seated = mention(seat.coder_id for seat in seats) if vacant and seats else ""
        if (status, label, vacant, seated) != (pair.status, pair.label, pair.vacant, pair.seated):
            updates[status, label, vacant, seated].append(pair.pk)
        if (status, label) != (pair.status, pair.label):
            relabelled.append(pair)
            opened[pair.batch_id] += (status == "open") - (pair.status == "open")
        pair.status, pair.label, pair.vacant, pair.seated = status, label, vacant, seated

    for (status, label, vacant, seated), ids in updates.items():
        update_rows(Pair, ids, status=status, label=label, vacant=vacant, seated=seated)
    for batch, change in opened.items():
        if change:
            increase(Batch, batch, "open_count", change)
    if relabelled:
        announce(study, relabelled)


def announce(study: Study, pairs: Sequence[Pair]) -> None:
    increase(Study, study.pk, "label_changes", 1)
    labels_changed.send(Pair, study=study, pairs=pairs)


def settle_narratives(study: Study, narrative_ids: Collection[int], **_: Any) -> None:
    """Receives `narratives_changed`."""
    settle(study, with_narratives(read_rows(Pair, "narrative_id", narrative_ids)))
