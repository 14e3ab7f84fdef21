"""A route's progress in a few numbers and one sentence, without reading its arrays."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from coding.models.corpus import Column
from coding.store import Store
from review.batches import study_pace
from review.models.routes import Check, Route, RoutedQuestion
from review.models.work import Batch, Pair
from review.pace import Pace
from review.routing.standing import AMENDED


@dataclass(frozen=True)
class Status:
    route: Route
    state: str  # checking, advancing, reviewing, out of hours, finished or ended
    sentence: str
    disputes: int
    hours: float  # queued so far


def hours_queued(batch: Batch, pace: Pace) -> float:
    return pace.hours_for(batch.narrative_count, batch.pair_count)


def route_status(route: Route) -> Status:
    pace, review = study_pace(route.study), route.review_batch
    hours = sum(hours_queued(batch, pace) for batch in route.batches)
    live = route.questions.filter(RoutedQuestion.LIVE)
    if not live.exists():
        sentence = "It was stopped or replaced, or its questions or the flag threshold changed."
        queued = sum(batch.open_count for batch in route.batches)
        if queued and route.questions.filter(ended=False).exists():
            sentence += (
                f" Pairs still in the queue: {queued:,}. Stop the route to take out those that no "
                "coder has begun."
            )
        return Status(route, "ended", sentence, 0, hours)

    checks = Check.objects.filter(stage__routed__in=live, stage__latest=True).aggregate(
        waiting=Count("pk", filter=Check.WAITING),
        disputes=Count("pk", filter=Q(pair__status=Pair.Status.DISPUTED)),
    )
    disputed = Pair.objects.filter(study=route.study, status=Pair.Status.DISPUTED)
    disputes = checks["disputes"] if checks["waiting"] else disputed.filter(batch=review).count()
    rulings = f", and {disputes:,} a ruling" * bool(disputes)
    if checks["waiting"]:
        state, sentence = "checking", f"{_need(checks['waiting'] - disputes, 'check')}{rulings}."
    elif not route.advanced:
        state, sentence = "advancing", "Its next pairs are about to be queued."
    elif review.open_count or disputes:
        state, sentence = "reviewing", f"{_need(review.open_count, 'pair')}{rulings}."
    elif route.left:
        state, sentence = "out of hours", "All that the hours allow has been read."
    else:
        state, sentence = "finished", _finished(route, live)
    withheld = Pair.objects.filter(study=route.study, status=Pair.Status.WITHHELD)
    if count := withheld.filter(batch__in=route.batches).count():
        sentence += f" Pairs that cannot be read, as their narratives are withheld: {count:,}."
    if route.left:
        sentence += f" Pairs left pending for lack of hours: {route.left:,}."
    if _data_changed(route, live):
        sentence += " The data have changed since it began. Route again to cover any new flags."
    return Status(route, state, sentence, disputes, hours)


def _finished(route: Route, live: QuerySet[RoutedQuestion]) -> str:
    """A flag that another batch had queued first is read there, and is pending until then."""
    unsettled = Pair.objects.filter(
        study=route.study,
        status__in=[Pair.Status.OPEN, Pair.Status.DISPUTED],
        question__in=live.values("question"),
    )
    if count := unsettled.count():
        return (
            "Its own review is done. Pairs of its questions that wait in other batches, and may "
            f"leave some of its flags pending: {count:,}."
        )
    return "Nothing is left for coders to read."


def _data_changed(route: Route, live: QuerySet[RoutedQuestion]) -> bool:
    """Said of a run's last route alone, since a later one takes over what changed."""
    if Route.objects.filter(run=route.run_id, number__gt=route.number).exists():
        return False
    study = route.study
    columns = Column.objects.filter(study=study, run=None, name=AMENDED)
    amended = dict(columns.values_list("pin", "blocks"))
    scores = Store(study, route.run).blocks
    return amended.get("") != amended.get(route.pin) or any(
        scores.get(name) != blocks for name, blocks in live.values_list("question__name", "blocks")
    )


def _need(count: int, noun: str) -> str:
    return f"1 {noun} needs verdicts" if count == 1 else f"{count:,} {noun}s need verdicts"
