"""Finding narratives, rulings, notes and events, newest first.

The database narrows by the original text, but only a match in the redacted text is a result, and
no count or cursor depends on anything else. So a search cannot test a guess at what is hidden.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from coding.errors import Refusal
from coding.models.corpus import Narrative
from coding.models.studies import Event, Study
from coding.narratives import redacted, redacted_remark
from review.models.work import Assignment, Pair, Ruling, Seat

PAGE, LONGEST_QUERY = 25, 200
# "ame" is in "[NAME]", and would be found there only if the hidden name were James.
PLACEHOLDER = re.compile(r"\[[A-Z][A-Z _-]*\]")
QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Found[Row]:
    """Give `older` as `before` to get the next page. It is None on the last."""

    rows: list[Row]
    older: int | None


@dataclass(frozen=True)
class NarrativeText:
    id: int
    text: str


@dataclass(frozen=True)
class PastRuling:
    id: int
    pair_id: int
    narrative: NarrativeText
    question: str
    version: int
    value: str
    reason: str
    supervisor: str
    created: datetime
    votes: list[tuple[str, int]]


@dataclass(frozen=True)
class Note:
    """Without its author, since a note often says what the verdict was."""

    narrative: NarrativeText
    note: str
    skipped: bool
    day: date | None


def terms_of(query: str) -> list[str]:
    """Words, and phrases in double quotes. A result has all of them, in any letter case."""
    if len(query) > LONGEST_QUERY:
        raise Refusal(f"A search holds at most {LONGEST_QUERY} characters.")
    parts = re.findall(r'"([^"]*)"|([^\s"]+)', _fold(query.replace("\0", "")))
    return [term for phrase, word in parts if (term := (phrase or word).strip())]


def readable_narratives(study: Study) -> QuerySet[Narrative]:
    return Narrative.objects.filter(study=study, status=Narrative.Status.READABLE, stale=False)


def search_narratives(
    study: Study, query: str = "", *, before: int | None = None
) -> Found[NarrativeText]:
    """Among those that a batch has needed. The others have not been through the privacy screen."""
    terms = terms_of(query)

    def shown(narrative: Narrative) -> NarrativeText | None:
        found = _text(study, narrative)
        return found if _holds(terms, found.text) else None

    return _page(_narrow(readable_narratives(study), terms, "original"), before, shown)


def search_rulings(
    study: Study, query: str = "", *, question: str = "", before: int | None = None
) -> Found[PastRuling]:
    """The rulings that stand, by their narrative's text and their reason."""
    terms = terms_of(query)
    later = Ruling.objects.filter(pair=OuterRef("pair"), pk__gt=OuterRef("pk"))
    standing = Pair.objects.filter(pk=OuterRef("pair"), study=study, status=Pair.Status.RULED)
    if question:
        standing = standing.filter(question__name=question.replace("\0", ""))
    rulings = Ruling.objects.filter(Exists(standing), ~Exists(later)).select_related(
        "supervisor", "pair__narrative", "pair__question"
    )

    def shown(ruling: Ruling) -> PastRuling | None:
        pair = ruling.pair
        narrative = _text(study, pair.narrative)
        reason = redacted_remark(study, pair.narrative, ruling.reason)
        if not _holds(terms, narrative.text, reason):
            return None
        return PastRuling(
            id=ruling.pk,
            pair_id=pair.pk,
            narrative=narrative,
            question=pair.question.name,
            version=pair.question.version,
            value=ruling.value,
            reason=reason,
            supervisor=ruling.supervisor.username,
            created=ruling.created,
            votes=votes_on(pair),
        )

    return _page(_narrow(rulings, terms, "pair__narrative__original", "reason"), before, shown)


def search_notes(study: Study, query: str = "", *, before: int | None = None) -> Found[Note]:
    terms = terms_of(query)
    readable = readable_narratives(study).filter(pk=OuterRef("narrative"))
    noted = Assignment.objects.exclude(note="").filter(Exists(readable)).select_related("narrative")

    def shown(assignment: Assignment) -> Note | None:
        narrative, when = assignment.narrative, assignment.submitted
        text, note = _text(study, narrative), redacted_remark(study, narrative, assignment.note)
        found = Note(text, note, when is None, when.date() if when else None)
        return found if _holds(terms, text.text, note) else None

    return _page(_narrow(noted, terms, "narrative__original", "note"), before, shown)


def search_activity(
    study: Study, query: str = "", *, before: int | None = None, record_ids: bool = False
) -> Found[Event]:
    """An erasure names its record, whose id is often the case number that redaction hides."""
    events = Event.objects.filter(study=study).select_related("actor")
    terms = terms_of(query)

    def shown(event: Event) -> Event | None:
        if event.action == "erased a narrative" and not record_ids:
            event.detail = ""
        actor = event.actor.username if event.actor else ""
        return event if _holds(terms, actor, event.action, event.detail) else None

    return _page(_narrow(events, terms, "actor__username", "action", "detail"), before, shown, 50)


def votes_on(pair: Pair) -> list[tuple[str, int]]:
    """Counts by answer. None while it is open, when the queue's state tells who has answered."""
    if pair.status == Pair.Status.OPEN:
        return []
    values = Seat.objects.filter(pair=pair).exclude(value="").values_list("value", flat=True)
    return sorted(Counter(values).items())


def _text(study: Study, narrative: Narrative) -> NarrativeText:
    return NarrativeText(narrative.pk, redacted(study, narrative))


def _fold(text: str) -> str:
    return " ".join(text.translate(QUOTES).lower().split())


def _holds(terms: Iterable[str], *texts: str) -> bool:
    visible = _fold(PLACEHOLDER.sub("\0", "\0".join(texts)))
    return all(term in visible for term in terms)


def _narrow(rows: QuerySet[Any], terms: Iterable[str], *fields: str) -> QuerySet[Any]:
    """SQLite ignores letter case in ASCII alone, so only a term's ASCII stretches are sought."""
    for stretch in set(re.findall("[a-z0-9]+", " ".join(terms))):
        rows = rows.filter(reduce(or_, (Q(**{f"{field}__icontains": stretch}) for field in fields)))
    return rows


def _page[Row](
    rows: QuerySet[Any], before: int | None, shown: Callable[[Any], Row | None], size: int = PAGE
) -> Found[Row]:
    def candidates(before: int | None) -> Iterable[Any]:
        newest = rows.order_by("-pk")
        while part := list((newest.filter(pk__lt=before) if before else newest)[: 4 * size]):
            yield from part
            before = part[-1].pk

    matches = ((row.pk, found) for row in candidates(before) if (found := shown(row)))
    page = list(islice(matches, size + 1))
    older = page[size - 1][0] if len(page) > size else None
    return Found([found for _, found in page[:size]], older)
