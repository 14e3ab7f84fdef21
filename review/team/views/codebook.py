"""Reading, editing and comparing versions of the codebook."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from coding.access import for_roles, refusals_on
from coding.codebooks import current_codebook, current_questions, save_codebook
from coding.models.studies import Codebook, Member, Question
from coding.reading.codebooks import read_codebook
from review.team import editing
from review.team.differences import differences
from review.team.views.question_form import QuestionForm


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Codebook file", help_text="JSON, or a spreadsheet with a row for each question."
    )


@require_safe
@for_roles("supervisor", "analyst")
def questions(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    context = {"codebook": current_codebook(study), "questions": current_questions(study)}
    return render(request, "team/codebook.html", context)


@for_roles("supervisor", "analyst")
def edit(request: HttpRequest, member: Member, question_id: int | None = None) -> HttpResponse:
    study, actor, question = member.study, member.user, None
    if question_id is not None:
        question = get_object_or_404(Question, study=study, pk=question_id)
    kind = question.kind if question else request.GET.get("kind", Question.Kind.PRESENCE)
    if kind not in Question.Kind.values:
        raise Http404
    before = current_codebook(study)
    if question and "remove" in request.POST:
        return _saved(request, before, editing.remove_question(question=question, actor=actor))
    form = QuestionForm(request.POST, kind, question, current_questions(study))
    if form.is_valid():
        given = {**form.cleaned_data, "answers": form.filled_answers(kind), "actor": actor}
        with refusals_on(form):
            if question:
                return _saved(request, before, editing.change_question(question=question, **given))
            return _saved(request, before, editing.add_question(study=study, kind=kind, **given))
    context = {"form": form, "question": question, "kind": Question.Kind(kind).label.lower()}
    return render(request, "team/question.html", context)


@require_POST
@for_roles("supervisor", "analyst")
def move(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    question = get_object_or_404(Question, study=member.study, pk=question_id)
    position = question.position + (1 if "down" in request.POST else -1)
    editing.move_question(question=question, position=position, actor=member.user)
    return redirect(f"{reverse('codebook', args=[member.study.slug])}#question-{question.pk}")


@for_roles("supervisor", "analyst")
def versions(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with refusals_on(form):
            file, before = form.cleaned_data["file"], current_codebook(study)
            document = read_codebook(file.file, file.name)
            after = save_codebook(study=study, document=document, actor=member.user)
            return _saved(request, before, after)
    saved = study.codebook_set.select_related("author").defer("source").order_by("-version")
    page = Paginator(saved, 25).get_page(request.GET.get("page"))
    return render(request, "team/versions.html", {"form": form, "page": page})


@for_roles("supervisor", "analyst")
def version(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    saved, latest = member.study.codebook_set, current_codebook(member.study)
    codebook = get_object_or_404(saved, version=number)
    if request.method == "POST":
        restored = editing.restore_version(codebook=codebook, actor=member.user)
        return _saved(request, latest, restored)
    earlier = {str(n): n for n in range(number - 1, 0, -1)}
    against = earlier.get(request.GET.get("against", ""), number - 1)
    context = {
        "codebook": codebook,
        "is_current": codebook == latest,
        "earlier": earlier.values(),
        "against": against,
        "differences": differences(saved.filter(version=against).first(), codebook),
    }
    return render(request, "team/version.html", context)


@require_safe
@for_roles("supervisor", "analyst")
def download(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    codebook = get_object_or_404(member.study.codebook_set, version=number)
    name = f"{member.study.slug}-codebook-{number}.json"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(codebook.source + "\n", "application/json", headers=headers)


def _saved(request: HttpRequest, before: Codebook, after: Codebook) -> HttpResponse:
    if after == before:
        messages.info(request, "Nothing differs, so there is no new version.")
        return redirect("codebook", after.study.slug)
    messages.success(request, f"Saved as version {after.version}.")
    return redirect("codebook_version", after.study.slug, after.version)
