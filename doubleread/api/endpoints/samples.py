"""Planning and drawing audit samples."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

from audit.stats.planning import Widths, expected_widths
from coding.models.studies import Member
from coding.runs import find_run
from doubleread.api.endpoint import ANALYST, endpoint
from doubleread.api.shapes import From, Json
from review.models.samples import Sample
from review.samples import Plan, draw, plan_draw
from review.strata import stratum_names

ByStratum = dict[str, list[int]]


class Design:
    run: Annotated[str | None, "By default the latest."]
    hours: Annotated[float | None, "Coder-hours to add, all coders together."]
    counts: Annotated[
        ByStratum | None,
        "In place of hours: each question's total for each of its six strata. Sending a plan's "
        "counts and seed makes a repeated request add nothing.",
    ]
    seed: Annotated[int | None, "A new seed makes a new sample instead of a top-up."]


class PlanOut:
    seed: int
    tops_up: Annotated[int | None, "The number of the sample that this would add to."]
    hours: float
    narratives: int
    pairs: int
    strata: list[str]
    sizes: ByStratum
    counts: ByStratum
    questions: Annotated[dict[str, Widths], "The widths of 95% interval to expect."]
    overall: Widths


class SampleOut:
    number: int
    run: str
    seed: int
    threshold: float
    codebook_version: Annotated[int, From("codebook.version")]
    questions: list[str]
    sizes: Annotated[list[list[int]], "By question, then by stratum."]
    counts: list[list[int]]
    hours: Annotated[list[float], "Of the first draw and of each top-up."]
    created: datetime


def _plan(member: Member, run: str | None = None, **design: Any) -> Plan:
    return plan_draw(study=member.study, run=find_run(member.study, run), **design)


@endpoint("GET samples/", ANALYST, gives=SampleOut, paged=True)
def list_samples(member: Member) -> Any:
    """The study's samples, the latest first."""
    return member.study.sample_set.select_related("run", "codebook").order_by("-number")


@endpoint("POST samples/plan/", ANALYST, takes=Design, gives=PlanOut)
def plan_sample(member: Member, **design: Any) -> Json:
    """What a draw would take and give. Nothing changes."""
    plan = _plan(member, **design)
    names = [question.name for question in plan.questions]
    return asdict(expected_widths(plan.lines, plan.counts, names)) | {
        "seed": plan.seed,
        "tops_up": plan.tops_up and plan.tops_up.number,
        "hours": plan.hours,
        "narratives": plan.narratives,
        "pairs": len(plan.pairs.position),
        "strata": stratum_names(plan.lines.threshold),
        "sizes": dict(zip(names, plan.lines.sizes, strict=True)),
        "counts": dict(zip(names, plan.counts, strict=True)),
    }


@endpoint("POST samples/", ANALYST, takes=Design, gives=SampleOut, status=201)
def draw_sample(member: Member, **design: Any) -> Sample:
    """Draw a sample, or top up the one that the run has, and queue it for the coders."""
    return draw(plan=_plan(member, **design), actor=member.user)
