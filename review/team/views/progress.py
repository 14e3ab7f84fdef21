"""The study's landing page."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from coding.access import for_roles
from coding.models.studies import Member
from review.batches import set_priority
from review.models.work import Batch
from review.team.progress import study_progress


class PriorityForm(forms.Form):
    priority = forms.IntegerField()


@require_safe
@for_roles("supervisor", "analyst")
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    progress = study_progress(member.study)
    context = {
        "progress": progress,
        "priorities": Batch.Priority.choices,
        "has_sample": any(batch.purpose == Batch.Purpose.SAMPLE for batch in progress.batches),
    }
    return render(request, "team/progress.html", context)


@require_POST
@for_roles("supervisor", "analyst")
def priority(request: HttpRequest, member: Member, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(Batch, study=member.study, pk=batch_id)
    form = PriorityForm(request.POST)
    chosen = form.cleaned_data["priority"] if form.is_valid() else 0
    set_priority(batch=batch, priority=chosen, actor=member.user)
    messages.success(request, f"{batch.name} has {Batch.Priority(chosen).label.lower()} priority.")
    return redirect("progress", member.study.slug)
