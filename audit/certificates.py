"""A route's certificate, with what the audit says of the cases that no flag catches."""

from dataclasses import dataclass
from datetime import datetime

from audit.references import SampledPairs
from audit.stats.direct import direct
from audit.stats.estimate import Estimate
from review.models.routes import Route, Stage
from review.models.samples import Sample
from review.routing.certify import RISKS
from review.routing.standing import Outcome, Standing, Standings

UNAUDITED = Estimate(reason="No sample of this run has this version of the question.")


@dataclass(frozen=True)
class CheckSample:
    stage: int  # counted from 1
    drawn: datetime
    among: int
    rate: float
    start: int
    risk: float
    checks: int
    confirmed: int
    rejected: int
    unlabelled: int
    waiting: int


@dataclass(frozen=True)
class QuestionCertificate:
    """Where nothing is accepted, `threshold` and `bound` are None and `reason` says why."""

    question: str
    version: int
    target: float
    flags: int
    changed: int  # flags that were amended, erased or rescored since, and are not covered
    threshold: float | None
    splits_ties: bool
    accepted: int
    checks: int  # of the latest stage, at or above the threshold
    wrong: int
    most_errors: int
    bound: float | None
    reason: str | None
    samples: list[CheckSample]
    recall: Estimate


@dataclass(frozen=True)
class RouteCertificate:
    questions: list[QuestionCertificate]
    sample: int | None  # the audit sample that the recall comes from
    interim: bool


def route_certificate(route: Route) -> RouteCertificate:
    standings = Standings(route.study, route.run).live(route=route)
    sample = (
        Sample.objects.filter(run=route.run, threshold=route.threshold).order_by("number").last()
    )
    recalls, interim = {}, False
    if sample:
        pairs = SampledPairs.of(sample)
        results, interim = direct(pairs.reference(with_population=False)), pairs.interim
        recalls = {q.pk: results.questions[q.name].recall for q in sample.questions}
    questions = [_question(s, recalls.get(s.routed.question_id, UNAUDITED)) for s in standings]
    return RouteCertificate(questions, sample.number if sample else None, interim)


def _question(standing: Standing, recall: Estimate) -> QuestionCertificate:
    routed, found = standing.routed, standing.certificate
    return QuestionCertificate(
        question=routed.question.name,
        version=routed.question.version,
        target=routed.target,
        flags=routed.flags,
        changed=int((~standing.covered[: routed.flags]).sum()),
        threshold=standing.threshold,
        splits_ties=standing.splits_ties,
        accepted=found.accepted,
        checks=found.checks,
        wrong=found.wrong,
        most_errors=found.most_errors,
        bound=found.bound,
        reason=standing.reason,
        samples=[_check_sample(stage) for stage in routed.stages.order_by("number")],
        recall=recall,
    )


def _check_sample(stage: Stage) -> CheckSample:
    outcome = Outcome.of(stage)
    return CheckSample(
        stage=stage.number + 1,
        drawn=stage.created,
        among=int(outcome.among.sum()),
        rate=stage.rate,
        start=stage.start,
        risk=RISKS[stage.number],
        checks=int(outcome.checked.sum()),
        confirmed=int(outcome.confirmed.sum()),
        rejected=int(outcome.rejected.sum()),
        unlabelled=int(outcome.unlabelled.sum()),
        waiting=int(outcome.waiting.sum()),
    )
