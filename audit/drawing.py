"""The page on which an analyst plans a sample and draws it."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from audit.stats.planning import ASSUMPTION, Widths, expected_widths
from coding.access import for_roles, refusals_on
from coding.errors import Refusal
from coding.models.corpus import Run
from coding.models.studies import Member, Study
from review.samples import Plan, draw, plan_draw
from review.strata import stratum_names

COUNTS = "counts-"


class PlanForm(forms.Form):
    run = forms.ModelChoiceField(Run.objects.none(), to_field_name="name", empty_label=None)
    hours = forms.FloatField(label="Coder-hours", required=False, initial=14)
    seed = forms.IntegerField(label="Seed (optional)", required=False)

    def __init__(self, study: Study, data: QueryDict | None) -> None:
        super().__init__(data)
        self.runs = study.run_set.order_by("-pk")
        self.fields["run"].queryset = self.runs  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Row:
    name: str
    # Each stratum's size, what is drawn of it already, and the planned total.
    cells: list[tuple[int, int, int]]
    total: int
    widths: Widths


@for_roles("analyst")
def draw_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, data = member.study, request.POST or request.GET
    form = PlanForm(study, data or None)
    context: dict[str, Any] = {
        "form": form,
        "samples": study.sample_set.select_related("run", "batch").order_by("-number"),
    }
    if form.is_valid():
        with refusals_on(form):
            plan = plan_draw(study=study, counts=_counts(data), **form.cleaned_data)
            if "confirm" in request.POST:
                sample = draw(plan=plan, actor=member.user)
                pairs = len(plan.pairs.position)
                messages.success(request, f"{sample}: {pairs:,} pairs are in the coders’ queue.")
                return redirect("progress", study.slug)
            context |= _preview(plan)
    return render(request, "draw.html", context)


def _counts(data: QueryDict) -> dict[str, list[int]] | None:
    """The planned totals, which a confirmation repeats so that a second click adds nothing."""
    try:
        return {
            name.removeprefix(COUNTS): [int(count or 0) for count in data.getlist(name)]
            for name in data
            if name.startswith(COUNTS)
        } or None
    except ValueError:
        raise Refusal("Each count must be a whole number.") from None


def _preview(plan: Plan) -> dict[str, Any]:
    names = [question.name for question in plan.questions]
    widths = expected_widths(plan.lines, plan.counts, names)
    tables = zip(names, plan.lines.sizes, plan.existing, plan.counts, strict=True)
    return {
        "plan": plan,
        "strata": stratum_names(plan.lines.threshold),
        "rows": [
            Row(name, list(zip(sizes, old, new, strict=True)), new.sum(), widths.questions[name])
            for name, sizes, old, new in tables
        ],
        "overall": widths.overall,
        "assumption": ASSUMPTION,
    }
