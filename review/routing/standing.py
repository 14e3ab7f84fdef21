"""Where a routed question stands now.

A certificate is never stored. It is worked out from today's labels, texts and probabilities, so
no correction, reopened ruling, amendment or rescoring can leave an outdated one behind.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from django.db.models import BooleanField, ExpressionWrapper

from coding.models.corpus import Run
from coding.models.studies import NO, YES, Study
from coding.store import Store
from review.models.routes import Arrays, Check, Route, RoutedQuestion, Stage
from review.pace import Ints
from review.routing.certify import Certificate, Design, certify
from review.routing.flags import Floats, Mask

# A study's column whose value changes each time that a narrative is amended or erased.
AMENDED = "amended"


@dataclass(frozen=True, eq=False)
class Outcome:
    """A stage's checks as they stand. Masks are by flag."""

    stage: Stage
    among: Mask
    checked: Mask
    queued: Mask
    waiting: Mask
    confirmed: Mask
    rejected: Mask

    @classmethod
    def of(cls, stage: Stage) -> Outcome:
        arrays = Arrays.unpack(stage.arrays_id)
        queued, waiting, confirmed, rejected = np.zeros((4, len(arrays["among"])), bool)
        checks = stage.checks.annotate(waits=ExpressionWrapper(Check.WAITING, BooleanField()))
        for flag, waits, label in checks.values_list("flag", "waits", "pair__label"):
            queued[flag], waiting[flag] = True, waits
            confirmed[flag], rejected[flag] = label == YES, label == NO
        waiting |= arrays["checked"] & ~queued
        return cls(stage, arrays["among"], arrays["checked"], queued, waiting, confirmed, rejected)

    @property
    def unlabelled(self) -> Mask:
        return self.checked & ~(self.waiting | self.confirmed | self.rejected)


@dataclass(frozen=True, eq=False)
class Standing:
    """Arrays are by routed pair: the flags, most probable first, then the possible misses."""

    routed: RoutedQuestion
    position: Ints
    p: Floats
    coded: Mask  # the coded field says yes
    covered: Mask  # neither its text nor its probability has changed
    outcome: Outcome | None  # of the latest stage
    certificate: Certificate
    accepted: Ints  # indices

    @property
    def waiting(self) -> int:
        return int(self.outcome.waiting.sum()) if self.outcome else 0

    @property
    def reason(self) -> str | None:
        """Why no flag is accepted."""
        if len(self.accepted):
            return None
        if not self.routed.flags:
            return "It has no flags here."
        if self.waiting:
            return "Its checks are still being read."
        if not self.outcome:
            return "No checks were drawn: the flags or the hours are too few for this target."
        if not self.covered[: self.routed.flags].any():
            return "Its narratives or probabilities have changed."
        return "The checks do not show that the target is met."

    @property
    def threshold(self) -> float | None:
        """The lowest accepted probability."""
        return float(self.p[self.accepted[-1]]) if len(self.accepted) else None

    @property
    def splits_ties(self) -> bool:
        """Some flags at exactly the threshold lie below the cut."""
        among = self.p[: self.routed.flags][self.outcome.among] if self.outcome else self.p
        return self.threshold in among[self.certificate.cut :][:1]


class Standings:
    """Reads the routes of one run against one moment of the study's data."""

    def __init__(self, study: Study, run: Run) -> None:
        self.study, self.run = study, run
        self.narratives, self.scores = Store(study), Store(study, run)
        self.scores.rows = self.narratives.rows
        self._amended: dict[int, Mask | None] = {}

    def live(self, **filters: Any) -> list[Standing]:
        """In order of route, and then in codebook order."""
        routed = RoutedQuestion.objects.filter(RoutedQuestion.LIVE, route__run=self.run, **filters)
        routed = routed.select_related("route", "question").order_by("route", "question__position")
        return [self._standing(one) for one in routed]

    def _standing(self, routed: RoutedQuestion) -> Standing:
        arrays, name = Arrays.unpack(routed.arrays_id), routed.question.name
        position, p = arrays["position"], arrays["p"]
        covered = np.ones(len(p), bool)
        if self.scores.blocks.get(name) != routed.blocks:
            covered &= self.scores.numbers(name)[position] == p
        if (amended := self._amended_since(routed.route)) is not None:
            covered &= ~amended[position]

        stage = routed.stages.filter(latest=True).first()
        outcome = Outcome.of(stage) if stage else None
        certificate, accepted = Certificate(), np.zeros(0, int)
        if outcome and not outcome.waiting.any():
            certificate, accepted = _certify(outcome, covered[: routed.flags], routed.target)
        return Standing(
            routed, position, p, arrays["coded"], covered, outcome, certificate, accepted
        )

    def _amended_since(self, route: Route) -> Mask | None:
        if route.pk not in self._amended:
            then, now, changed = Store(self.study, pin=route.pin), self.narratives, None
            then.rows = now.rows
            if then.blocks.get(AMENDED) != now.blocks.get(AMENDED):
                marks = (store.read(AMENDED).fill_null("") for store in (then, now))
                changed = pc.not_equal(*marks).to_numpy()
            self._amended[route.pk] = changed
        return self._amended[route.pk]


def _certify(outcome: Outcome, covered: Mask, target: float) -> tuple[Certificate, Ints]:
    stage, among = outcome.stage, np.flatnonzero(outcome.among)
    # A changed flag goes in as a confirmed check, which is neither unread nor wrong. So the test
    # is of the flags that remain: the certificate of a larger set would not hold for a part.
    gone = (~covered & ~outcome.checked)[among]
    checked = outcome.checked[among] | gone
    design = Design(stage.number, stage.rate, stage.start)
    found = certify(checked, outcome.confirmed[among] | gone, design, target)
    checks = found.checks - int(gone[: found.cut].sum())
    return replace(found, checks=checks), among[~checked][: found.accepted]
