"""All that a coder's screen, or the screen for rulings, may show.

Their templates get these values and never a model, so nothing else can reach them: no
probability, stratum, weight, coded field, record id, batch, unredacted text or coder's name.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from coding.bulk import read_rows
from coding.models.studies import Member, Option, Question, Study
from coding.narratives import redacted, redacted_remark
from review.models.work import Assignment, Batch, Pair, Seat, Verdict
from review.rows import questions_of
from review.verdicts import newest_by_name


@dataclass(frozen=True)
class Asked:
    field: str
    name: str
    instructions: str
    presence: bool
    options: tuple[Option, ...]
    # The field of the question whose yes opens this one, if that is on the same screen.
    gate_field: str = ""
    answer: str = ""


@dataclass(frozen=True)
class Sheet:
    """One narrative as its coder sees it. `text` is None once it has been withheld."""

    token: str
    text: str | None
    questions: list[Asked]
    note: str
    revision: int
    number: int | None


@dataclass(frozen=True)
class OwnProgress:
    done: int
    share: int
    seconds: float


@dataclass(frozen=True)
class Dispute:
    """Verdicts are counts by answer, and notes are in alphabetical order: neither says whose."""

    pair_id: int
    text: str
    question: Asked
    votes: list[tuple[Option, int]]
    notes: list[str]
    ruled: str


def ask(questions: Sequence[Question], answers: dict[int, str] | None = None) -> list[Asked]:
    """In codebook order, each detail question straight after its gate."""
    by_name = newest_by_name(questions)

    def place(question: Question) -> tuple[int, bool, int, int]:
        gate = by_name.get(question.gate)
        return (
            (gate or by_name[question.name]).position,
            gate is not None,
            question.position,
            question.version,
        )

    return [
        Asked(
            field=f"q{question.pk}",
            name=question.name,
            instructions=question.instructions,
            presence=question.kind == Question.Kind.PRESENCE,
            options=tuple(question.options),
            gate_field=f"q{by_name[question.gate].pk}" if question.gate in by_name else "",
            answer=(answers or {}).get(question.pk, ""),
        )
        for question in sorted(questions, key=place)
    ]


def sheet(study: Study, assignment: Assignment) -> Sheet:
    narrative, answers = assignment.narrative, {}
    if assignment.submissions:
        own = Verdict.objects.filter(pair__in=assignment.pair_ids, coder=assignment.coder_id)
        answers = dict(own.order_by("pk").values_list("pair__question", "value"))
    return Sheet(
        token=str(assignment.token),
        text=redacted(study, narrative) if narrative.readable else None,
        questions=ask(questions_of(assignment.pair_ids), answers),
        note=assignment.note,
        revision=len(assignment.submissions),
        number=assignment.number,
    )


def own_progress(coder: Member, team: int) -> OwnProgress:
    """The coder's count against an even share of all work, whatever others have done of it."""
    study = coder.study
    batches = read_rows(Batch, "study_id", [study.pk])
    narratives = sum(b.narrative_count for b in batches if b.purpose != Batch.Purpose.IMPORTED)
    shared = min(study.shared_block_size, narratives)
    share = shared + ceil((narratives - shared) * min(study.coders_per_pair / max(team, 1), 1))
    return OwnProgress(
        coder.narratives_read, max(share, coder.narratives_read), coder.seconds_spent
    )


def dispute(study: Study, pair: Pair) -> Dispute:
    question = pair.question
    votes = Counter(Seat.objects.filter(pair=pair).values_list("value", flat=True))
    options = question.options
    if question.gate and question.closed_value not in dict(question.criteria):
        options.insert(-1, Option(question.closed_value, "Does not apply"))
    notes = Assignment.objects.filter(narrative=pair.narrative_id).exclude(note="")
    return Dispute(
        pair_id=pair.pk,
        text=redacted(study, pair.narrative),
        question=Asked(
            "value", question.name, question.instructions, question.kind == "noul", tuple(options)
        ),
        votes=[(option, votes[option.value]) for option in options if votes[option.value]],
        notes=sorted(redacted_remark(study, pair.narrative, a.note) for a in notes),
        ruled=pair.ruled,
    )
