"""Agreement by question and by coder."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from coding.access import for_roles
from coding.models.studies import Member, Question
from review.team.panel_store import latest_panel


@require_safe
@for_roles("supervisor", "analyst")
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    latest = latest_panel(member.study)
    rows = latest.panel.questions if latest.panel else []
    context = {"latest": latest, "two_coders": any(len(row.coders) == 2 for row in rows)}
    return render(request, "team/agreement.html", context)


@require_safe
@for_roles("supervisor", "analyst")
def question(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    found = get_object_or_404(Question, study=member.study, pk=question_id)
    panel = latest_panel(member.study).panel
    rows = (row for row in (panel.questions if panel else []) if row.question_id == found.pk)
    context = {"question": found, "row": next(rows, None)}
    return render(request, "team/question_agreement.html", context)
