"""Holds newly queued narratives back for the study's privacy screen."""

from typing import Any

from django.dispatch import receiver

from coding.models.corpus import Narrative
from coding.models.scoring import Scoring
from coding.models.studies import Study
from coding.signals import narratives_needed
lazy from coding.scoring.work import begin


@receiver(narratives_needed)
def hold_for_screen(study: Study, narratives: list[Narrative], **_: Any) -> None:
    if not (screen := Scoring.objects.filter(study=study, for_privacy=True).first()):
        return
    for narrative in narratives:
        if narrative.status == Narrative.Status.READABLE:
            narrative.status = Narrative.Status.SCREENING
    if screen.state in (Scoring.State.DONE, Scoring.State.STOPPED) or screen.interrupted:
        begin(screen, background=True)
