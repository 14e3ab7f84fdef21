"""A study with one of everything that the API can address, and a client for each person."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from audit.snapshots import take_snapshot
from coding.imports.importing import Options
from coding.imports.uploads import save_upload, start_import
from coding.jobs import run_job
from coding.models.jobs import Job
from coding.scoring.recipes import Recipe
from coding.scoring.runs import start_run
from doubleread.api.tokens import create_token
from review.models.work import Assignment
from review.routing.plans import Wanted, plan_route
from review.routing.routes import start_route
from review.rulings import disputes, rule
from review.team.practice import save_exercise
from review.team.withheld import withhold
from tests.cast import make_cast


def client_for(user):
    return Client(headers={"Authorization": f"Bearer {create_token(user=user, name='test')}"})


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


def furnish(slug="crashes"):
    """Returns the cast, and a value for each part of an endpoint's route."""
    cast = make_cast(slug)
    study = cast.study
    sample = cast.draw(hours=0.8)
    first, *_, last = cast.code(cast.coders[0], limit=6)
    cast.code(cast.coders[1], limit=4)
    cast.code(cast.coders[1], lambda pair: "unclear", limit=2)
    withhold(narrative=first.narrative, actor=None)
    rule(pair=disputes(study).last(), value="no", supervisor=cast.supervisor.user)
    Assignment.objects.update(note="Hard to tell.")
    exercise = save_exercise(
        study=study, text="A dog.", answers={"animal": ("yes", "")}, actor=None
    )
    conflicting = file("more.csv", "id,text\nR00001,Call 512-555-0142 again.")
    upload = save_upload(study=study, kind="narratives", file=conflicting, actor=None)
    run_job(start_import(upload=upload, options=Options(), actor=None).pk)
    recipe = Recipe("keywords", keywords={"alcohol": ["alcohol"]})
    scoring = start_run(study=study, name="words", recipe=recipe, actor=None)
    scoring.row.update(state="paused")
    plan = plan_route(study=study, run=cast.run, wanted=Wanted(seed=1))
    return cast, {
        "slug": slug,
        "run_id": cast.run.pk,
        "other_id": cast.run.pk,
        "scoring_id": scoring.pk,
        "job_id": Job.objects.filter(study=study).last().pk,
        "batch_id": sample.batch_id,
        "pair_id": disputes(study).first().pk,
        "audit_id": take_snapshot(study=study, actor=None).pk,
        "number": start_route(plan=plan, actor=None).number,
        "version": 1,
        "member_id": cast.coders[1].pk,
        "withheld_id": first.narrative.pk,
        "narrative_id": last.narrative.pk,
        "exercise_id": exercise.pk,
        "upload_id": upload.pk,
        "kind": "verdicts",
    }


def address(endpoint, parts):
    return "/api/v1/" + re.sub(r"<\w+:(\w+)>", lambda part: str(parts[part[1]]), endpoint.path)
