"""The analyst's pages for routes."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from coding.access import for_roles, refusals_on
from coding.charts import Chart, svg_response
from coding.jobs import start_job
from coding.models.jobs import Job
from coding.models.studies import Member
from coding.progress import Progress
from coding.runs import find_run
from review.models.routes import Route
from review.routing.advance import advance_routes, advance_soon
from review.routing.charts import hours_chart, shift_chart
from review.routing.forms import HoursForm, RouteForm
from review.routing.plans import Plan, Wanted, plan_route
from review.routing.preview import preview
from review.routing.routes import set_hours, start_route, stop_route
from review.routing.shift import shift
from review.routing.standing import Standings
from review.routing.status import route_status


@for_roles("analyst")
def routes_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = RouteForm(study, request.POST or request.GET or None)
    routes = study.route_set.select_related("run", "check_batch", "review_batch")
    context = {"form": form, "statuses": [route_status(r) for r in routes.order_by("-number")]}
    if form.is_valid():
        run, wanted = form.cleaned_data["run"], form.wanted()
        if request.method == "POST":
            job = start_job(
                study=study,
                actor=member.user,
                title=f"Routing {run.name}",
                work=route_job,
                run=run.name,
                **asdict(wanted),
            )
            return redirect("job", study.slug, job.pk)
        with refusals_on(form):
            context |= _preview(plan_route(study=study, run=run, wanted=wanted))
    return render(request, "routes/routes.html", context)


def route_job(job: Job, progress: Progress, run: str, **wanted: Any) -> dict[str, Any]:
    study = job.study
    plan = plan_route(
        study=study, run=find_run(study, run), wanted=Wanted(**wanted), progress=progress
    )
    route = start_route(plan=plan, actor=job.actor)
    sentences = advance_routes(study, progress)
    url = reverse("route", args=[study.slug, route.number])
    return {"message": "\n".join(sentences), "url": url}


def _preview(plan: Plan) -> dict[str, Any]:
    context: dict[str, Any] = {
        "plan": plan,
        "continued": sorted({routed.route.number for routed in plan.continued}),
    }
    if not plan.parts:
        return context
    found = preview(plan)
    points = [(t, load.pairs, load.narratives, load.hours) for t, load in found.curve.items()]
    shifts = (shift(p.question.name, p.earlier_landscape, p.landscape) for p in plan.parts)
    return context | {
        "preview": found,
        "rows": list(zip(plan.parts, found.expected.by_question, strict=True)),
        "short": plan.wanted.hours is not None and plan.wanted.hours < found.expected.hours,
        "chart": hours_chart(points, plan.wanted.hours),
        # The image's address holds its numbers, so that drawing it reads nothing again.
        "curve": signing.dumps([points, plan.wanted.hours], salt=__name__, compress=True),
        "shifted": [found.question for found in shifts if found and found.notable],
    }


@for_roles("analyst")
def hours_image(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        points, limit = signing.loads(request.GET.get("curve", ""), salt=__name__)
    except signing.BadSignature:
        raise Http404 from None
    return svg_response(hours_chart(points, limit).svg())


@for_roles("analyst")
def route_page(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    study = member.study
    route = get_object_or_404(Route, study=study, number=number)
    form = HoursForm(request.POST or None, initial={"hours": route.hours})
    if "stop" in request.POST:
        stop_route(route=route, actor=member.user)
        messages.success(request, f"{route} is stopped. Its unread flags are pending again.")
        return redirect("routes", study.slug)
    if form.is_valid():
        with refusals_on(form):
            set_hours(route=route, hours=form.cleaned_data["hours"], actor=member.user)
            advance_soon(study)
            return redirect("route", study.slug, number)
    standings = Standings(study, route.run).live(route=route)
    context = {
        "route": route,
        "status": route_status(route),
        "standings": standings,
        "changed": sum(int((~standing.covered).sum()) for standing in standings),
        "accepted": sum(standing.certificate.accepted for standing in standings),
        "stoppable": route.questions.filter(ended=False).exists(),
        "misses": any(standing.routed.misses for standing in standings),
        "form": form,
        "chart": _shift_chart(route),
    }
    return render(request, "routes/route.html", context)


@for_roles("analyst")
def shift_image(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    if chart := _shift_chart(get_object_or_404(Route, study=member.study, number=number)):
        return svg_response(chart.svg())
    raise Http404


def _shift_chart(route: Route) -> Chart | None:
    routed = route.questions.order_by("question__position")
    rows = routed.values_list("question__name", "earlier_landscape", "landscape")
    shifts = [found for row in rows if (found := shift(*row))]
    return shift_chart(shifts) if shifts else None
