"""Searching narratives, rulings, notes and the activity log, and reopening a ruling."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from coding.access import for_roles, refusals_on
from coding.models.studies import Member
from review.models.work import Pair
from review.rulings import reopen as reopen_ruling
from review.team import search
from review.team.history import narrative_history


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=search.LONGEST_QUERY,
        widget=forms.SearchInput,
    )
    before = forms.IntegerField(min_value=1, max_value=2**63 - 1, required=False)


def _results(
    request: HttpRequest, member: Member, find: Callable[..., Any], name: str, **context: Any
) -> HttpResponse:
    form = SearchForm(request.GET)
    if form.is_valid():
        with refusals_on(form):
            query, before = form.cleaned_data["q"], form.cleaned_data["before"]
            context |= {"query": query, "found": find(member.study, query, before=before)}
    return render(request, f"team/{name}.html", {"form": form, **context})


@require_safe
@for_roles("supervisor", "analyst")
def narratives(request: HttpRequest, member: Member) -> HttpResponse:
    return _results(request, member, search.search_narratives, "narratives")


@require_safe
@for_roles("supervisor", "analyst")
def rulings(request: HttpRequest, member: Member) -> HttpResponse:
    chosen = request.GET.get("question", "")
    names = member.study.question_set.order_by("name").values_list("name", flat=True).distinct()
    find = partial(search.search_rulings, question=chosen)
    return _results(request, member, find, "rulings", names=names, chosen=chosen)


@require_safe
@for_roles("supervisor", "analyst")
def notes(request: HttpRequest, member: Member) -> HttpResponse:
    return _results(request, member, search.search_notes, "notes")


@require_safe
@for_roles("supervisor", "analyst")
def activity(request: HttpRequest, member: Member) -> HttpResponse:
    find = partial(search.search_activity, record_ids=member.is_analyst)
    return _results(request, member, find, "activity")


@require_safe
@for_roles("supervisor", "analyst")
def narrative(request: HttpRequest, member: Member, narrative_id: int) -> HttpResponse:
    found = get_object_or_404(search.readable_narratives(member.study), pk=narrative_id)
    # A record's id is often the case number that redaction hides.
    context = {"history": narrative_history(found), "key": member.is_analyst and found.key}
    return render(request, "team/narrative.html", context)


@require_POST
@for_roles("supervisor")
def reopen(request: HttpRequest, member: Member, pair_id: int) -> HttpResponse:
    pair = get_object_or_404(Pair, study=member.study, pk=pair_id)
    reopen_ruling(pair=pair, reason=request.POST.get("reason", ""), supervisor=member.user)
    pair.refresh_from_db()
    if pair.status == Pair.Status.DISPUTED:
        messages.success(request, "The ruling is set aside. The pair has no label until you rule.")
        return redirect("ruling", member.study.slug, pair.pk)
    messages.success(request, f"No ruling stands on this pair, which is {pair.status}.")
    return redirect("past_rulings", member.study.slug)
