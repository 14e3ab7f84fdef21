"""Narratives that are withheld for personal details."""

from typing import Annotated

from django.shortcuts import get_object_or_404

from coding.models.corpus import Narrative
from coding.models.studies import Member
from coding.narratives import redacted, redacted_remark
from doubleread.api.endpoint import SUPERVISOR, Each, endpoint
from doubleread.api.shapes import Json
from review.team import withheld


class WithheldOut:
    id: int
    text: Annotated[str, "Redacted, as far as redaction goes."]
    reason: str


def _narrative(member: Member, narrative_id: int) -> Narrative:
    return get_object_or_404(Narrative, study=member.study, pk=narrative_id)


@endpoint("GET withheld/", SUPERVISOR, gives=WithheldOut, paged=True)
def list_withheld(member: Member) -> Each:
    """The narratives that a coder or the privacy screen has pulled."""

    def shown(narrative: Narrative) -> Json:
        reason = redacted_remark(member.study, narrative, narrative.withheld_reason)
        return {"id": narrative.pk, "text": redacted(member.study, narrative), "reason": reason}

    return Each(withheld.withheld_narratives(member.study), shown)


@endpoint("POST narratives/<int:narrative_id>/withhold/", SUPERVISOR)
def withhold_narrative(member: Member, narrative_id: int) -> None:
    """Pull a narrative from the coders."""
    withheld.withhold(narrative=_narrative(member, narrative_id), actor=member.user)


@endpoint("POST withheld/<int:withheld_id>/release/", SUPERVISOR)
def release_narrative(
    member: Member,
    withheld_id: int,
    *,
    passages: Annotated[list[str] | None, "Words to hide, as they stand in the text."] = None,
) -> None:
    """Redact a withheld narrative further and return it to the coders."""
    narrative = _narrative(member, withheld_id)
    withheld.release(narrative=narrative, passages=passages or (), actor=member.user)


@endpoint("POST withheld/<int:withheld_id>/exclude/", SUPERVISOR)
def exclude_narrative(member: Member, withheld_id: int) -> None:
    """Take a withheld narrative out for good. Its sampled pairs give way to the next in line."""
    withheld.exclude(narrative=_narrative(member, withheld_id), actor=member.user)
