"""A supervisor's decisions on disputed pairs."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from coding.errors import Refusal
from coding.events import log_event
from coding.models.studies import Study
from review.assignments import check_note
from review.models.work import Pair, Ruling
from review.settling import settle


def disputes(study: Study) -> QuerySet[Pair]:
    """Every pair that awaits a ruling, a narrative's pairs together."""
    return Pair.objects.filter(study=study, status=Pair.Status.DISPUTED).order_by("narrative", "pk")


def next_dispute(pair: Pair) -> Pair | None:
    """The one after this pair or, past the last, the first of the others."""
    others = disputes(pair.study).exclude(pk=pair.pk)
    later = Q(narrative__gt=pair.narrative_id) | Q(narrative=pair.narrative_id, pk__gt=pair.pk)
    return others.filter(later).first() or others.first()


def late_corrections(study: Study) -> QuerySet[Pair]:
    """Ruled pairs on which a coder has since changed a verdict. The ruling still stands."""
    return Pair.objects.filter(study=study, corrected_after_ruling=True, status=Pair.Status.RULED)


@transaction.atomic
def rule(*, pair: Pair, value: str, reason: str = "", supervisor: User) -> None:
    """Decide a dispute, or decide again after a coder's correction. A repeat changes nothing."""
    pair = _locked(pair)
    if not pair.question.accepts(value):
        raise Refusal(f"That is not an answer to {pair.question.name}.")
    if pair.status == Pair.Status.RULED and not pair.corrected_after_ruling:
        if pair.ruled == value:
            return
        raise Refusal("This pair has been ruled on meanwhile. Reopen that ruling to change it.")
    if pair.status not in (Pair.Status.DISPUTED, Pair.Status.RULED):
        raise Refusal(f"This pair is not in dispute: it is {pair.status}.")
    _decide(pair, value, reason, supervisor)
    log_event(pair.study, supervisor, "ruled", pair.question.name)


@transaction.atomic
def reopen(*, pair: Pair, reason: str = "", supervisor: User) -> None:
    """Set the ruling aside. The pair is a dispute again, unless its coders now agree."""
    pair = _locked(pair)
    if pair.ruled:
        _decide(pair, "", reason, supervisor)
        log_event(pair.study, supervisor, "reopened a ruling", pair.question.name)


def _locked(pair: Pair) -> Pair:
    pair.study.lock()
    return Pair.objects.select_related("study", "narrative", "question").get(pk=pair.pk)


def _decide(pair: Pair, value: str, reason: str, supervisor: User) -> None:
    Ruling.objects.create(pair=pair, supervisor=supervisor, value=value, reason=check_note(reason))
    pair.ruled, pair.corrected_after_ruling = value, False
    pair.save(update_fields=["ruled", "corrected_after_ruling"])
    settle(pair.study, [pair])
