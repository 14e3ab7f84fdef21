"""A sample's reference: its drawn pairs with their labels and weights, read from the database."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from django.db.models import Q

from audit.stats.estimate import Floats, Ints, Mask
from audit.stats.landscape import Landscape
from audit.stats.reference import MISSING, Reference
from coding.models.corpus import Narrative
from coding.models.studies import NO, UNCLEAR, YES
from review.models.samples import Sample
from review.models.work import Batch, Pair
from review.strata import STRATA

UNFINISHED = (Pair.Status.OPEN, Pair.Status.DISPUTED)


def reached(waiting: Mask, fresh: Mask) -> Mask:
    """Which of one question's pairs, given in the shuffled order, coders have reached.

    They have reached the last `fresh` pair that they coded, and all up to the next that waits.
    A pair that is not fresh may have been resolved for other work, such as a review. It is no
    random pair, so it shows nothing of how far they have come.
    """
    coded = np.flatnonzero(fresh & ~waiting)
    if not len(coded):
        return np.full(len(waiting), not waiting.any())
    return np.cumsum(waiting) <= waiting[: coded[-1]].sum()


def _out_of_turn(sample: Sample) -> list[int]:
    """The positions of the sample's narratives that other work can bring before coders."""
    pairs = Pair.objects.filter(narrative__in=sample.draw_set.values("pair__narrative"))
    hurried = Q(priority__lt=sample.batch.priority, shared=False)
    asked = ~Q(batch__purpose=Batch.Purpose.IMPORTED) | Q(draw__sample=sample)
    other = pairs.filter(hurried | ~Q(batch=sample.batch) & asked)
    return list(other.values_list("narrative__position", flat=True).distinct())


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
    def of(cls, sample: Sample) -> SampledPairs:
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
        waiting, within = statuses == Pair.Status.OPEN, np.zeros(len(p), bool)
        # A top-up's pair on a narrative of the first draw may be an earlier filler.
        _, first, own = np.unique(position, return_index=True, return_inverse=True)
        fresh = (np.array(order)[first][own] == order) & ~np.isin(position, _out_of_turn(sample))
        fresh &= (labels != "") | (statuses == Pair.Status.DISPUTED)
        for rows_of in (np.array(question) == pk for pk in sample.question_ids):
            within[rows_of] = reached(waiting[rows_of], fresh[rows_of])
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
            reached=within,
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

    def weights(self, scored: Mask) -> Floats:
        """Those of an audit of a run that has scored these pairs. 0 for a pair that is not used."""
        weight, reference = np.zeros(len(self.p)), self.reference(with_population=False)
        weight[self.reached & scored] = reference.subset(scored[self.reached]).weight
        return weight

    @cached_property
    def table(self) -> pa.Table:
        """The rows of the `reference` export."""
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
                "weight": self.weights(self.reached),
                "label": pa.array(self.label, pa.int8(), mask=self.label == MISSING),
                "status": pa.array(self.status, pa.string()),
            }
        )
