"""All that has been said of one narrative, without who gave which verdict."""

from dataclasses import dataclass
from datetime import datetime

from coding.models.corpus import Narrative
from coding.narratives import redacted, redacted_remark
from review.models.work import Pair
from review.team.search import votes_on


@dataclass(frozen=True)
class Decision:
    """With no value, it reopened the pair."""

    value: str
    reason: str
    supervisor: str
    created: datetime


@dataclass(frozen=True)
class PairHistory:
    id: int
    question: str
    version: int
    status: str
    label: str
    votes: list[tuple[str, int]]
    rulings: list[Decision]


@dataclass(frozen=True)
class NarrativeHistory:
    id: int
    text: str
    pairs: list[PairHistory]
    notes: list[str]


def narrative_history(narrative: Narrative) -> NarrativeHistory:
    study = narrative.study

    def history(pair: Pair) -> PairHistory:
        rulings = [
            Decision(
                r.value, redacted_remark(study, narrative, r.reason), str(r.supervisor), r.created
            )
            for r in pair.ruling_set.select_related("supervisor").order_by("pk")
        ]
        name, version = pair.question.name, pair.question.version
        return PairHistory(pair.pk, name, version, pair.status, pair.label, votes_on(pair), rulings)

    pairs = narrative.pair_set.select_related("question").order_by("question__position", "pk")
    notes = narrative.assignment_set.exclude(note="").values_list("note", flat=True)
    return NarrativeHistory(
        id=narrative.pk,
        text=redacted(study, narrative),
        pairs=[history(pair) for pair in pairs],
        notes=sorted(redacted_remark(study, narrative, note) for note in notes),
    )
