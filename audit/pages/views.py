"""The audit's pages. They read a snapshot and never the corpus, so its size does not matter."""

from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from audit.models import Snapshot
from audit.pages.glossary import GLOSSARY
from audit.pages.parts import TITLES, Scope, measure
from audit.pages.report import methods, snapshot_report
from audit.pages.sections import SECTIONS
from audit.snapshots import TARGET, audits_under_way, changes_since, snapshots_of, start_audit
from coding.access import for_roles, refusals_on
from coding.charts import svg_response
from coding.models.corpus import Run
from coding.models.studies import Member, Study
from review.models.samples import Sample

TABS = {key: section.title for key, section in SECTIONS.items()} | {"methods": "Methods"}
OVERALL = ("precision", "recall", "f1", "kappa", "ece")


class AuditForm(forms.Form):
    sample = forms.TypedChoiceField(coerce=int, empty_value=None, required=False)
    run = forms.ChoiceField(required=False)
    target = forms.FloatField(label="Target precision (%)", min_value=1, max_value=100)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial={"target": round(TARGET * 100)})
        samples = Sample.objects.filter(study=study).select_related("run").order_by("-number")
        runs = Run.objects.filter(study=study).order_by("pk").values_list("name", "name")
        self.samples = [(each.number, f"{each}, drawn from {each.run}") for each in samples]
        self.fields["sample"].choices = self.samples  # type: ignore[attr-defined]
        self.fields["run"].choices = [("", "The run drawn from"), *runs]  # type: ignore[attr-defined]


@for_roles("analyst")
def latest(request: HttpRequest, member: Member) -> HttpResponse:
    if snapshot := snapshots_of(member.study).first():
        return _section_page(request, snapshot, "summary")
    return _start_page(request, member)


@for_roles("analyst")
def audits(request: HttpRequest, member: Member) -> HttpResponse:
    return _start_page(request, member)


@for_roles("analyst")
def section(request: HttpRequest, member: Member, snapshot_id: int, name: str) -> HttpResponse:
    if name not in TABS:
        raise Http404
    return _section_page(request, _snapshot(member, snapshot_id), name)


@for_roles("analyst")
def chart(request: HttpRequest, member: Member, snapshot_id: int, name: str) -> HttpResponse:
    snapshot = _snapshot(member, snapshot_id)
    response = svg_response(
        _drawn(snapshot.pk, snapshot.created, _question(request, snapshot), name)
    )
    response["Cache-Control"] = "private, max-age=3600"
    return response


@for_roles("analyst")
def download(request: HttpRequest, member: Member, snapshot_id: int, kind: str) -> HttpResponse:
    snapshot = _snapshot(member, snapshot_id)
    if kind == "json":
        response = HttpResponse(snapshot.source, "application/json")
    else:
        response = HttpResponse(snapshot_report(snapshot=snapshot, actor=member.user))
    name = f"{member.study.slug}-audit-{snapshot.created:%Y-%m-%d}.{kind}"
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


def _start_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = AuditForm(study, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            sample, run, target = form.cleaned_data.values()
            started = start_audit(
                study=study, actor=member.user, sample=sample, run=run or None, target=target / 100
            )
            return redirect("job", study.slug, started.pk)
    kept = Paginator(snapshots_of(study).defer("source", "maps"), 25)
    page, job = kept.get_page(request.GET.get("page")), audits_under_way(study).last()
    return render(request, "audit/start.html", {"form": form, "page": page, "job": job})


def _section_page(request: HttpRequest, snapshot: Snapshot, name: str) -> HttpResponse:
    study, question = snapshot.sample.study, _question(request, snapshot)

    def address(view: str, name: str, question: str | None) -> str:
        query = f"?{urlencode({'question': question})}" if question else ""
        return reverse(view, args=[study.slug, snapshot.pk, name]) + query

    scope = Scope(snapshot.results, question, lambda other: address("audit_section", name, other))
    found = SECTIONS[name].parts(scope) if name in SECTIONS else ()
    context = {
        "snapshot": snapshot,
        "newer": snapshots_of(study).filter(pk__gt=snapshot.pk).exists(),
        "changes": changes_since(snapshot),
        "job": audits_under_way(study).last(),
        "target": f"{scope.inputs['target'] * 100:g}",
        "question": question,
        "name": name,
        "title": TABS[name],
        "tabs": [
            (key, title, address("audit_section", key, question)) for key, title in TABS.items()
        ],
        "section": SECTIONS.get(name),
        "headline": [
            (
                TITLES[k],
                GLOSSARY[TITLES[k]].split(". ")[0].rstrip(".") + ".",
                measure(scope.focus, k),
            )
            for k in OVERALL
        ],
        "parts": [(p, p.chart and address("audit_chart", p.chart.name, question)) for p in found],
    }
    return render(request, "audit/section.html", context | methods(snapshot.results_today()))


def _snapshot(member: Member, snapshot_id: int) -> Snapshot:
    return get_object_or_404(snapshots_of(member.study), pk=snapshot_id)


def _question(request: HttpRequest, snapshot: Snapshot) -> str | None:
    question = request.GET.get("question") or None
    if question and question not in snapshot.results["questions"]:
        raise Http404
    return question


@lru_cache(maxsize=64)
def _drawn(snapshot_id: int, created: object, question: str | None, name: str) -> str:
    """`created` is in the key because a restore can hand a snapshot's id to another."""
    scope = Scope(Snapshot.objects.get(pk=snapshot_id).results, question)
    for each in SECTIONS.values():
        for part in each.parts(scope):
            if part.chart and part.chart.name == name:
                return part.chart.svg()
    raise Http404
