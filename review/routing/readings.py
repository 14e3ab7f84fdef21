"""What coders have made of a study's pairs, as arrays."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.models.studies import NO, UNCLEAR, YES, Study
from review.models.work import Pair
from review.pace import Ints
from review.routing.flags import LOST, NO_LABEL, Flags, Floats, Mask


@dataclass(frozen=True, eq=False)
class Readings:
    """One question's pairs on current texts, in order of position."""

    position: Ints
    status: NDArray[Any]
    label: NDArray[Any]

    def flags(self, position: Ints, p: Floats, target: float, covered: Mask | bool = True) -> Flags:
        """These pairs with what is known of them. One that is not `covered` is out of play."""
        flags = Flags.unlabelled(position, p, target)
        asked = np.isin(position, self.position) & covered
        at = np.searchsorted(self.position, position[asked])
        label, withheld = self.label[at], self.status[at] == Pair.Status.WITHHELD
        cases = [label == YES, label == NO, (label == UNCLEAR) | withheld]
        flags.label[asked] = np.select(cases, [1, 0, LOST], NO_LABEL)
        flags.unread = ~asked & covered
        return flags

    def between(self, first: int, end: int) -> "Readings":
        """Those at positions from `first` up to `end`, counted from `first`."""
        part = slice(*np.searchsorted(self.position, [first, end]))
        return Readings(self.position[part] - first, self.status[part], self.label[part])


def readings(study: Study) -> dict[int, Readings]:
    """By question id. A question that has no pairs is in it too."""
    pairs = Pair.objects.filter(study=study).exclude(status=Pair.Status.STALE)
    rows = pairs.values_list("question", "narrative__position", "status", "label").iterator(20_000)
    # A few distinct outcomes stand for millions of strings.
    kinds: dict[tuple[str, str], int] = {}
    coded = (
        (q, at, kinds.setdefault((status, label), len(kinds))) for q, at, status, label in rows
    )
    table = np.fromiter(coded, np.dtype((np.int64, 3)))
    status, label = np.array(list(kinds), object).reshape(-1, 2).T

    def of(question: int) -> Readings:
        own = table[table[:, 0] == question]
        _, position, kind = own[np.argsort(own[:, 1])].T
        return Readings(position, status[kind], label[kind])

    found = {question: of(question) for question in np.unique(table[:, 0]).tolist()}
    none = of(-1)
    return defaultdict(lambda: none, found)
