"""The coder's screen. Its templates get only what `review.blinding` gives."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from coding.access import for_roles
from coding.errors import Refusal
from coding.models.studies import Member
from review import assignments, blinding
from review.models.work import Assignment
from review.turns import Team, team_of, turn
from review.verdicts import Saved, submit

NOTICES = {
    Saved.CORRECTION: "Your correction is saved.",
    Saved.OVERLAP: "You had already answered that narrative, perhaps in another tab. "
    "These answers are saved as a correction.",
    Saved.ERASED: "That narrative has been erased, so your answers to it are not kept.",
}


class SubmissionForm(forms.Form):
    action = forms.ChoiceField(choices=[(a, a) for a in ("submit", "skip", "flag")], required=False)
    revision = forms.IntegerField(min_value=0, required=False)
    seconds = forms.FloatField(required=False)
    note = forms.CharField(required=False)


@require_safe
@for_roles("coder")
def code(request: HttpRequest, member: Member) -> HttpResponse:
    if member.practised < member.study.practice_size and not member.narratives_read:
        return redirect("practice", member.study.slug)
    return _screen(request, member, assignments.next_assignment(coder=member, returning=True))


@require_http_methods(["GET", "HEAD", "POST"])
@for_roles("coder")
def assignment(request: HttpRequest, member: Member, token: UUID) -> HttpResponse:
    try:
        if request.method != "POST":
            found = assignments.find_assignment(member, token)
            if found.state != Assignment.State.DONE:
                return redirect("code", member.study.slug)
            return _screen(request, member, found)
        form = SubmissionForm(request.POST)
        if not form.is_valid():
            raise Refusal(f"These could not be read: {', '.join(form.errors)}.")
        # One transaction, and so one write to disk, for the answers and the next narrative.
        with turn(member) as team:
            notice = _act(form, member, token)
            following = assignments.next_assignment(coder=member)
    except Assignment.DoesNotExist:
        raise Http404 from None
    if "HX-Request" not in request.headers:
        return redirect("code", member.study.slug)
    return _screen(request, member, following, notice, team)


def _act(form: SubmissionForm, coder: Member, token: UUID) -> str:
    action, note = form.cleaned_data["action"], form.cleaned_data["note"]
    if action == "skip":
        assignments.skip(coder=coder, token=token, note=note)
        return "Skipped."
    if action == "flag":
        assignments.flag_personal_details(coder=coder, token=token, note=note)
        return "That narrative is withheld from everyone until a supervisor has looked at it."
    fields = (name for name in form.data if name[:1] == "q" and name[1:19].isdecimal())
    saved = submit(
        coder=coder,
        token=token,
        answers={int(name[1:19]): str(form.data[name]) for name in fields},
        revision=form.cleaned_data["revision"] or 0,
        note=note,
        seconds=form.cleaned_data["seconds"] or 0,
    )
    return NOTICES.get(saved, "")


def _screen(
    request: HttpRequest,
    coder: Member,
    shown: Assignment | None,
    notice: str = "",
    team: Team | None = None,
) -> HttpResponse:
    context: dict[str, Any] = {
        "slug": coder.study.slug,
        "coder_key": coder.pk,
        "progress": blinding.own_progress(coder, len(team or team_of(coder.study))),
        "notice": notice,
        "paused": coder.status == Member.Status.PAUSED,
    }
    if shown:
        context["sheet"] = blinding.sheet(coder.study, shown)
    else:
        context["skipped"] = coder.assignment_set.filter(state=Assignment.State.SKIPPED).count()
    context["previous"] = shown.number - 1 if shown and shown.number else coder.narratives_read
    fragment = "HX-Request" in request.headers
    return render(request, "coder/sheet.html" if fragment else "coder/screen.html", context)


@require_safe
@for_roles("coder")
def still_readable(request: HttpRequest, member: Member, token: UUID) -> HttpResponse:
    """An open screen asks this, so that a withheld narrative leaves it too."""
    found = get_object_or_404(member.assignment_set.select_related("narrative"), token=token)
    return HttpResponse(status=204 if found.narrative.readable else 410)


@require_safe
@for_roles("coder")
def earlier(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    own = member.assignment_set.select_related("narrative")
    return _screen(request, member, get_object_or_404(own, number=number))


@require_safe
@for_roles("coder")
def history(request: HttpRequest, member: Member) -> HttpResponse:
    done = member.assignment_set.filter(number__isnull=False).select_related("narrative")
    page = Paginator(done.order_by("-number"), 25).get_page(request.GET.get("page"))
    sheets = [blinding.sheet(member.study, assignment) for assignment in page]
    study = member.study
    context = {"slug": study.slug, "sheets": sheets, "page": page, "practice": study.practice_size}
    return render(request, "coder/history.html", context)


@require_POST
@for_roles("coder")
def take_up_skipped(request: HttpRequest, member: Member) -> HttpResponse:
    assignments.take_up_skipped(coder=member)
    return redirect("code", member.study.slug)
