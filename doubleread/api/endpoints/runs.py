"""Runs, and making them with a scorer."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.shortcuts import get_object_or_404

from coding.models.corpus import Run
from coding.models.scoring import Scoring
from coding.models.studies import Member
from coding.scoring import privacy, runs
from coding.scoring.endpoints import permitted
from coding.scoring.pilot import Forecast, forecast
from coding.scoring.recipes import Recipe
from coding.scoring.summary import Comparison, Summary, compare, summarise
from doubleread.api.endpoint import ANALYST, Each, endpoint
from doubleread.api.shapes import From, Json

Cap = Annotated[float | None, "The most to spend, in dollars."]
Confirmed = Annotated[bool, "Your word that redacted narratives may go to the endpoint."]


class RunOut:
    id: int
    name: str
    model_id: str
    created: datetime


class EndpointOut:
    name: str
    scorer: Annotated[str, From("endpoint.scorer")]
    address: Annotated[str, From("endpoint.address")]
    model: Annotated[str, From("endpoint.model")]


class ScoringOut:
    id: int
    name: str
    scorer: str
    for_privacy: bool
    state: Literal["running", "pausing", "paused", "piloted", "stopped", "done"]
    active: bool
    interrupted: Annotated[bool, "Its worker has died, and it can be resumed."]
    message: str
    notes: list[str]
    run_id: Annotated[int | None, "Set once it has probabilities."]
    model_id: str
    wanted: int
    left: int
    failed: int
    calls: int
    spent: float
    cap: float | None
    forecast: Annotated[Forecast | None, "After a pilot: what the rest will take."]


def _described(scoring: Scoring) -> Json:
    scoring.refresh_from_db()
    expected = forecast(scoring) if scoring.state == Scoring.State.PILOTED else None
    states = {"active": scoring.active, "interrupted": scoring.interrupted, "forecast": expected}
    return vars(scoring) | states


def _scoring(member: Member, scoring_id: int) -> Scoring:
    return get_object_or_404(Scoring, study=member.study, pk=scoring_id)


@endpoint("GET runs/", ANALYST, gives=RunOut, paged=True)
def list_runs(member: Member) -> Any:
    """The study's runs, the latest first."""
    return Run.objects.filter(study=member.study).order_by("-pk")


@endpoint("GET runs/<int:run_id>/summary/", ANALYST, gives=Summary)
def summarise_run(member: Member, run_id: int) -> Summary:
    """A run's flags, probability landscape, grid and leakage."""
    return summarise(get_object_or_404(list_runs(member), pk=run_id))


@endpoint("GET runs/<int:run_id>/compare/<int:other_id>/", ANALYST, gives=Comparison)
def compare_runs(member: Member, run_id: int, other_id: int) -> Comparison:
    """What changes from one run to another. No label is needed."""
    return compare(*(get_object_or_404(list_runs(member), pk=pk) for pk in (run_id, other_id)))


@endpoint("GET endpoints/", ANALYST, gives=EndpointOut, paged=True)
def list_endpoints(member: Member) -> list[Json]:
    """The remote scorers that the operator permits."""
    return [{"name": name, "endpoint": found} for name, found in permitted().items()]


@endpoint("GET scorings/", ANALYST, gives=ScoringOut, paged=True)
def list_scorings(member: Member) -> Any:
    """The runs made here or being made, and the privacy screen, the latest first."""
    return Each(Scoring.objects.filter(study=member.study).order_by("-pk"), _described)


@endpoint("POST scorings/", ANALYST, gives=ScoringOut, status=202)
def start_scoring(
    member: Member,
    *,
    name: Annotated[str, "The new run's name."],
    scorer: Literal["keywords", "learned", "systemone", "chat"],
    questions: Annotated[list[str] | None, "By default all that the scorer can answer."] = None,
    keywords: Annotated[Json | None, "Keyword families by question."] = None,
    train_on: Annotated[Literal["", "coded", "keywords"], "For the learned scorer."] = "",
    sample: Annotated[int | None, "Score only this sample's narratives."] = None,
    screen: Annotated[str, "Score only this run's flags and a random share."] = "",
    random_share: float | None = None,
    seed: int | None = None,
    endpoint: Annotated[str, "The name of a permitted endpoint, for a remote scorer."] = "",
    confirmed: Confirmed = False,
    cap: Cap = None,
) -> Json:
    """Start a run. Fetch it until `active` is false.

    A remote run stops after a small pilot, with a forecast of its cost. Resume it to go on.
    """
    recipe = Recipe(scorer, questions or (), keywords, train_on, sample, screen, random_share, seed)
    remote: Json = {"endpoint": endpoint, "confirmed": confirmed, "cap": cap, "pilot": True}
    study, actor = member.study, member.user
    return _described(runs.start_run(study=study, name=name, recipe=recipe, actor=actor, **remote))


@endpoint("GET scorings/<int:scoring_id>/", ANALYST, gives=ScoringOut)
def get_scoring(member: Member, scoring_id: int) -> Json:
    """A run's progress and cost."""
    return _described(_scoring(member, scoring_id))


@endpoint("POST scorings/<int:scoring_id>/pause/", ANALYST, gives=ScoringOut)
def pause_scoring(member: Member, scoring_id: int) -> Json:
    """Pause a run after its calls in flight."""
    runs.pause_run(scoring=_scoring(member, scoring_id), actor=member.user)
    return get_scoring(member, scoring_id)


@endpoint("POST scorings/<int:scoring_id>/resume/", ANALYST, gives=ScoringOut, status=202)
def resume_scoring(
    member: Member, scoring_id: int, *, cap: Cap = None, retry_failures: bool = False
) -> Json:
    """Go on after a pilot, pause or stop, or score the narratives added since."""
    scoring = _scoring(member, scoring_id)
    runs.resume_run(scoring=scoring, actor=member.user, cap=cap, retry_failures=retry_failures)
    return _described(scoring)


@endpoint("DELETE scorings/<int:scoring_id>/", ANALYST)
def discard_scoring(member: Member, scoring_id: int) -> None:
    """Drop a run that has no probabilities yet."""
    runs.discard_run(scoring=_scoring(member, scoring_id), actor=member.user)


@endpoint("PUT privacy-screen/", ANALYST, gives=ScoringOut)
def set_privacy_screen(member: Member, *, endpoint: str, confirmed: Confirmed) -> Json:
    """Have a remote scorer check each queued narrative for personal details before coders."""
    return _described(
        privacy.set_privacy_screen(
            study=member.study, endpoint=endpoint, confirmed=confirmed, actor=member.user
        )
    )


@endpoint("DELETE privacy-screen/", ANALYST)
def remove_privacy_screen(member: Member) -> None:
    """Turn the privacy screen off. Narratives that await it go to coders unscreened."""
    privacy.remove_privacy_screen(study=member.study, actor=member.user)
