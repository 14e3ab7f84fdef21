"""A study's verdicts as arrays, for the agreement statistics."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.models.studies import YES, Question, Study
from review.models.work import Pair, Seat

# A record for each verdict that counts, in order of pair and then of coder.
Ratings = NDArray[Any]

NUMBERS = ("pair", "coder", "narrative", "question", "value", "ruled", "status")
STATUS = {status: code for code, status in enumerate(Pair.Status.values)}


def load_ratings(study: Study) -> tuple[Ratings, dict[str, int]]:
    """Also the numbers that stand for answers in `value` and `ruled`. No ruling is 0."""
    codes: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    seats = Seat.objects.filter(coder__study=study).exclude(value="")
    rows = seats.values_list(
        "pair", "coder", "pair__narrative", "pair__question", "value", "pair__ruled", "pair__status"
    )
    ratings = np.fromiter(
        (
            (*ids, codes[value], codes[ruled], STATUS[status])
            for *ids, value, ruled, status in rows.iterator(20_000)
        ),
        [(name, np.int64) for name in NUMBERS],
    )
    return ratings[np.lexsort((ratings["coder"], ratings["pair"]))], codes


def own_answers(ratings: Ratings, codes: dict[str, int], questions: Sequence[Question]) -> Ratings:
    """Without the details that a coder's closed gate answered for them, which always agree."""
    reading = ratings["narrative"] * (ratings["coder"].max(initial=0) + 1) + ratings["coder"]
    implied = np.zeros(len(ratings), bool)
    for gate in {question.gate for question in questions} - {""}:
        closed = np.isin(ratings["question"], [q.pk for q in questions if q.name == gate])
        closed &= ratings["value"] != codes[YES]
        details = np.isin(ratings["question"], [q.pk for q in questions if q.gate == gate])
        implied[details] = np.isin(reading[details], reading[closed])
    return ratings[~implied]


def compared(ratings: Ratings) -> Ratings:
    """Only the pairs that have at least two verdicts."""
    verdicts = np.unique(ratings["pair"], return_counts=True)[1]
    return ratings[np.repeat(verdicts >= 2, verdicts)]


def with_partners(ratings: Ratings, coder: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Row numbers: each verdict of this coder, beside each other verdict on the same pair."""
    own = np.flatnonzero(ratings["coder"] == coder)
    pairs = ratings["pair"][own]
    others = np.flatnonzero(np.isin(ratings["pair"], pairs) & (ratings["coder"] != coder))
    return own[np.searchsorted(pairs, ratings["pair"][others])], others
