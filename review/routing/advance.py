"""Queue whatever a route needs next: a round of checks, or the review of what is not accepted.

Everything is worked out afresh from the database, so advancing twice, at once or after a crash
is harmless.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F

from coding.jobs import start_job
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from review.batches import PairKey, enqueue, study_pace
from review.models.routes import Arrays, Check, Route, RoutedQuestion, Stage
from review.models.work import Batch
from review.pace import Pace
from review.routing.flags import Flags, Floats
from review.routing.forecast import forecast
from review.routing.ordering import by_errors_per_hour
from review.routing.plans import random_numbers
from review.routing.readings import Readings, readings
from review.routing.stages import Checks, draw_stages
from review.routing.standing import Standing, Standings
from review.routing.status import hours_queued, route_status
from review.routing.workload import workloads
from review.withdrawing import withdraw

# Of hours that do not suffice, so that the rest go to the likeliest errors.
SHARE_FOR_CHECKS = 0.5
# The least chance of being a miss that a pair is given when its coded field says yes.
CODED_MISS = 0.5
NARRATIVES_AT_ONCE = 20_000


def advance_routes(study: Study, progress: Progress = unwatched) -> list[str]:
    """Advance each of the study's routes, and say where each stands. Not in a transaction."""
    # All together, since they may share a narrative. First, since others may count on their pairs.
    stopped = Route.objects.filter(study=study).exclude(questions__ended=False)
    withdraw(study=study, batches=[*route.batches for route in stopped], progress=progress)
    live = RoutedQuestion.objects.filter(RoutedQuestion.LIVE, route__study=study)
    routes = list(Route.objects.filter(pk__in=live.values("route")).order_by("number"))
    for route in routes:
        advance(route, progress)
    return [f"{route}: {route_status(route).sentence}" for route in routes]


def advance_job(job: Job, progress: Progress) -> dict[str, Any]:
    return {"message": "\n".join(advance_routes(job.study, progress))}


def advance_soon(study: Study, work: Callable[..., dict[str, Any]] = advance_job) -> None:
    """Leave it to a worker, unless one is about to do it."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, study=study)
    if not waiting.filter(work__endswith=f".{work.__name__}").exists():
        start_job(study=study, actor=None, title="Advancing the routes", work=work)


def advance(route: Route, progress: Progress = unwatched) -> None:
    while _step(route, progress):
        pass
    route.refresh_from_db()


def _step(route: Route, progress: Progress) -> bool:
    """Returns whether there may be more to do at once."""
    route.refresh_from_db()
    stages = Stage.objects.filter(routed__route=route).count()
    standings = Standings(route.study, route.run).live(route=route)
    if not standings or any(standing.waiting for standing in standings):
        return _queue_checks(route, standings, progress)

    progress(0, "Choosing what to read")
    known, pace = readings(route.study), study_pace(route.study)
    questions = [_flags(standing, known[standing.routed.question_id]) for standing in standings]
    # Read after the pairs: what another worker queues in between is then counted twice, not never.
    on_checks, on_review = (hours_queued(Batch.objects.get(pk=b.pk), pace) for b in route.batches)
    hours = np.inf if route.hours is None else route.hours - on_checks - on_review
    for_checks = hours
    if route.hours is not None and _hours_needed(questions, pace) > hours:
        for_checks = min(hours, SHARE_FOR_CHECKS * route.hours - on_checks)

    def random(question: int, stage: int) -> np.random.Generator:
        return random_numbers(route.seed, route.number, standings[question].routed.question, stage)

    most = max(for_checks, 0) / pace.least_hours
    if drawn := list(draw_stages(questions, random, route.rounds, most)):
        _save_stages(route, standings, drawn, stages)
        return True

    keys, error = _to_review(standings, questions, known)
    chosen = by_errors_per_hour(keys[:, 0], error, pace, hours)
    _queue(route, route.review_batch, keys[chosen], progress)
    if Stage.objects.filter(routed__route=route).count() == stages:
        left = len(keys) - len(chosen)
        Route.objects.filter(pk=route.pk).update(rounds=0, advanced=True, left=left)
    # Pairs that were in the queue already spare fillers, which can leave room for a few more.
    return 0 < len(chosen) < len(keys)


def _flags(standing: Standing, known: Readings) -> Flags:
    own = slice(standing.routed.flags)
    flags = known.flags(
        standing.position[own], standing.p[own], standing.routed.target, standing.covered[own]
    )
    flags.accepted = int(flags.unread[standing.accepted].sum())
    flags.next_stage = standing.outcome.stage.number + 1 if standing.outcome else 0
    return flags


def _hours_needed(questions: list[Flags], pace: Pace) -> float:
    unsettled = [flags for flags in questions if flags.unread.sum() > flags.accepted]
    targets = [[flags.target for flags in unsettled]]
    return workloads(unsettled, targets, pace, np.zeros(0, int))[0].hours if unsettled else 0


def _save_stages(route: Route, standings: list[Standing], drawn: list[Checks], before: int) -> None:
    packed = []
    for checks in drawn:
        among, checked = np.zeros((2, standings[checks.question].routed.flags), bool)
        among[checks.among], checked[checks.among] = True, checks.checked
        packed.append(Arrays.pack(route.study, among=among, checked=checked))
    with transaction.atomic():
        route.study.lock()
        stages = Stage.objects.filter(routed__route=route)
        if stages.count() != before:  # another worker has drawn this round
            return
        for checks, arrays in zip(drawn, packed, strict=True):
            routed, design = standings[checks.question].routed, checks.design
            arrays.save()
            routed.stages.update(latest=False)
            routed.stages.create(
                number=design.stage, rate=design.rate, start=design.start, arrays=arrays
            )
        Route.objects.filter(pk=route.pk).update(rounds=F("rounds") + 1, advanced=False, left=0)


def _queue_checks(route: Route, standings: list[Standing], progress: Progress) -> bool:
    """Queue the drawn checks that have no pair yet. Returns whether there were any."""
    wanted = {
        (int(standing.position[flag]), standing.routed.question_id): (outcome.stage, flag)
        for standing in standings
        if (outcome := standing.outcome)
        for flag in np.flatnonzero(outcome.checked & ~outcome.queued).tolist()
    }
    ids = _queue(route, route.check_batch, list(wanted), progress, keep_ids=True)
    checks = [
        Check(stage=stage, flag=flag, pair_id=ids[key]) for key, (stage, flag) in wanted.items()
    ]
    for first in range(0, len(checks), 1000):
        Check.objects.bulk_create(checks[first : first + 1000], ignore_conflicts=True)
    return bool(wanted)


def _to_review(
    standings: Sequence[Standing], questions: Sequence[Flags], known: dict[int, Readings]
) -> tuple[Any, Floats]:
    """Rows of position and question id, and each one's chance that the model is wrong."""
    keys, errors = [], []
    for standing, flags, guess in zip(standings, questions, forecast(questions), strict=True):
        question = standing.routed.question_id
        error = np.maximum(standing.p, CODED_MISS * standing.coded)
        error[np.flatnonzero(flags.unread)] = guess.error_rates()
        wanted = standing.covered & ~np.isin(standing.position, known[question].position)
        wanted[standing.accepted] = False
        keys.append(np.c_[standing.position[wanted], np.full(wanted.sum(), question)])
        errors.append(error[wanted])
    return np.concatenate(keys), np.concatenate(errors)


def _queue(
    route: Route, batch: Batch, keys: Any, progress: Progress, keep_ids: bool = False
) -> dict[PairKey, int]:
    """Narratives go in shuffled, each with all its pairs, so their order tells a coder nothing."""
    keys = np.reshape(keys, (-1, 2)).astype(np.int64)
    ids: dict[PairKey, int] = {}
    narratives, own = np.unique(keys[:, 0], return_inverse=True)
    rng = np.random.default_rng([route.seed, route.number, len(keys)])
    rank = rng.permutation(len(narratives))[own]
    order = np.argsort(rank, kind="stable")
    starts = np.searchsorted(rank[order], range(0, len(narratives), NARRATIVES_AT_ONCE))
    for done, part in enumerate(np.split(keys[order], starts)[1:]):
        progress(done / len(starts), "Queueing narratives")
        queued = enqueue(batch=batch, wanted=part.tolist(), seed=route.seed)
        ids |= queued if keep_ids else {}
    return ids
