"""Withheld narratives, in their redacted form."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from coding.access import for_roles, refusals_on
from coding.models.corpus import Narrative
from coding.models.studies import Member
from coding.narratives import redacted, redacted_remark
from review.team import withheld


class ReleaseForm(forms.Form):
    passages = forms.CharField(
        label="Passages to hide",
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="Copy each from the text, one a line. It is hidden wherever it occurs. "
        "Leave this empty if nothing more needs hiding.",
    )


@require_safe
@for_roles("supervisor")
def queue(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    page = Paginator(withheld.withheld_narratives(study), 25).get_page(request.GET.get("page"))
    rows = [(n.pk, redacted(study, n), redacted_remark(study, n, n.withheld_reason)) for n in page]
    excluded = study.narrative_set.filter(status=Narrative.Status.EXCLUDED).count()
    return render(request, "team/withheld.html", {"page": page, "rows": rows, "excluded": excluded})


@for_roles("supervisor")
def decide(request: HttpRequest, member: Member, narrative_id: int) -> HttpResponse:
    study = member.study
    narrative = get_object_or_404(Narrative, study=study, pk=narrative_id)
    waiting = withheld.withheld_narratives(study)
    if not waiting.contains(narrative):
        messages.info(request, f"Narrative {narrative.pk} is not withheld, so nothing was changed.")
        return redirect("withheld", study.slug)
    form, text = ReleaseForm(request.POST or None), redacted(study, narrative)
    if form.is_valid():
        passages, action = form.cleaned_data["passages"].splitlines(), request.POST.get("action")
        with refusals_on(form):
            if action == "release":
                withheld.release(narrative=narrative, passages=passages, actor=member.user)
                messages.success(request, f"Narrative {narrative.pk} is back with the coders.")
            elif action == "exclude":
                withheld.exclude(narrative=narrative, actor=member.user)
                messages.success(request, f"Narrative {narrative.pk} is excluded.")
            else:
                text = withheld.redacted_further(narrative, passages)
        if action in ("release", "exclude") and not form.errors:
            if following := waiting.first():
                return redirect("withheld_narrative", study.slug, following.pk)
            return redirect("withheld", study.slug)
    context = {
        "form": form,
        "number": narrative.pk,
        "text": text,
        "reason": redacted_remark(study, narrative, narrative.withheld_reason),
        "waiting": waiting.count(),
    }
    return render(request, "team/withheld_narrative.html", context)


@require_POST
@for_roles("supervisor")
def withhold(request: HttpRequest, member: Member, narrative_id: int) -> HttpResponse:
    narrative = get_object_or_404(Narrative, study=member.study, pk=narrative_id)
    withheld.withhold(narrative=narrative, actor=member.user)
    return redirect("withheld_narrative", member.study.slug, narrative.pk)
