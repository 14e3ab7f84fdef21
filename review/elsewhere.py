"""Recording many verdicts that members of the study coded outside Doubleread."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from coding.bulk import read_rows
from coding.errors import Refusal
from coding.models.corpus import Narrative
from coding.models.studies import Member, Question, Study
from coding.narratives import narrative_ids
from review.batches import PairKey, details_by_gate, enqueue
from review.models.work import Batch, Pair
from review.settling import seats_of, with_narratives
from review.verdicts import Answer, implied_detail, record

NARRATIVES_AT_ONCE = 250


@dataclass(frozen=True)
class Coded:
    position: int
    question: Question
    coder: Member
    value: str


class Rejected(Refusal):
    """Some verdicts cannot be taken. `causes` maps the index of each to its cause."""

    def __init__(self, causes: dict[int, str]) -> None:
        self.causes = dict(sorted(causes.items()))
        super().__init__(next(iter(self.causes.values())))


def record_coded(*, study: Study, verdicts: Sequence[Coded]) -> int:
    """Record all of them or none, and return how many said something new.

    A coder's differing verdict on a pair is a correction. A pair that no batch has asked for
    joins a batch of its own, and never the weighted reference.
    """
    return prepare(study, verdicts).record()


@dataclass(frozen=True)
class Prepared:
    study: Study
    # By narrative id, question id and coder id: the verdict's index and value.
    said: dict[int, dict[int, dict[int, tuple[int, str]]]]
    # Those that a file states, as opposed to a gate's no implying them.
    stated: dict[tuple[int, int], PairKey]

    @transaction.atomic
    def record(self) -> int:
        self.study.lock()
        written, causes, narratives = 0, {}, list(self.said)
        for start in range(0, len(narratives), NARRATIVES_AT_ONCE):
            pairs = self._pairs(narratives[start : start + NARRATIVES_AT_ONCE])
            seating, answers = seats_of(pairs), []
            for pair in pairs:
                coders = {seat.coder_id for seat in seating[pair.pk] if seat.value}
                for coder, (index, value) in self.said[pair.narrative_id][pair.question_id].items():
                    if coder not in coders and not pair.shared and len(coders) >= pair.coders:
                        causes[index] = f"This pair already has its {pair.coders} coders."
                    elif pair.narrative.status == "erased":
                        causes[index] = "This narrative has no text."
                    else:
                        coders.add(coder)
                        answers.append(Answer(pair, coder, value))
            written += record(self.study, answers, seating)
        if causes:
            raise Rejected(causes)
        return written

    def _pairs(self, narratives: list[int]) -> list[Pair]:
        if Narrative.objects.filter(pk__in=narratives, stale=True).exists():
            raise Refusal("The study’s narratives changed meanwhile. Run this again.")
        pairs = read_rows(Pair, "narrative_id", narratives)
        known = {(pair.narrative_id, pair.question_id) for pair in pairs}
        unknown = ((n, q) for n in narratives for q in self.said[n] if (n, q) not in known)
        if unasked := [self.stated[key] for key in unknown if key in self.stated]:
            batch, _ = Batch.objects.get_or_create(
                study=self.study,
                purpose=Batch.Purpose.IMPORTED,
                defaults={"name": "Coded elsewhere", "priority": Batch.Priority.LOW},
            )
            enqueue(batch=batch, wanted=unasked, fillers=False)
            pairs = read_rows(Pair, "narrative_id", narratives)
        return with_narratives([p for p in pairs if p.question_id in self.said[p.narrative_id]])


def prepare(study: Study, verdicts: Sequence[Coded]) -> Prepared:
    """All that needs no lock. Call it outside a transaction, since coders wait for that."""
    if causes := _faults(verdicts):
        raise Rejected(causes)
    ids = narrative_ids(study, sorted({verdict.position for verdict in verdicts}))
    prepared, details = (
        Prepared(study, defaultdict(lambda: defaultdict(dict)), {}),
        details_by_gate(study),
    )
    for index, verdict in enumerate(verdicts):
        narrative, question = ids[verdict.position], verdict.question.pk
        prepared.said[narrative][question][verdict.coder.pk] = index, verdict.value
        prepared.stated[narrative, question] = verdict.position, question
    for index, verdict in enumerate(verdicts):
        for detail in details.get(verdict.question.pk, ()):
            if implied := implied_detail(detail, verdict.value):
                prepared.said[ids[verdict.position]][detail.pk][verdict.coder.pk] = index, implied
    return prepared


def _faults(verdicts: Sequence[Coded]) -> dict[int, str]:
    causes = {}
    said: dict[tuple[int, int, int], str] = {}
    for index, verdict in enumerate(verdicts):
        coder, question, value = verdict.coder, verdict.question, verdict.value
        if not coder.is_coder or coder.status == Member.Status.REMOVED:
            causes[index] = f"{coder} is not a coder in this study."
        elif not question.accepts(value):
            causes[index] = f"“{value}” is not an answer to {question.name}."
        elif said.setdefault((verdict.position, question.pk, coder.pk), value) != value:
            causes[index] = f"{coder} has two different verdicts on this pair."
    return causes
