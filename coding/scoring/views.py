"""The pages of a study's runs. Only analysts see them, since they show probabilities."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from coding.access import for_roles, refusals_on
from coding.charts import Chart, landscape_chart, svg_response
from coding.models.corpus import Run
from coding.models.scoring import Scoring
from coding.models.studies import Member
from coding.runs import find_run
from coding.scoring import cost, privacy, runs
from coding.scoring.endpoints import permitted
from coding.scoring.forms import CapForm, PrivacyForm, RunForm
from coding.scoring.pilot import forecast
from coding.scoring.summary import compare, summarise

analysts = for_roles("analyst")


def _runs(member: Member) -> QuerySet[Run]:
    return Run.objects.filter(study=member.study).select_related("study").order_by("pk")


def _scorings(member: Member) -> QuerySet[Scoring]:
    return Scoring.objects.filter(study=member.study).select_related("job", "run", "screen")


@analysts
def run_list(request: HttpRequest, member: Member) -> HttpResponse:
    made = list(_scorings(member).filter(for_privacy=False))
    rows: list[tuple[Any, Scoring | None]] = [(scoring, scoring) for scoring in made]
    rows += [(run, None) for run in _runs(member).filter(scoring=None)]
    context = {
        "rows": sorted(rows, key=lambda row: row[0].created, reverse=True),
        "comparable": _runs(member).count() > 1,
        "screen": privacy.privacy_screen(member.study),
    }
    return render(request, "runs/list.html", context)


@analysts
def new_run(request: HttpRequest, member: Member) -> HttpResponse:
    endpoints, name = permitted(), request.GET.get("endpoint", "")
    endpoint = endpoints.get(name)
    scorer = endpoint.scorer if endpoint else request.GET.get("scorer", "")
    if not endpoint and scorer not in ("keywords", "learned"):
        return render(request, "runs/choose.html", {"endpoints": endpoints})
    form = RunForm(request.POST or None, member.study, scorer, endpoint)
    if form.is_valid():
        with refusals_on(form):
            scoring = runs.start_run(
                study=member.study,
                name=form.cleaned_data["name"],
                recipe=form.recipe(),
                endpoint=name,
                confirmed=form.cleaned_data.get("confirmed", False),
                pilot=True,
                actor=member.user,
            )
            return redirect("scoring", member.study.slug, scoring.pk)
    return render(request, "runs/new.html", {"form": form, "scorer": scorer, "endpoint": endpoint})


def _landscape(run: Run) -> Chart:
    counts = {question.name: question.landscape for question in summarise(run).presence}
    return landscape_chart(counts, run.study.threshold)


def _described(run: Run | None) -> dict[str, Any]:
    return {"run": run, "summary": summarise(run), "chart": _landscape(run)} if run else {}


@analysts
def run_page(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    run = get_object_or_404(_runs(member), pk=run_id)
    if scoring := _scorings(member).filter(run=run).first():
        return redirect("scoring", member.study.slug, scoring.pk)
    return render(request, "runs/run.html", {"name": run.name, **_described(run)})


@analysts
def run_landscape(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    run = get_object_or_404(_runs(member), pk=run_id)
    if not summarise(run).presence:
        raise Http404
    return svg_response(_landscape(run).svg())


@analysts
def scoring_page(request: HttpRequest, member: Member, scoring_id: int) -> HttpResponse:
    scoring, actor = get_object_or_404(_scorings(member), pk=scoring_id), member.user
    action = request.POST.get("action")
    form = CapForm(request.POST if action else None, initial={"cap": scoring.cap})
    if form.is_valid():
        with refusals_on(form):
            if action == "discard":
                runs.discard_run(scoring=scoring, actor=actor)
                return redirect("runs", member.study.slug)
            if action == "pause":
                runs.pause_run(scoring=scoring, actor=actor)
            elif action in ("resume", "retry"):
                cap, retry = form.cleaned_data["cap"], action == "retry"
                runs.resume_run(scoring=scoring, actor=actor, cap=cap, retry_failures=retry)
            return redirect("scoring", member.study.slug, scoring.pk)
    failures = scoring.call_set.filter(unresolved=True).values_list("failure")
    context = {
        "name": scoring.name,
        "scoring": scoring,
        "form": form,
        "failures": failures.annotate(count=Count("pk")).order_by("-count")[:20],
        "forecast": scoring.state == Scoring.State.PILOTED and forecast(scoring),
        **_described(scoring.run),
    }
    if scoring.calls:
        context["latency"] = scoring.call_seconds / scoring.calls
        context["per_thousand"] = cost.per_thousand(scoring.spent, scoring.calls)
    return render(request, "runs/run.html", context)


@analysts
def scoring_progress(request: HttpRequest, member: Member, scoring_id: int) -> HttpResponse:
    scoring = get_object_or_404(_scorings(member), pk=scoring_id)
    if not scoring.active or scoring.interrupted:
        return HttpResponseClientRefresh()
    return render(request, "runs/progress.html", {"scoring": scoring})


@analysts
def compare_runs(request: HttpRequest, member: Member) -> HttpResponse:
    known = list(_runs(member))
    context: dict[str, Any] = {"runs": known}
    if len(known) > 1:
        second = find_run(member.study, request.GET.get("second"))
        other = next(run for run in reversed(known) if run != second)
        first = find_run(member.study, request.GET.get("first", other.name))
        context |= {"first": first, "second": second, "comparison": compare(first, second)}
    return render(request, "runs/compare.html", context)


@analysts
def privacy_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, endpoints = member.study, permitted()
    if request.POST.get("action") == "remove":
        privacy.remove_privacy_screen(study=study, actor=member.user)
        messages.success(request, "The privacy screen is off.")
        return redirect("runs", study.slug)
    form = PrivacyForm(request.POST or None, endpoints)
    if form.is_valid():
        with refusals_on(form):
            privacy.set_privacy_screen(study=study, actor=member.user, **form.cleaned_data)
            messages.success(request, "The privacy screen is on.")
            return redirect("runs", study.slug)
    context = {"form": form, "endpoints": endpoints, "screen": privacy.privacy_screen(study)}
    return render(request, "runs/privacy.html", context)
