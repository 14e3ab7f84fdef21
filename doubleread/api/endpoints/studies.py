"""Studies, their settings and their codebooks."""

import json
from datetime import datetime
from typing import Annotated, Any

from django.contrib.auth.models import User
from django.http import Http404
from django.shortcuts import get_object_or_404

from coding import studies
from coding.access import find_member, may_create_studies
from coding.codebooks import built_in_codebook, parse_questions, save_codebook
from coding.imports.random_rows import describe_corpus
from coding.models.studies import Codebook, Member
from coding.reading.codebooks import read_codebook
from doubleread.api.endpoint import ANALYST, EITHER, NO_STUDY, Each, endpoint
from doubleread.api.shapes import File, Json
from review.team.differences import Difference, differences


class Settings:
    title: str
    threshold: Annotated[float, "A probability above this is a flag."]
    coders_per_pair: int
    shared_block_size: int
    minimum_questions: int
    ask_every_question: bool
    gates_open_details: bool
    seconds_per_narrative: float
    seconds_per_judgment: float
    redaction_patterns: list[str]


class StudyOut(Settings):
    corpus_size: Annotated[int | None, "Narratives in the corpus that the random rows are from."]
    corpus_years: float | None
    slug: str
    roles: Annotated[list[str], "Yours."]
    narrative_count: int
    created: datetime


class CodebookOut:
    version: int
    created: datetime
    document: Json


def _study(member: Member) -> Json:
    return vars(member.study) | {"roles": member.roles}


def _codebook(codebook: Codebook) -> Json:
    return vars(codebook) | {"document": json.loads(codebook.source)}


@endpoint("GET studies/", NO_STUDY, gives=StudyOut, paged=True)
def list_studies(user: User) -> Each:
    """The studies in which you are an analyst or a supervisor."""
    members = Member.objects.filter(user=user, is_coder=False, status=Member.Status.ACTIVE)
    return Each(members.select_related("study").order_by("study__slug"), _study)


@endpoint("POST studies/", NO_STUDY, gives=StudyOut, status=201)
def create_study(
    user: User,
    *,
    slug: Annotated[str, "Its name in addresses and commands."],
    title: str = "",
    codebook: Annotated[Json | None, "By default the built-in crash codebook."] = None,
) -> Json:
    """Create a study, with you as its analyst and supervisor.

    This is open to administrators and to anyone who is an analyst of another study.
    """
    if not may_create_studies(user):
        raise Http404
    document = built_in_codebook() if codebook is None else codebook
    studies.create_study(slug=slug, title=title, codebook=document, actor=user)
    return _study(find_member(user, slug, *EITHER))


@endpoint("POST codebook-files/", NO_STUDY, gives=Json)
def read_codebook_file(user: User, *, file: File) -> Any:
    """The codebook that a spreadsheet or a JSON file holds, to post elsewhere. Nothing changes."""
    if not may_create_studies(user):
        raise Http404
    document = read_codebook(file, file.name or "")
    parse_questions(document)
    return document


@endpoint("GET ", EITHER, gives=StudyOut)
def get_study(member: Member) -> Json:
    """A study and its settings."""
    return _study(member)


@endpoint("PATCH ", EITHER, takes=Settings, gives=StudyOut)
def change_settings(member: Member, **settings: Any) -> Json:
    """Change settings. Samples and batches that exist keep those that they were made with."""
    studies.change_settings(study=member.study, actor=member.user, **settings)
    return _study(member)


@endpoint("PUT corpus/", ANALYST, gives=StudyOut)
def set_corpus_size(member: Member, *, size: int | None, years: float | None) -> Json:
    """Give the size and years of the larger corpus, to which counts are then scaled."""
    describe_corpus(study=member.study, size=size, years=years, actor=member.user)
    return _study(member)


@endpoint("GET codebooks/", EITHER, gives=CodebookOut, paged=True)
def list_codebooks(member: Member) -> Each:
    """Every version of the codebook, the current one first."""
    return Each(Codebook.objects.filter(study=member.study).order_by("-version"), _codebook)


@endpoint("POST codebooks/", EITHER, gives=CodebookOut, status=201)
def save_new_codebook(
    member: Member,
    *,
    document: Json,
    based_on: Annotated[int | None, "The version that you edited."] = None,
) -> Json:
    """Save a new version. Only the questions whose wording changed get a new version.

    With `based_on`, it is refused if someone has saved another version since. Without, it replaces
    whatever is current.
    """
    study, actor = member.study, member.user
    return _codebook(save_codebook(study=study, document=document, based_on=based_on, actor=actor))


@endpoint("GET codebooks/<int:version>/differences/", EITHER, gives=Difference, paged=True)
def list_differences(member: Member, version: int) -> list[Difference]:
    """What a version changed from the one before it, word by word."""
    versions = Codebook.objects.filter(study=member.study)
    new = get_object_or_404(versions, version=version)
    return differences(versions.filter(version=version - 1).first(), new)
