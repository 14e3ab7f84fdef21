"""Routing flags to review, and the certificates for the rest."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

from django.shortcuts import get_object_or_404

from audit.certificates import RouteCertificate, route_certificate
from coding.jobs import start_job
from coding.models.jobs import Job
from coding.models.studies import Member
from coding.runs import find_run
from doubleread.api.endpoint import ANALYST, Each, endpoint
from doubleread.api.endpoints.jobs import JobOut
from doubleread.api.shapes import From, Json
from review.models.routes import Route
from review.routing import routes
from review.routing.advance import advance_soon
from review.routing.plans import Plan, Wanted, plan_route
from review.routing.preview import preview
from review.routing.shift import shift
from review.routing.status import Status, route_status
from review.routing.views import route_job

Hours = Annotated[float | None, "Coder-hours for checks and review together. Null for no limit."]


class Wishes:
    run: Annotated[str | None, "By default the latest."]
    precision: Annotated[float, "The target, 0.9 by default."]
    targets: Annotated[dict[str, float], "By question, where the target differs."]
    years: list[int]
    severities: list[str]
    hours: Hours
    seed: int | None
    near_misses: Annotated[bool, "Also read pairs just under the threshold."]
    coded_misses: Annotated[bool, "Also read pairs where only the coded field says yes."]


class WorkloadOut:
    pairs: int
    narratives: int
    hours: float


class PreviewOut:
    flags: Annotated[int, "That no route has at this target yet."]
    misses: int
    expected: WorkloadOut | None
    curve: Annotated[dict[str, WorkloadOut], "By target precision."]


class RouteOut:
    number: Annotated[int, From("route.number")]
    run: Annotated[str, From("route.run")]
    seed: Annotated[int, From("route.seed")]
    years: Annotated[list[int], From("route.years")]
    severities: Annotated[list[str], From("route.severities")]
    hours: Annotated[Hours, From("route.hours")]
    hours_queued: Annotated[float, From("hours")]
    state: Annotated[str, "checking, advancing, reviewing, out of hours, finished or ended."]
    sentence: str
    disputes: int
    created: Annotated[datetime, From("route.created")]


class RateOut:
    earlier: Annotated[float, "Per thousand narratives."]
    now: float
    notable: bool


class ShiftOut:
    question: str
    above_half: RateOut
    uncertain: RateOut


def _plan(member: Member, run: str | None = None, **wishes: Any) -> Plan:
    return plan_route(study=member.study, run=find_run(member.study, run), wanted=Wanted(**wishes))


def _route(member: Member, number: int) -> Route:
    return get_object_or_404(Route, study=member.study, number=number)


@endpoint("GET routes/", ANALYST, gives=RouteOut, paged=True)
def list_routes(member: Member) -> Each:
    """The study's routes, the latest first."""
    return Each(Route.objects.filter(study=member.study).order_by("-number"), route_status)


@endpoint("POST routes/plan/", ANALYST, takes=Wishes, gives=PreviewOut)
def preview_route(member: Member, **wishes: Any) -> Any:
    """The reading that a route should take, at its target and at others. Nothing changes."""
    plan = _plan(member, **wishes)
    return preview(plan) if plan.parts else {"flags": 0, "misses": 0, "expected": None, "curve": {}}


@endpoint("POST routes/", ANALYST, takes=Wishes, gives=JobOut, status=202)
def start_route(member: Member, **wishes: Any) -> Job:
    """Start a route. Its stages then advance by themselves, and a repeat is harmless."""
    plan = _plan(member, **wishes)
    run, study = plan.standings.run.name, member.study
    wanted: Json = {"run": run, **asdict(plan.wanted)}
    return start_job(
        study=study, actor=member.user, title=f"Routing {run}", work=route_job, **wanted
    )


@endpoint("GET routes/<int:number>/", ANALYST, gives=RouteOut)
def get_route(member: Member, number: int) -> Status:
    """Where a route stands."""
    return route_status(_route(member, number))


@endpoint("PATCH routes/<int:number>/", ANALYST, gives=RouteOut)
def set_route_hours(member: Member, number: int, *, hours: Hours) -> Status:
    """Change a route's hours. A lower limit takes nothing out of the queue."""
    routes.set_hours(route=_route(member, number), hours=hours, actor=member.user)
    advance_soon(member.study)
    return get_route(member, number)


@endpoint("POST routes/<int:number>/stop/", ANALYST, gives=RouteOut)
def stop_route(member: Member, number: int) -> Status:
    """Give up a route's certificates. A job then takes out the narratives that no coder began."""
    routes.stop_route(route=_route(member, number), actor=member.user)
    return get_route(member, number)


@endpoint("GET routes/<int:number>/certificate/", ANALYST, gives=RouteCertificate)
def get_certificate(member: Member, number: int) -> RouteCertificate:
    """Each question's threshold, check sample and bound, with its audited recall."""
    return route_certificate(_route(member, number))


@endpoint("GET routes/<int:number>/shifts/", ANALYST, gives=ShiftOut, paged=True)
def list_shifts(member: Member, number: int) -> list[Any]:
    """How the probabilities of a route's narratives differ from those of earlier ones."""
    routed = _route(member, number).questions.order_by("question__position")
    rows = routed.values_list("question__name", "earlier_landscape", "landscape")
    return [found for row in rows if (found := shift(*row))]
