"""What coders have made of a study's pairs, as arrays."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Aggregate, TextField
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

    def between(self, first: int, end: int) -> Readings:
        """Those at positions from `first` up to `end`, counted from `first`."""
        part = slice(*np.searchsorted(self.position, [first, end]))
        return Readings(self.position[part] - first, self.status[part], self.label[part])


class _Listed(Aggregate):
    """Whole numbers as one text, with commas. A row for each takes several times as long."""

    function = "group_concat" if connection.vendor == "sqlite" else "string_agg"
    template = "%(function)s(CAST(%(expressions)s AS text), ',')"
    output_field = TextField()


def readings(study: Study) -> dict[int, Readings]:
    """By question id. A question that has no pairs is in it too."""
    pairs = Pair.objects.filter(study=study).exclude(status=Pair.Status.STALE)
    groups = pairs.values_list("question", "status", "label")
    outcomes: dict[int, list[tuple[str, str, Ints]]] = defaultdict(list)
    for question, status, label, listed in groups.annotate(at=_Listed("narrative__position")):
        outcomes[question].append((status, label, np.fromstring(listed, np.int64, sep=",")))
    none = _merged([("", "", np.zeros(0, np.int64))])
    return defaultdict(lambda: none, {question: _merged(own) for question, own in outcomes.items()})


def _merged(outcomes: list[tuple[str, str, Ints]]) -> Readings:
    statuses, labels, positions = zip(*outcomes, strict=True)
    position = np.concatenate(positions)
    order = np.argsort(position)
    kind = np.repeat(np.arange(len(outcomes)), [len(part) for part in positions])[order]
    status, label = np.array([statuses, labels], object)
    return Readings(position[order], status[kind], label[kind])
