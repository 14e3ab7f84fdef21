"""Bringing files in: upload one, look at its preview if you like, then import it."""

from datetime import datetime
from io import BytesIO
from typing import Annotated, Any, Literal

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404

from coding.imports import uploads
from coding.imports.importing import Options
from coding.imports.overview import Holdings, holdings
from coding.imports.preview import preview_upload
from coding.models.jobs import Job
from coding.models.studies import Member
from coding.models.uploads import Upload
from doubleread.api.endpoint import ANALYST, endpoint
from doubleread.api.endpoints.jobs import JobOut
from doubleread.api.shapes import File, Json

Kind = Literal["narratives", "scores", "verdicts", "coded", "random"]
Sheet = Annotated[str, "Of a workbook that has several."]


class CodedRule:
    question: str
    column: str
    values: Annotated[list[str], "The field is yes where any of a narrative's rows has one."]


class Choices:
    columns: Annotated[dict[str, str], "The column for a field, where the header leaves doubt."]
    sheet: Sheet
    update: Annotated[bool, "Replace what the study holds where the file differs."]
    skip_unknown: Annotated[bool, "Leave out rows whose id is not in the study."]
    run: Annotated[str, "The run's name, which scores need."]
    model_id: str
    rules: Annotated[list[CodedRule], "For a file of coded fields."]
    combine: Annotated[bool, "Keep a coded field's yes from an earlier file."]


class UploadOut:
    id: int
    kind: Kind
    name: str
    size: int
    job_id: int | None
    created: datetime


class UploadPreview:
    sheets: list[str]
    columns: list[str]
    candidates: Annotated[dict[str, list[str]], "By field, the columns that may hold it."]
    cells: Annotated[dict[str, list[str]], "By field, its first cells, redacted."]
    fault: Annotated[str, "Why the file cannot be read, if it cannot."]


def _upload(member: Member, upload_id: int) -> Upload:
    return get_object_or_404(list_uploads(member), pk=upload_id)


@endpoint("GET data/", ANALYST, gives=Holdings)
def get_holdings(member: Member) -> Holdings:
    """How many narratives the study holds, of which years, and with which coded fields."""
    return holdings(member.study)


@endpoint("POST uploads/", ANALYST, gives=UploadOut, status=201)
def upload_file(member: Member, *, kind: Kind, file: File) -> Upload:
    """Upload a file in any format that the pages take. It is kept for a day."""
    return uploads.save_upload(study=member.study, kind=kind, file=file, actor=member.user)


@endpoint("GET uploads/", ANALYST, gives=UploadOut, paged=True)
def list_uploads(member: Member) -> Any:
    """The files that await their import."""
    return Upload.objects.filter(study=member.study, size__isnull=False).order_by("-pk")


@endpoint("GET uploads/<int:upload_id>/", ANALYST, gives=UploadPreview)
def preview_file(member: Member, upload_id: int, *, sheet: Sheet = "") -> Json:
    """An upload's columns as they would be matched."""
    preview = preview_upload(_upload(member, upload_id), Options(sheet=sheet))
    # A file with no header has a narrative among its column names, so those are redacted too.
    shown = preview.columns
    candidates = {name: [shown[c] for c in found] for name, found in preview.candidates.items()}
    return vars(preview) | {"columns": shown.values(), "candidates": candidates}


@endpoint("POST uploads/<int:upload_id>/import/", ANALYST, takes=Choices, gives=JobOut, status=202)
def import_upload(member: Member, upload_id: int, **choices: Any) -> Job:
    """Import all of an upload or none of it. One that is refused can be tried again."""
    upload, options = _upload(member, upload_id), Options.from_json(choices)
    return uploads.start_import(upload=upload, options=options, actor=member.user)


@endpoint("GET uploads/<int:upload_id>/problems/", ANALYST, gives=bytes)
def get_problems(member: Member, upload_id: int) -> FileResponse:
    """Every row for which the upload's last import was refused, as CSV."""
    if (listed := uploads.problem_list(_upload(member, upload_id))) is None:
        raise Http404
    return FileResponse(BytesIO(listed), as_attachment=True, filename="problems.csv")


@endpoint("DELETE uploads/<int:upload_id>/", ANALYST)
def discard_upload(member: Member, upload_id: int) -> None:
    """Remove an upload, and cancel its import."""
    uploads.discard_upload(upload=_upload(member, upload_id))
