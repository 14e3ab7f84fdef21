"""Disputes and rulings. Like their screen, these show neither the model's answer nor any name."""

from typing import Annotated, Any

from django.shortcuts import get_object_or_404

from coding.models.studies import Member, Option
from doubleread.api.endpoint import SUPERVISOR, Each, endpoint
from doubleread.api.shapes import From, Json
from review import blinding
from review.models.work import Pair
from review.rulings import disputes, late_corrections, reopen, rule


class DisputeOut:
    pair_id: int
    text: Annotated[str, "Redacted."]
    question: Annotated[str, From("question.name")]
    instructions: Annotated[str, From("question.instructions")]
    options: Annotated[list[Option], From("question.options")]
    votes: Annotated[dict[str, int], "How many coders gave each answer."]
    notes: list[str]
    ruled: Annotated[str, "The ruling that stands, if any."]


@endpoint("GET disputes/", SUPERVISOR, gives=DisputeOut, paged=True)
def list_disputes(
    member: Member,
    *,
    corrected: Annotated[bool, "Instead, ruled pairs whose coder has since corrected."] = False,
) -> Any:
    """The pairs that await a ruling."""

    def blinded(pair: Pair) -> Json:
        shown = blinding.dispute(member.study, pair)
        return vars(shown) | {"votes": {option.value: count for option, count in shown.votes}}

    pairs = late_corrections(member.study).order_by("pk") if corrected else disputes(member.study)
    return Each(pairs.select_related("narrative", "question"), blinded)


@endpoint("POST pairs/<int:pair_id>/rule/", SUPERVISOR)
def rule_on_pair(member: Member, pair_id: int, *, value: str, reason: str = "") -> None:
    """Decide a dispute. Repeating the same ruling changes nothing."""
    pair = get_object_or_404(Pair, study=member.study, pk=pair_id)
    rule(pair=pair, value=value, reason=reason, supervisor=member.user)


@endpoint("POST pairs/<int:pair_id>/reopen/", SUPERVISOR)
def reopen_ruling(member: Member, pair_id: int, *, reason: str = "") -> None:
    """Set a ruling aside, so that the pair is a dispute again."""
    pair = get_object_or_404(Pair, study=member.study, pk=pair_id)
    reopen(pair=pair, reason=reason, supervisor=member.user)
