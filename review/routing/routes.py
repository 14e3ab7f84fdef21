"""Starting a route, changing its hours and stopping it. `advance` then queues the work."""

from django.contrib.auth.models import User
from django.db import transaction

from coding.errors import Refusal
from coding.events import log_event
from review.models.routes import Arrays, Route, RoutedQuestion, Stage
from review.models.work import Batch
from review.routing.advance import advance_soon
from review.routing.plans import Plan, check_hours
from review.routing.standing import AMENDED


def start_route(*, plan: Plan, actor: User | None) -> Route:
    """A new route for the plan's pairs or, if all have one, the latest of those with its hours."""
    if not plan.parts:
        route = max((routed.route for routed in plan.continued), key=lambda route: route.number)
        set_hours(route=route, hours=plan.wanted.hours, actor=actor)
        return route
    study, saved = plan.standings.study, []
    try:
        # One at a time, since megabytes in a single transaction would hold coders up.
        for part in plan.parts:
            saved.append(Arrays.pack(study, position=part.position, p=part.p, coded=part.coded))
            saved[-1].save()
        return _publish(plan, saved, actor)
    except Exception:
        Arrays.objects.filter(pk__in=[arrays.pk for arrays in saved]).delete()
        raise


@transaction.atomic
def _publish(plan: Plan, saved: list[Arrays], actor: User | None) -> Route:
    standings, wanted, study = plan.standings, plan.wanted, plan.standings.study
    study.lock()
    if Route.objects.filter(study=study, number=plan.number).exists():
        raise Refusal("Someone else has just started a route. Look at that one first.")
    checks, review = (
        Batch.objects.create(study=study, name=f"Route {plan.number}: {name}", purpose="review")
        for name in ("checks", "review")
    )
    route = Route.objects.create(
        study=study,
        number=plan.number,
        run=standings.run,
        seed=plan.seed,
        threshold=study.threshold,
        narrative_count=standings.narratives.rows,
        years=sorted(set(wanted.years)),
        severities=sorted(set(wanted.severities)),
        hours=wanted.hours,
        check_batch=checks,
        review_batch=review,
    )
    standings.narratives.pin(route.pin, [AMENDED])
    RoutedQuestion.objects.bulk_create(
        RoutedQuestion(
            route=route,
            question=part.question,
            target=part.target,
            arrays=arrays,
            flags=part.flags,
            misses=len(part.position) - part.flags,
            blocks=standings.scores.blocks[part.question.name],
            landscape=part.landscape,
            earlier_landscape=part.earlier_landscape,
        )
        for part, arrays in zip(plan.parts, saved, strict=True)
    )
    _end(plan.replaced)
    flags = sum(part.flags for part in plan.parts)
    detail = f"{route}: {flags:,} flags of {route.run}, {route.scope}, seed {route.seed}"
    log_event(study, actor, "started a route", detail)
    return route


@transaction.atomic
def set_hours(*, route: Route, hours: float | None, actor: User | None) -> None:
    """The limit counts what is queued already, and a lower one takes nothing out of the queue."""
    check_hours(route.study, hours)
    if hours != route.hours:
        route.hours, route.advanced = hours, False
        route.save(update_fields=["hours", "advanced"])
        limit = "no limit" if hours is None else f"{hours:g} coder-hours"
        log_event(route.study, actor, "changed a route’s hours", f"{route}: {limit}")


@transaction.atomic
def stop_route(*, route: Route, actor: User | None) -> None:
    """Give up its certificates. A job then takes out the narratives that no coder has begun."""
    route.study.lock()
    if running := list(route.questions.filter(ended=False)):
        _end(running)
        log_event(route.study, actor, "stopped a route", str(route))
        advance_soon(route.study)


def _end(routed: list[RoutedQuestion]) -> None:
    RoutedQuestion.objects.filter(pk__in=[one.pk for one in routed]).update(ended=True)
    Stage.objects.filter(routed__in=routed).update(latest=False)
