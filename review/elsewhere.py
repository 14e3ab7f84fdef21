"""Recording many verdicts that members of the study coded outside Doubleread."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from coding.errors import Refusal
from coding.models.studies import Member, Question, Study
from coding.narratives import narrative_ids
from review.batches import details_by_gate, enqueue
from review.models.work import Batch, Pair
from review.settling import load_pairs, seats_of
from review.verdicts import Answer, implied_detail, record

PAIRS_AT_ONCE = 2000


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
    narrative_ids(study, sorted({verdict.position for verdict in verdicts}))
    with transaction.atomic():
        study.lock()
        causes = _faults(verdicts)
        if causes:
            raise Rejected(causes)
        ids = _pair_ids(study, verdicts)
        rows: dict[int, dict[int, tuple[int, str]]] = defaultdict(dict)
        details = details_by_gate(study)
        for index, verdict in enumerate(verdicts):
            rows[ids[verdict.position, verdict.question.pk]][verdict.coder.pk] = (
                index,
                verdict.value,
            )
        for index, verdict in enumerate(verdicts):
            for detail in details.get(verdict.question.pk, ()):
                implied = implied_detail(detail, verdict.value)
                if implied and (verdict.position, detail.pk) in ids:
                    rows[ids[verdict.position, detail.pk]][verdict.coder.pk] = index, implied

        written, ordered = 0, sorted(rows)
        for start in range(0, len(ordered), PAIRS_AT_ONCE):
            pairs = load_pairs(Pair.objects.filter(pk__in=ordered[start : start + PAIRS_AT_ONCE]))
            seating, answers = seats_of(pairs), []
            for pair in pairs:
                coders = {seat.coder_id for seat in seating[pair.pk] if seat.value}
                for coder, (index, value) in rows[pair.pk].items():
                    if coder not in coders and not pair.shared and len(coders) >= pair.coders:
                        causes[index] = f"This pair already has its {pair.coders} coders."
                    elif pair.narrative.status == "erased":
                        causes[index] = "This narrative has no text."
                    else:
                        coders.add(coder)
                        answers.append(Answer(pair, coder, value))
            written += record(study, answers, seating)
        if causes:
            raise Rejected(causes)
        return written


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


def _pair_ids(study: Study, verdicts: Sequence[Coded]) -> dict[tuple[int, int], int]:
    def known() -> dict[tuple[int, int], int]:
        pairs = Pair.objects.filter(study=study, narrative__stale=False)
        columns = pairs.values_list("narrative__position", "question", "pk")
        return {(position, question): pk for position, question, pk in columns}

    ids = known()
    unasked = [key for v in verdicts if (key := (v.position, v.question.pk)) not in ids]
    if not unasked:
        return ids
    batch, _ = Batch.objects.get_or_create(
        study=study,
        purpose=Batch.Purpose.IMPORTED,
        defaults={"name": "Coded elsewhere", "priority": Batch.Priority.LOW},
    )
    enqueue(batch=batch, wanted=unasked, fillers=False)
    return known()
