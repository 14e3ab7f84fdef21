"""A sample's reference: its drawn pairs with their labels and weights, read from the database."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from audit.stats.estimate import Ints, Mask
from audit.stats.landscape import Landscape
from audit.stats.reference import MISSING, Reference
from coding.models.corpus import Narrative
from coding.models.studies import NO, UNCLEAR, YES
from review.models.samples import Sample
from review.models.work import Pair
from review.strata import STRATA

UNFINISHED = (Pair.Status.OPEN, Pair.Status.DISPUTED)


def reached(order: Ints, coded: Mask) -> Mask:
    """The pairs in the part of the shuffled order that coders have reached.

    That is the stretch, from the start, in which coded pairs most outnumber the others. A skipped
    narrative does not end it, and a pair further on that a review happened to resolve, which is
    no random pair, does not extend it.
    """
    if not coded.any():
        return coded
    lead = np.bincount(order, np.where(coded, 1, -1)).cumsum()
    return (order <= np.flatnonzero(lead == lead.max())[-1]) & (lead.max() > 0)


@dataclass(frozen=True, eq=False)
class SampledPairs:
    """One array entry per drawn pair, in the coders' order.

    A status is agreed or ruled (which have a label), or unclear, open, disputed, withheld,
    excluded, erased or stale.
    """

    sample: Sample
    names: list[str]
    key: list[str]
    position: Ints
    question: Ints
    p: np.ndarray
    stratum: Ints
    label: Ints
    status: np.ndarray
    reached: Mask

    @classmethod
    def of(cls, sample: Sample) -> "SampledPairs":
        rows = sample.draw_set.order_by("order", "pair__question").values_list(
            "pair__narrative__key",
            "pair__narrative__position",
            "pair__question",
            "p",
            "stratum",
            "order",
            "pair__label",
            "pair__status",
            "pair__narrative__status",
        )
        key, position, question, p, stratum, order, label, status, narrative = zip(
            *rows, strict=True
        )
        labels, statuses = np.array(label), np.array(status, dtype=object)
        statuses[labels == UNCLEAR] = UNCLEAR
        for gone in (Narrative.Status.EXCLUDED, Narrative.Status.ERASED):
            statuses[np.array(narrative) == gone] = gone.value
        waiting = statuses == Pair.Status.OPEN
        return cls(
            sample=sample,
            names=[question.name for question in sample.questions],
            key=list(key),
            position=np.array(position),
            question=np.array([sample.question_ids.index(pk) for pk in question]),
            p=np.array(p),
            stratum=np.array(stratum),
            label=np.select([labels == YES, labels == NO], [1, 0], MISSING),
            status=statuses,
            reached=reached(np.array(order), ~waiting),
        )

    @property
    def interim(self) -> bool:
        return bool(np.isin(self.status, UNFINISHED).any())

    def reference(self, *, with_population: bool = True) -> Reference:
        """The reached pairs, in the order of `self.position[self.reached]`.

        The population's summary costs one pass over the run.
        """
        sample, keep, landscapes = self.sample, self.reached, None
        if with_population:
            population = sample.population
            columns = map(population.probabilities, self.names)
            landscapes = [Landscape.of(column, sample.threshold) for column in columns]
        return Reference.from_sample(
            questions=self.names,
            question=self.question[keep],
            narrative=self.position[keep],
            p=self.p[keep],
            label=self.label[keep],
            sizes=sample.sizes,
            threshold=sample.threshold,
            population=landscapes,
            seed=sample.seed,
        )

    @cached_property
    def table(self) -> pa.Table:
        """The rows of the `reference` export. A pair with no usable label has weight 0."""
        weight = np.zeros(len(self.p))
        weight[self.reached] = self.reference(with_population=False).weight
        cell = self.question * STRATA + self.stratum
        size = np.ravel(self.sample.sizes)[cell]
        return pa.table(
            {
                "id": self.key,
                "question": np.array(self.names)[self.question],
                "p": self.p,
                "stratum": self.stratum,
                "stratum_size": size,
                "inclusion_probability": np.bincount(cell)[cell] / size,
                "weight": weight,
                "label": pa.array(self.label, pa.int8(), mask=self.label == MISSING),
                "status": pa.array(self.status, pa.string()),
            }
        )
