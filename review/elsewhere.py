"""Checking and accepting many verdicts that members of the study coded outside Doubleread."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction

from coding.bulk import read_rows
from coding.errors import Refusal
from coding.models.corpus import Narrative
from coding.models.studies import Member, Question, Study
from coding.narratives import narrative_ids
from coding.store import Store
from review import backlog
from review.batches import details_by_gate
from review.models.work import Pair
from review.rows import seats_of
from review.verdicts import implied_detail

NARRATIVES_AT_ONCE = 500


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
    checked = check(study, verdicts)
    checked.accept()
    backlog.clear(study)
    return checked.count


@dataclass(frozen=True)
class Checked:
    """The verdicts that say something new, and the texts that they were checked against."""

    store: Store
    count: int
    parts: list[str]

    @transaction.atomic
    def accept(self) -> None:
        """From here on all of them will be recorded, whatever happens to this process."""
        self.store.study.lock()
        self.store.check_text()
        backlog.add(self.store.study, self.parts)


def check(study: Study, verdicts: Sequence[Coded]) -> Checked:
    """All that needs no lock. Call it outside a transaction, since coders wait for that."""
    if causes := _faults(verdicts):
        raise Rejected(causes)
    backlog.clear(study)
    store, checking = Store(study), _Checking(study, verdicts)
    news = list(checking.news())
    if checking.causes:
        raise Rejected(checking.causes)
    return Checked(store, len(news), backlog.split(news))


class _Checking:
    def __init__(self, study: Study, verdicts: Sequence[Coded]) -> None:
        self.study, self.causes = study, dict[int, str]()
        # By narrative id, question id and coder id: the verdict's index and value.
        self.said: dict[int, dict[int, dict[int, tuple[int, str]]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        ids = narrative_ids(study, sorted({verdict.position for verdict in verdicts}))
        for index, verdict in enumerate(verdicts):
            coders = self.said[ids[verdict.position]][verdict.question.pk]
            coders[verdict.coder.pk] = index, verdict.value
        self.stated = {narrative: set(questions) for narrative, questions in self.said.items()}
        self.details = details_by_gate(study)
        for index, verdict in enumerate(verdicts):
            for detail in self.details.get(verdict.question.pk, ()):
                if implied := implied_detail(detail, verdict.value):
                    self.said[ids[verdict.position]][detail.pk][verdict.coder.pk] = index, implied

    def news(self) -> Iterator[backlog.Entry]:
        ids = list(self.said)
        for start in range(0, len(ids), NARRATIVES_AT_ONCE):
            part = ids[start : start + NARRATIVES_AT_ONCE]
            pairs = read_rows(Pair, "narrative_id", part)
            seating = seats_of(pairs)
            existing: dict[int, dict[int, tuple[int | None, dict[int, str]]]] = defaultdict(dict)
            for pair in pairs:
                given = {seat.coder_id: seat.value for seat in seating[pair.pk] if seat.value}
                places = None if pair.shared else pair.coders
                existing[pair.narrative_id][pair.question_id] = places, given
            textless = Narrative.objects.filter(pk__in=part, status=Narrative.Status.ERASED)
            erased = set(textless.values_list("pk", flat=True))
            for narrative in part:
                yield from self._news_of(narrative, existing[narrative], narrative in erased)

    def _news_of(
        self, narrative: int, pairs: dict[int, tuple[int | None, dict[int, str]]], erased: bool
    ) -> Iterator[backlog.Entry]:
        """`pairs` has, by question id, the number of places and each coder's answer so far."""
        # What a gate's no implies is kept only where its detail question is, or will be, asked.
        for question in self.stated[narrative] - pairs.keys():
            for asked in (question, *(detail.pk for detail in self.details.get(question, ()))):
                pairs.setdefault(asked, (self.study.coders_per_pair, {}))
        for question, (places, given) in sorted(pairs.items()):
            for coder, (index, value) in self.said[narrative].get(question, {}).items():
                if coder not in given and places and len(given) >= places:
                    self.causes[index] = f"This pair already has its {places} coders."
                elif erased:
                    self.causes[index] = "This narrative has no text."
                elif given.get(coder) != value:
                    given[coder] = value
                    yield narrative, question, coder, value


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
