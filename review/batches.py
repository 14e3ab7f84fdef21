"""Putting pairs in the coders' queue."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from coding.bulk import insert_rows, read_rows
from coding.codebooks import current_questions, presence_questions
from coding.database import give_way, refresh_statistics
from coding.errors import Refusal
from coding.events import log_event
from coding.models.corpus import Narrative
from coding.models.studies import Question, Study
from coding.narratives import narrative_ids
from review.models.work import SHARED_PRIORITY, Batch, Pair
from review.pace import Pace, choose_fillers
from review.rows import seats_of
from review.settling import settle_narratives

NARRATIVES_PER_TRANSACTION = 100

# A narrative's position and a question's id.
PairKey = tuple[int, int]


def study_pace(study: Study) -> Pace:
    questions = len(presence_questions(study))
    return Pace(
        questions=questions,
        minimum_questions=questions if study.ask_every_question else study.minimum_questions,
        coders=study.coders_per_pair,
        seconds_per_narrative=study.seconds_per_narrative,
        seconds_per_judgment=study.seconds_per_judgment,
    )


def enqueue(
    *, batch: Batch, wanted: Iterable[PairKey], seed: int = 0, fillers: bool = True
) -> dict[PairKey, int]:
    """Queue these pairs, narratives in the order first named, and return each pair's id.

    A pair that exists keeps its verdicts and is not asked again, so a repeat is harmless. A
    narrative that gains a pair also gets its fillers and detail questions. The study's first
    narratives become its shared block. Outside a transaction, this works in short ones.
    """
    study = batch.study
    asked: dict[int, list[int]] = defaultdict(list)
    for position, question in wanted:
        asked[int(position)].append(int(question))
    narratives = narrative_ids(study, list(asked))
    queuer = Queuer(batch, seed, fillers)
    positions = list(asked)
    ids: dict[PairKey, int] = {}
    for start in range(0, len(positions), NARRATIVES_PER_TRANSACTION):
        part = positions[start : start + NARRATIVES_PER_TRANSACTION]
        pairs = queuer.add({narratives[position]: asked[position] for position in part})
        ids |= {(at, q): pairs[narratives[at], q] for at in part for q in asked[at]}
        if start + NARRATIVES_PER_TRANSACTION < len(positions):
            give_way()
    refresh_statistics()
    return ids


class Queuer:
    def __init__(self, batch: Batch, seed: int, fillers: bool) -> None:
        self.batch, self.study = batch, batch.study
        self.fillable = [question.pk for question in presence_questions(self.study)]
        self.minimum = study_pace(self.study).minimum_questions if fillers else 0
        self.rng = np.random.default_rng([seed, 2, batch.narrative_count])
        self.details = details_by_gate(self.study)
        self.may_share = fillers

    @transaction.atomic
    def add(self, asked: Mapping[int, Sequence[int]]) -> dict[tuple[int, int], int]:
        """Takes question ids by narrative id, and gives pair ids by both."""
        batch, study = self.batch, self.study
        study.lock()
        batch.refresh_from_db()
        found = read_rows(Pair, "narrative_id", asked)
        existing = {(pair.narrative_id, pair.question_id): pair for pair in found}
        begun = {pair for pair, seats in seats_of(found).items() if seats}
        new = {n: {q for q in asked[n] if (n, q) not in existing} for n in asked}
        new = {narrative: questions for narrative, questions in new.items() if questions}
        for narrative, question in self._fillers(new, existing, begun):
            new[narrative].add(question)
        for questions in new.values():
            questions |= {d.pk for q in questions for d in self.details.get(q, ())}

        unreadable = Narrative.objects.filter(pk__in=new).exclude(status="readable", stale=False)
        held_back = set(unreadable.values_list("pk", flat=True))
        # A narrative that only awaits the privacy screen will most likely be read.
        barred = set(unreadable.exclude(status="screening").values_list("pk", flat=True))
        shared = [narrative for narrative in new if narrative not in barred][: self._shared_room()]
        rank = {narrative: batch.narrative_count + at for at, narrative in enumerate(new)}
        made = [
            (n, question, SHARED_PRIORITY if n in shared else batch.priority, rank[n], n in shared)
            for n, questions in new.items()
            for question in sorted(questions)
            if (n, question) not in existing
        ]
        names = ("narrative_id", "question_id", "priority", "rank", "shared")
        coders = study.coders_per_pair
        insert_rows(Pair, names, made, study_id=study.pk, batch_id=batch.pk, coders=coders)
        batch.narrative_count += len(new)
        batch.pair_count += len(made)
        batch.open_count += len(made)
        batch.save(update_fields=["narrative_count", "pair_count", "open_count"])
        if held_back:
            settle_narratives(study, held_back)
        waiting = (existing.get((n, q)) for n in asked for q in asked[n])
        self._hurry([p for p in waiting if p and p.priority > batch.priority])
        queued = Pair.objects.filter(narrative__in=asked)
        return {(n, q): pk for n, q, pk in queued.values_list("narrative", "question", "pk")}

    def _fillers(
        self, new: Mapping[int, set[int]], existing: Mapping[tuple[int, int], Pair], begun: set[int]
    ) -> Iterable[tuple[int, int]]:
        """A pair that someone has begun will not be on every coder's list, so it hides nothing."""
        index = {question: at for at, question in enumerate(self.fillable)}
        spent = Counter(n for (n, q), pair in existing.items() if pair.pk in begun and q in index)
        taken = [*existing, *((n, q) for n, questions in new.items() for q in questions)]
        for extra in sorted({spent[narrative] for narrative in new}) if self.minimum else ():
            rows = [
                (n, index[q]) for n, q in taken if n in new and spent[n] == extra and q in index
            ]
            narratives, questions = np.array(rows, dtype=np.int64).reshape(-1, 2).T
            chosen = choose_fillers(
                narratives,
                questions,
                questions=len(index),
                minimum=self.minimum + extra,
                rng=self.rng,
            )
            yield from ((int(n), self.fillable[q]) for n, q in zip(*chosen, strict=True))

    def _shared_room(self) -> int:
        """Only the batch that begins the shared block adds to it."""
        if not self.may_share:
            return 0
        shared = Pair.objects.filter(study=self.study, priority=SHARED_PRIORITY, vacant=True)
        first = Batch.objects.filter(study=self.study, narrative_count__gt=0)
        earlier = first.exclude(purpose=Batch.Purpose.IMPORTED).exclude(pk=self.batch.pk).exists()
        used = max(self.batch.narrative_count, shared.values("narrative").distinct().count())
        self.may_share = not earlier and used < self.study.shared_block_size
        return self.study.shared_block_size - used if self.may_share else 0

    def _hurry(self, pairs: Sequence[Pair]) -> None:
        """A pair that two batches want waits no longer than the more urgent one."""
        if pairs:
            Pair.objects.filter(pk__in=[p.pk for p in pairs]).update(priority=self.batch.priority)


def details_by_gate(study: Study) -> dict[int, list[Question]]:
    """The detail questions that a coder's yes opens, by the id of their gate."""
    questions = current_questions(study) if study.gates_open_details else []
    return {gate.pk: [q for q in questions if q.gate == gate.name] for gate in questions}


@transaction.atomic
def set_priority(*, batch: Batch, priority: int, actor: User | None) -> None:
    if priority not in Batch.Priority.values:
        raise Refusal("A priority is 1 (high), 2 (normal) or 3 (low).")
    batch.study.lock()
    batch.priority = priority
    batch.save(update_fields=["priority"])
    Pair.objects.filter(batch=batch, shared=False).update(priority=priority)
    label = Batch.Priority(priority).label
    log_event(batch.study, actor, "set a priority", f"{batch.name}: {label}")
