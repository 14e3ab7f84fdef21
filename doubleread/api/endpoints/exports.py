"""Taking data away."""

from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse

from audit.exports.kinds import export, export_dictionary
from audit.exports.views import download, download_name
from coding.models.studies import Member
from doubleread.api.endpoint import ANALYST, endpoint


class Options:
    format: Annotated[Literal["csv", "tsv", "parquet", "jsonl", "xlsx", "dta"], "CSV by default."]
    run: Annotated[
        str, "By default a reference's sample's or a data set's route's, else the latest."
    ]
    sample: Annotated[int, "The reference's sample, by default the latest."]
    deidentified: Annotated[bool, "Leave the ids out of a reference."]


@endpoint("GET exports/<slug:kind>/", ANALYST, takes=Options, gives=bytes)
def export_file(
    member: Member, kind: str, format: str = "csv", **options: Any
) -> StreamingHttpResponse:
    """Download the narratives, scores, queue, verdicts, reference or dataset.

    Only `narratives` holds text, and it is the original. Every download is logged.
    """
    study, name = member.study, download_name(member.study, kind, format)
    return download(export(study=study, kind=kind, file_name=name, actor=member.user, **options))


@endpoint("GET exports/reference/dictionary/", ANALYST, takes=Options, gives=bytes)
def get_dictionary(member: Member, format: str = "csv", **options: Any) -> StreamingHttpResponse:
    """The reference's data dictionary as text, with the lines that load it in R."""
    name = download_name(member.study, "reference", format)
    return download(export_dictionary(study=member.study, file_name=name, **options))
