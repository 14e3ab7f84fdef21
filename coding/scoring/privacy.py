"""A study's privacy screen: a remote scorer reads each queued narrative before any coder does."""

import json

from django.contrib.auth.models import User
from django.db import transaction

from coding.codebooks import built_in_codebook, current_document
from coding.errors import Refusal
from coding.events import log_event
from coding.models.corpus import Narrative
from coding.models.scoring import Scoring
from coding.models.studies import PRIVACY_SCREEN, Study
from coding.narratives import change_narratives
from coding.scoring.answers import as_asked
from coding.scoring.endpoints import Endpoint, destination, permitted
from coding.scoring.work import begin


def privacy_screen(study: Study) -> Scoring | None:
    return Scoring.objects.filter(study=study, for_privacy=True).first()


@transaction.atomic
def set_privacy_screen(
    *,
    study: Study,
    endpoint: str | Endpoint,
    confirmed: bool,
    actor: User | None,
    background: bool = True,
) -> Scoring:
    """Screen every narrative that is queued from now on. Setting it again allows a new model."""
    found = permitted().get(endpoint) if isinstance(endpoint, str) else endpoint
    if not found:
        raise Refusal("Name an endpoint that the operator permits.")
    if not confirmed:
        raise Refusal(f"Confirm that redacted narratives may go to {found.address}.")
    questions = built_in_codebook()["questions"] | current_document(study)["questions"]
    if questions[PRIVACY_SCREEN]["type"] != "noul":
        raise Refusal(f"The codebook’s {PRIVACY_SCREEN} must be a presence question.")
    study.lock()
    scoring, _ = Scoring.objects.update_or_create(
        study=study,
        for_privacy=True,
        defaults={
            "name": "Privacy screen",
            "scorer": found.scorer,
            "asked": json.dumps(as_asked({PRIVACY_SCREEN: questions[PRIVACY_SCREEN]})),
            "model_id": "",
            **destination(found.scorer, endpoint, None),
        },
    )
    log_event(study, actor, "set the privacy screen", f"Redacted text goes to {found.address}")
    begin(scoring, background=background)
    return scoring


@transaction.atomic
def remove_privacy_screen(*, study: Study, actor: User | None) -> None:
    """The narratives that still await it go to coders unscreened."""
    study.lock()
    if scoring := privacy_screen(study):
        waiting = list(scoring.awaiting.values_list("pk", flat=True))
        change_narratives(study, waiting, status=Narrative.Status.READABLE)
        detail = (
            f"{len(waiting):,} released unscreened; {scoring.calls:,} calls, ${scoring.spent:g}"
        )
        log_event(study, actor, "removed the privacy screen", detail)
        scoring.delete()
