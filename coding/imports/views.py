"""The guided set-up: a new study, its data page, and the page for erasing a narrative."""

from itertools import count

from django.apps import apps
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from coding.access import for_roles, may_create_studies, refusals_on
from coding.accounts.administration import for_administrators
from coding.codebooks import built_in_codebook, current_questions
from coding.imports.amending import stale_positions
from coding.imports.erasing import erase_narrative
from coding.imports.forms import CorpusForm, ErasureForm, NewStudyForm
from coding.imports.overview import holdings
from coding.imports.random_rows import describe_corpus
from coding.models.corpus import Run
from coding.models.studies import PRIVACY_SCREEN, Member, Study
from coding.models.uploads import Upload
from coding.reading.codebooks import read_codebook
from coding.studies import create_study


def new_study(request: HttpRequest) -> HttpResponse:
    if not may_create_studies(request.user):
        raise Http404
    form = NewStudyForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        title, file = form.cleaned_data["title"], form.cleaned_data["file"]
        with refusals_on(form):
            # Someone who chose a file means it, even if the built-in one is still selected.
            codebook = read_codebook(file.file, file.name) if file else built_in_codebook()
            actor = User.objects.get(pk=request.user.pk or 0)
            study = create_study(
                slug=_free_slug(title), title=title, codebook=codebook, actor=actor
            )
            return redirect("data", study.slug)
    return render(request, "imports/new_study.html", {"form": form})


def _free_slug(title: str) -> str:
    stem = slugify(title)[:50] or "study"
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())


def example_codebook(request: HttpRequest) -> FileResponse:
    if not may_create_studies(request.user):
        raise Http404
    path = settings.ASSETS / "fixtures" / "example_codebook.csv"
    return FileResponse(path.open("rb"), as_attachment=True)


@for_roles("analyst")
def data(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    initial = {"size": study.corpus_size, "years": study.corpus_years}
    form = CorpusForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            describe_corpus(study=study, actor=member.user, **form.cleaned_data)
            messages.success(request, "Saved the size and span of the corpus.")
            return redirect("data", study.slug)

    held = holdings(study)
    runs = list(Run.objects.filter(study=study).select_related("study").order_by("pk"))
    coders = Member.objects.filter(study=study, is_coder=True, status=Member.Status.ACTIVE).count()
    done = {
        "narratives": bool(held.narratives),
        "scores": bool(runs),
        "team": coders >= study.coders_per_pair,
        "sample": apps.get_model("review", "Sample").objects.filter(study=study).exists(),
    }
    context = {
        "form": form,
        "held": held,
        "runs": runs,
        "stale": {run.name: n for run in runs if (n := len(stale_positions(run)))},
        "coders": coders,
        "questions": sum(q.name != PRIVACY_SCREEN for q in current_questions(study)),
        "done": done,
        "next": next((step for step in done if not done[step]), None),
        "uploads": Upload.objects.filter(study=study, size__isnull=False).select_related("job"),
    }
    return render(request, "imports/data.html", context)


@for_administrators
def erase(request: HttpRequest, actor: User) -> HttpResponse:
    form = ErasureForm(request.POST or None, initial={"study": request.GET.get("study")})
    if form.is_valid():
        study, key, reason = (form.cleaned_data[name] for name in ("study", "key", "reason"))
        with refusals_on(form):
            erase_narrative(study=study, key=key, reason=reason, actor=actor)
            messages.success(request, f"Erased narrative {key} from {study.title}.")
            return redirect("erase_narrative")
    return render(request, "imports/erase.html", {"form": form})
