"""A study with enough flags to certify, and the steps that routing tests share."""

import numpy as np
import pyarrow as pa

from audit.dataset import dataset
from coding.models.corpus import Run
from review.elsewhere import Coded, record_coded
from review.models.work import Pair
from review.routing.advance import advance_routes
from review.routing.plans import Wanted, plan_route
from review.routing.routes import start_route
from review.routing.standing import Standings
from tests.cast import make_cast, put_columns


def make_routable(narratives=1200, **settings):
    """Alcohol's 400 flags are right, fatigue's 200 only at the top, and animal has just 12."""
    cast = make_cast(narratives=narratives, **{"minimum_questions": 1, **settings})
    at = np.arange(narratives)
    cast.p = {
        "alcohol": np.where(at % 3 == 0, 0.6 + at % 40 / 100, 0.02),
        "animal": np.select([at % 100 == 1, at % 100 == 2], [0.9, 0.4], 0.01),
        "fatigue": np.where(at % 6 == 0, 0.51 + 0.48 * at / narratives, 0.03),
        "phone": np.full(narratives, 0.05),
    }
    cast.truth = {name: p > 0.35 for name, p in cast.p.items()}
    cast.truth["fatigue"] = cast.p["fatigue"] > 0.6
    cast.run = Run(study=cast.study, name="sharp", model_id="model-2")
    kinds = {"animal_type:deer": 0.2, "animal_type:dog": 0.7, "animal_type:none": 0.1}
    scores = cast.p | {name: np.full(narratives, p) for name, p in kinds.items()}
    put_columns(cast.study, scores, cast.run)
    return cast


def route(cast, **wanted):
    wanted = Wanted(**{"precision": 0.8, "seed": 1, **wanted})
    started = start_route(
        plan=plan_route(study=cast.study, run=cast.run, wanted=wanted), actor=None
    )
    advance_routes(cast.study)
    started.refresh_from_db()
    return started


def answer(cast, pairs, value=None, coders=None):
    """Record verdicts as coded elsewhere, by default the truth from both coders."""
    verdicts = [
        Coded(pair.narrative.position, pair.question, coder, value or cast.true_answer(pair))
        for pair in pairs.select_related("narrative", "question")
        for coder in coders or cast.coders
    ]
    record_coded(study=cast.study, verdicts=verdicts)


def open_pairs():
    return Pair.objects.filter(status="open")


def finish(cast):
    """Code round after round until nothing is queued. Returns the number of rounds."""
    rounds = 0
    while open_pairs().exists():
        answer(cast, open_pairs())
        advance_routes(cast.study)
        rounds += 1
    return rounds


def standing(cast, question):
    return Standings(cast.study, cast.run).live(question__name=question)[-1]


def final(cast):
    sheet = dataset(cast.study, cast.run)
    table = pa.concat_tables(sheet.tables)
    assert len(table) == sheet.rows
    return table.to_pandas()
