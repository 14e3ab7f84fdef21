"""Searches, newest first. They have no count, which would tell of matches in hidden text."""

from datetime import datetime
from typing import Annotated, Any

from django.shortcuts import get_object_or_404

from coding.models.studies import Member
from doubleread.api.endpoint import EITHER, endpoint
from doubleread.api.shapes import From, Json
from review.team import search
from review.team.history import NarrativeHistory, narrative_history


class Query:
    query: Annotated[str, "Words, and phrases in double quotes. A result has all of them."]
    before: Annotated[int, "The `older` of the previous page."]


class RulingQuery(Query):
    question: str


class Found:
    older: Annotated[int | None, "Give it as `before` for the next page. Null on the last."]


class EventOut:
    created: datetime
    actor: Annotated[str | None, "Null for the operator's commands."]
    action: str
    detail: str


class HistoryOut(NarrativeHistory):
    record_id: Annotated[str | None, "For analysts alone: it is often the case number."]


class FoundNarratives(Found):
    results: Annotated[list[search.NarrativeText], From("rows")]


class FoundRulings(Found):
    results: Annotated[list[search.PastRuling], From("rows")]


class FoundNotes(Found):
    results: Annotated[list[search.Note], From("rows")]


class FoundEvents(Found):
    results: Annotated[list[EventOut], From("rows")]


@endpoint("GET narratives/", EITHER, takes=Query, gives=FoundNarratives)
def search_narratives(member: Member, **query: Any) -> Any:
    """The redacted narratives that have been queued for coders."""
    return search.search_narratives(member.study, **query)


@endpoint("GET narratives/<int:narrative_id>/", EITHER, gives=HistoryOut)
def get_narrative(member: Member, narrative_id: int) -> Json:
    """A narrative's pairs, votes, rulings and notes, without who gave which verdict."""
    found = get_object_or_404(search.readable_narratives(member.study), pk=narrative_id)
    return vars(narrative_history(found)) | {"record_id": found.key if member.is_analyst else None}


@endpoint("GET rulings/", EITHER, takes=RulingQuery, gives=FoundRulings)
def search_rulings(member: Member, **query: Any) -> Any:
    """The rulings that stand, by their narrative's text and their reason."""
    return search.search_rulings(member.study, **query)


@endpoint("GET notes/", EITHER, takes=Query, gives=FoundNotes)
def search_notes(member: Member, **query: Any) -> Any:
    """Coders' notes, without their authors."""
    return search.search_notes(member.study, **query)


@endpoint("GET activity/", EITHER, takes=Query, gives=FoundEvents)
def search_activity(member: Member, **query: Any) -> Any:
    """The activity log."""
    return search.search_activity(member.study, record_ids=member.is_analyst, **query)
