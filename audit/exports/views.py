"""The export page."""

from typing import Any

from django import forms
from django.http import HttpRequest, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header

from audit.exports import reference
from audit.exports.formats import FORMATS
from audit.exports.kinds import KINDS, Export, export, export_dictionary, routed_run
from coding.access import for_roles, refusals_on
from coding.models.corpus import Run
from coding.models.studies import Member, Study
from review.models.samples import Sample


class ExportForm(forms.Form):
    """The choices that one kind of export has. `lacks` names what the study needs first."""

    def __init__(self, kind: str, runs: list[str], samples: list[int], data: Any) -> None:
        super().__init__(data, auto_id=f"{kind}-%s")
        self.kind, self.about = kind, KINDS[kind]
        own = [("", "The sample’s own")] if kind == "reference" else []
        fields = {
            "sample": forms.TypedChoiceField(choices=[(n, n) for n in samples], coerce=int),
            "run": forms.ChoiceField(choices=own + [(n, n) for n in runs], required=not own),
            "deidentified": forms.BooleanField(label="Leave out the ids", required=False),
        }
        formats = [(extension, form.name) for extension, form in FORMATS.items()]
        self.fields = {"format": forms.ChoiceField(choices=formats)}
        self.fields |= {name: fields[name] for name in self.about.options}
        needs = {"sample": samples, "run": runs}
        self.lacks = next((n for n in self.about.options if not needs.get(n, True)), "")


def download(exported: Export) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, exported.file_name) or ""
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return StreamingHttpResponse(exported.chunks, exported.content_type, headers=headers)


def download_name(study: Study, kind: str, extension: str) -> str:
    return f"{study.slug}-{kind}.{extension}"


@for_roles("analyst")
def exports_page(request: HttpRequest, member: Member) -> HttpResponseBase:
    study, asked = member.study, request.POST.get("kind")
    runs = list(Run.objects.filter(study=study).order_by("-pk").values_list("name", flat=True))
    samples = list(Sample.objects.filter(study=study).order_by("-number"))
    numbers = [sample.number for sample in samples]
    offered = [ExportForm(k, runs, numbers, request.POST if k == asked else None) for k in KINDS]
    for form in offered:
        if form.kind == "dataset":
            form.initial["run"] = routed_run(study)
        if form.is_valid():
            with refusals_on(form):
                return _respond(member, form, dictionary="dictionary" in request.POST)
    context: dict[str, Any] = {"forms": offered}
    if samples:
        name = download_name(study, "reference", "csv")
        context |= {"meanings": reference.MEANINGS, "r_lines": reference.r_lines(samples[0], name)}
    return render(request, "exports/page.html", context)


def _respond(member: Member, form: ExportForm, *, dictionary: bool) -> HttpResponseBase:
    study, options = member.study, dict(form.cleaned_data)
    name = download_name(study, form.kind, options.pop("format"))
    if dictionary and form.kind == "reference":
        return download(export_dictionary(study=study, file_name=name, **options))
    return download(
        export(study=study, kind=form.kind, file_name=name, actor=member.user, **options)
    )
