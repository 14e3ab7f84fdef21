"""Builds the demo's study, part-way through its work."""

import secrets

import numpy as np
from django.conf import settings
from django.db import transaction

from audit.snapshots import take_snapshot
from coding.codebooks import built_in_codebook
from coding.members import ROLES, add_member
from coding.models.corpus import Run
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from coding.runs import find_run
from coding.scoring.recipes import Recipe
from coding.scoring.runs import start_run
from coding.scoring.work import finish
from coding.store import Load
from coding.studies import change_settings, create_study
from doubleread.demo.narratives import Corpus, generate
from doubleread.demo.simulation import Team
from review.assignments import flag_personal_details, next_assignment
from review.models.routes import Route
from review.routing.advance import advance
from review.routing.plans import Wanted, plan_route
from review.routing.routes import start_route
from review.routing.status import route_status
from review.samples import draw, plan_draw
from review.team.practice import mark_practised, save_exercise

SLUG = "demo"
NARRATIVES, SAMPLE_HOURS = 3000, 20
# A few thousand narratives have too few flags to certify 90% with fewer checks than flags.
TARGET = 0.8
CARELESSNESS = {"simulated1": 0.7, "simulated2": 1.0, "simulated3": 2.2}
PRACTICE = (
    "Unit 1 drifted onto the shoulder and struck a sign. A witness thought that the driver had "
    "been drinking, but a breath test read 0.000. The driver said she had nodded off."
)
PRACTICE_ANSWERS = {
    "alcohol_involved": ("no", "The witness’s suspicion is ruled out by the test."),
    "fatigue": ("yes", "The driver’s own account counts."),
    "animal_involved": ("no", ""),
}


@transaction.atomic
def build_study(progress: Progress = unwatched) -> Study:
    progress(0, "Writing narratives")
    corpus = generate(settings.ASSETS / "fixtures", NARRATIVES)
    study = _study(corpus)
    progress(0.15, "Scoring")
    _score(study, "keywords")
    run = _score(study, "learned")
    progress(0.4, "Coding the sample")
    team = _team(study, corpus)
    draw(plan=plan_draw(study=study, run=run, hours=SAMPLE_HOURS, seed=0), actor=None)
    team.take_turns(30)
    team.catch_up()
    team.rule()
    progress(0.55, "Routing")
    _review(team, run)
    progress(0.8, "Auditing")
    take_snapshot(study=study, actor=None)
    progress(1, "Done")
    return study


def add_visitors(study: Study) -> str:
    """Adds a user named after each role. Returns their password, which is new each time."""
    password = secrets.token_hex(4)
    for role in ROLES:
        member = add_member(study=study, username=role, role=role, actor=None)
        member.user.set_password(password)
        member.user.save()
        mark_practised(coder=member, through=study.practice_size)  # to land on a narrative
    return password


def _study(corpus: Corpus) -> Study:
    codebook = built_in_codebook()
    study = create_study(slug=SLUG, title="Synthetic crashes", codebook=codebook, actor=None)
    change_settings(study=study, actor=None, gates_open_details=True)
    with Load(study) as load:
        for name in corpus.narratives.column_names:
            load.put(name, np.arange(len(corpus.truth)), corpus.narratives[name])
        load.publish()
    save_exercise(study=study, text=PRACTICE, answers=PRACTICE_ANSWERS, actor=None)
    return study


def _score(study: Study, scorer: str) -> Run:
    recipe = Recipe(scorer)
    finish(
        start_run(study=study, name=scorer, recipe=recipe, actor=None, background=False), unwatched
    )
    return find_run(study, scorer)


def _route(run: Run, years: list[int]) -> Route:
    wanted = Wanted(precision=TARGET, years=years, seed=0)
    route = start_route(plan=plan_route(study=run.study, run=run, wanted=wanted), actor=None)
    advance(route)
    return route


def _review(team: Team, run: Run) -> None:
    """Finish the checks and half the review, and leave its disputes and one withheld narrative.

    The last year then gets a route of its own, as a newly added one would.
    """
    years = sorted(team.corpus.narratives["year"].unique().to_pylist())
    route = _route(run, years[:-1])
    while route_status(route).state == "checking":
        team.catch_up()
        team.rule()
        advance(route)
    team.catch_up(share=0.5)
    coder = next(iter(team.coders))
    if assignment := next_assignment(coder=coder):
        note = "Simulated flag: the place and time might identify the driver."
        flag_personal_details(coder=coder, token=assignment.token, note=note)
    advance(route)
    _route(run, years[-1:])


def _team(study: Study, corpus: Corpus) -> Team:
    coders = {
        add_member(study=study, username=name, role="coder", actor=None): carelessness
        for name, carelessness in CARELESSNESS.items()
    }
    ruler = add_member(study=study, username="simulated-supervisor", role="supervisor", actor=None)
    return Team(study, corpus, coders, ruler.user)
