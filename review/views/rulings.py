"""The queue of disputes, and ruling on them from the keyboard."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from coding.access import for_roles
from coding.errors import Refusal
from coding.models.studies import Member
from review import blinding
from review.models.work import Pair
from review.rulings import disputes, late_corrections, next_dispute, rule

SHOWN_CORRECTIONS = 25


@for_roles("supervisor")
def queue(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    page = Paginator(disputes(study), 25).get_page(request.GET.get("page"))
    corrections = late_corrections(study).order_by("pk")

    def shown(pairs: QuerySet[Pair]) -> list[blinding.Dispute]:
        return [blinding.dispute(study, p) for p in pairs.select_related("narrative", "question")]

    context = {
        "page": page,
        "disputes": shown(page.object_list),  # type: ignore[arg-type]
        "corrections": shown(corrections[:SHOWN_CORRECTIONS]),
    }
    return render(request, "rulings/queue.html", context)


@for_roles("supervisor")
def ruling(request: HttpRequest, member: Member, pair_id: int) -> HttpResponse:
    study = member.study
    pair = get_object_or_404(Pair, study=study, pk=pair_id)
    following = next_dispute(pair)
    onward = (
        reverse("ruling", args=[study.slug, following.pk])
        if following
        else reverse("disputes", args=[study.slug])
    )
    value, reason, refused = request.POST.get("value", ""), request.POST.get("reason", ""), ""
    if request.method == "POST":
        try:
            rule(pair=pair, value=value, reason=reason, supervisor=member.user)
        except Refusal as refusal:
            refused = f"Not saved. {refusal}"
            pair.refresh_from_db()
        else:
            messages.success(request, f"Ruling saved: {pair.question.name} is {value}.")
            return redirect(onward)
    context: dict[str, Any] = {"refused": refused, "reason": reason, "onward": onward}
    if pair.status != Pair.Status.DISPUTED and not late_corrections(study).contains(pair):
        # Nothing of the pair is shown: its narrative may just have been withheld.
        return render(request, "rulings/overtaken.html", context) if refused else redirect(onward)
    dispute = blinding.dispute(study, pair)
    context |= {
        "dispute": dispute,
        "question": replace(dispute.question, answer=value),
        "skippable": following is not None,
        "waiting": disputes(study).count(),
    }
    return render(request, "rulings/ruling.html", context)
