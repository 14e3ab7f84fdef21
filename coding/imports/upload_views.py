"""The pages that take a file: choose it, check its preview, and follow its import."""

from dataclasses import asdict
from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from coding.access import for_roles, refusals_on
from coding.imports import uploads
from coding.imports.forms import FileForm, MatchForm
from coding.imports.importing import Options
from coding.imports.kinds import KINDS
from coding.imports.preview import preview_upload
from coding.models.jobs import Job
from coding.models.studies import Member
from coding.models.uploads import ProblemList, Upload
from coding.reading import limits


@for_roles("analyst")
def choose_file(request: HttpRequest, member: Member, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    form = FileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            file = form.cleaned_data["file"]
            upload = uploads.save_upload(
                study=member.study, kind=kind, file=file, actor=member.user
            )
            if kind == "scores":
                upload.options = asdict(Options(run=upload.name.partition(".")[0][:100]))
                upload.save(update_fields=["options"])
            return redirect("upload", member.study.slug, upload.pk)
    context = {"form": form, "kind": KINDS[kind], "most_bytes": limits.FILE_BYTES}
    return render(request, "imports/choose_file.html", context)


@for_roles("analyst")
def upload_page(request: HttpRequest, member: Member, upload_id: int) -> HttpResponse:
    slug = member.study.slug
    upload = Upload.objects.filter(study=member.study, pk=upload_id, size__isnull=False).first()
    job = upload.job if upload else None
    if upload is None:
        messages.info(request, "That file has been imported or removed.")
        return redirect("data", slug)
    if job and job.active:
        return redirect("importing", slug, job.pk)

    kind, options = KINDS[upload.kind], Options.from_json(upload.options)
    preview = preview_upload(upload, options)
    form = MatchForm(request.POST or None, kind, preview, options)
    if form.is_valid():
        if "start" in request.POST and "sheet" not in form.changed_data:
            job = uploads.start_import(upload=upload, options=form.options(), actor=member.user)
            return redirect("importing", slug, job.pk)
        # The import may have been started since this request read the upload.
        idle = Upload.objects.filter(pk=upload.pk, job=job)
        idle.update(options=asdict(form.options()), job=None)
        return redirect("upload", slug, upload.pk)
    context = {
        "upload": upload,
        "kind": kind,
        "preview": preview,
        "form": form,
        "refusal": job.message if job and job.state == Job.State.FAILED else "",
        "listed": ProblemList.objects.filter(upload=upload).exists(),
    }
    return render(request, "imports/preview.html", context)


@for_roles("analyst")
def importing(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    """The job's own card leads on when it is done. After a refusal, this returns to the form."""
    slug, job = member.study.slug, get_object_or_404(Job, study=member.study, pk=job_id)
    stopped = not job.active and job.state != Job.State.DONE
    if "HX-Request" in request.headers:
        return HttpResponseClientRefresh() if stopped else HttpResponse(status=204)
    if job.active:
        return render(request, "imports/importing.html", {"job": job})
    upload = Upload.objects.filter(job=job).first()
    return redirect("upload", slug, upload.pk) if upload else redirect("job", slug, job.pk)


@for_roles("analyst")
def problems(request: HttpRequest, member: Member, upload_id: int) -> FileResponse:
    listed = uploads.problem_list(get_object_or_404(Upload, study=member.study, pk=upload_id))
    if listed is None:
        raise Http404
    return FileResponse(BytesIO(listed), as_attachment=True, filename="problems.csv")


@for_roles("analyst")
@require_POST
def discard(request: HttpRequest, member: Member, upload_id: int) -> HttpResponse:
    uploads.discard_upload(upload=get_object_or_404(Upload, study=member.study, pk=upload_id))
    return redirect("data", member.study.slug)
