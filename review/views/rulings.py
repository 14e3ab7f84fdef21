"""The queue of disputes, and ruling on them from the keyboard."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from coding.access import for_roles
from coding.errors import Refusal
from coding.models.studies import Member
from review import blinding
from review.models.work import Pair
from review.rulings import disputes, late_corrections, rule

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
    pair = get_object_or_404(Pair.objects.select_related("narrative"), study=study, pk=pair_id)
    waiting = disputes(study).exclude(pk=pair.pk)
    later = Q(narrative__gt=pair.narrative_id) | Q(narrative=pair.narrative_id, pk__gt=pair.pk)
    following = waiting.filter(later).first() or waiting.first()
    if request.method == "POST":
        value, reason = request.POST.get("value", ""), request.POST.get("reason", "")
        try:
            rule(pair=pair, value=value, reason=reason, supervisor=member.user)
            messages.success(request, f"Ruling saved: {pair.question.name} is {value}.")
        except Refusal as refusal:
            messages.error(request, f"Not saved. {refusal}")
    elif pair.status == Pair.Status.DISPUTED or late_corrections(study).contains(pair):
        context = {
            "dispute": blinding.dispute(study, pair),
            "following": following and following.pk,
            "waiting": disputes(study).count(),
        }
        return render(request, "rulings/ruling.html", context)
    return (
        redirect("ruling", study.slug, following.pk)
        if following
        else redirect("disputes", study.slug)
    )
