"""The study and the people that most tests share."""

from dataclasses import dataclass

import numpy as np
from django.db import transaction

from coding.jobs import run_job
from coding.members import add_member
from coding.models.corpus import Run
from coding.models.jobs import Job
from coding.models.studies import Member, Study
from coding.store import Load
from coding.studies import change_settings, create_study
from review.assignments import next_assignment
from review.models.work import Pair
from review.samples import draw, plan_draw
from review.verdicts import submit

PASSWORD = "correct horse battery"
PRESENCE = ["alcohol", "animal", "fatigue", "phone"]
CODEBOOK = {
    "name": "small",
    "questions": {
        **{
            name: {
                "type": "noul",
                "instructions": f"The narrative states {name}.",
                "criteria": {"true": f"It names {name}.", "false": f"It does not name {name}."},
            }
            for name in PRESENCE
        },
        "animal_type": {
            "type": "choice",
            "instructions": "Which animal?",
            "criteria": {"deer": "A deer.", "dog": "A dog.", "none": "No animal."},
        },
    },
    "gates": {"animal_type": "animal"},
}


@dataclass
class Cast:
    """`p` and `truth` are by position, for each presence question. An id is `R` and 5 digits."""

    study: Study
    run: Run
    p: dict[str, np.ndarray]
    truth: dict[str, np.ndarray]
    coders: list[Member]
    supervisor: Member
    analyst: Member

    def draw(self, hours=1, seed=1):
        plan = plan_draw(study=self.study, run=self.run, hours=hours, seed=seed)
        return draw(plan=plan, actor=None)

    def true_answer(self, pair):
        if pair.question.name == "animal_type":
            return "deer"
        return "yes" if self.truth[pair.question.name][pair.narrative.position] else "no"

    def code(self, coder, answer=None, limit=None):
        """Answer narratives as this coder, by default truthfully and until none is left."""
        done = []
        while len(done) != limit and (assignment := next_assignment(coder=coder)):
            pairs = Pair.objects.filter(pk__in=assignment.pair_ids)
            pairs = pairs.select_related("question", "narrative")
            answers = {pair.question_id: (answer or self.true_answer)(pair) for pair in pairs}
            submit(coder=coder, token=assignment.token, answers=answers, seconds=30)
            done.append(assignment)
        return done


def join(study, username, role):
    member = add_member(study=study, username=username, role=role, actor=None)
    if not member.user.has_usable_password():
        member.user.set_password(PASSWORD)
        member.user.save()
    member.study = study
    return member


def put_columns(study, columns, run=None, first=0):
    with Load(study, run) as load, transaction.atomic():
        for name, values in columns.items():
            load.put(name, np.arange(first, first + len(values)), values)
        load.publish()


def make_cast(slug="crashes", narratives=300, coders=2, **settings):
    study = create_study(slug=slug, codebook=CODEBOOK, actor=None, title="County crashes")
    change_settings(study=study, actor=None, **{"shared_block_size": 0, **settings})
    rng = np.random.default_rng(0)
    p = {name: rng.beta(0.25, 0.9, narratives).clip(0.01, 0.99).round(2) for name in PRESENCE}
    truth = {name: rng.random(narratives) < p[name] for name in PRESENCE}
    stated = [" and ".join(n for n in PRESENCE if truth[n][at]) for at in range(narratives)]
    put_columns(
        study,
        {
            "id": [f"R{at:05}" for at in range(narratives)],
            "text": [f"Unit 1 crashed: {s or 'nothing more'}. Call 512-555-0142." for s in stated],
            "year": rng.integers(2020, 2023, narratives),
            "severity": rng.choice(["injury", "fatal", "no injury"], narratives),
            "coded_alcohol": truth["alcohol"] & (rng.random(narratives) < 0.7),
        },
    )
    run = Run(study=study, name="model", model_id="model-1")
    put_columns(study, p, run)
    team = [join(study, f"coder{n + 1}", "coder") for n in range(coders)]
    staff = [join(study, role, role) for role in ("supervisor", "analyst")]
    return Cast(study, run, p, truth, team, *staff)


def run_jobs():
    """Do what the workers would, until no job is due."""
    from django.utils import timezone

    while job := Job.objects.filter(state="queued", not_before__lte=timezone.now()).first():
        run_job(job.pk)
