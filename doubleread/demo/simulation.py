"""Simulated coders and a simulated supervisor, who work through the same functions as people."""

import random
from collections import defaultdict
from dataclasses import dataclass, field

from django.contrib.auth.models import User

from coding.models.studies import UNCLEAR, Member, Question, Study
from doubleread.demo.narratives import Corpus
from review.assignments import next_assignment
from review.elsewhere import Coded, record_coded
from review.models.work import Pair, Seat
from review.rulings import disputes, rule
from review.verdicts import submit

# The chance of a wrong or unclear answer, which a coder's carelessness multiplies.
SLIP, SLIP_WHEN_HARD = 0.006, 0.2
UNCLEAR_SHARE = 0.3
DOUBT = "Simulated note: the wording could be read either way."


@dataclass
class Team:
    """`coders` maps each to their carelessness."""

    study: Study
    corpus: Corpus
    coders: dict[Member, float]
    supervisor: User
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    def take_turns(self, turns: int) -> None:
        """Each coder reads this many narratives as on the screen, which records their pace."""
        for coder in [*self.coders] * turns:
            self._take_turn(coder)

    def catch_up(self, share: float = 1) -> None:
        """Code this share of the queue at once, which is many times quicker than by turns."""
        waiting = Pair.objects.filter(study=self.study, status=Pair.Status.OPEN)
        by_narrative = defaultdict(list)
        in_order = waiting.order_by("batch", "rank", "pk")
        for pair in in_order.select_related("narrative").prefetch_related("question"):
            by_narrative[pair.narrative.position].append(pair)
        seated = set(Seat.objects.filter(pair__in=waiting).values_list("pair", "coder"))
        verdicts = []
        for position, pairs in [*by_narrative.items()][: round(share * len(by_narrative))]:
            readers = self.rng.sample([*self.coders], len(self.coders))
            for pair in pairs:
                free = [coder for coder in readers if (pair.pk, coder.pk) not in seated]
                for coder in free[: pair.coders - len(readers) + len(free)]:
                    answer = self._answer(coder, position, pair.question)
                    verdicts.append(Coded(position, pair.question, coder, answer))
        record_coded(study=self.study, verdicts=verdicts)

    def rule(self) -> None:
        """Settle every dispute with the true answer."""
        for pair in disputes(self.study).select_related("narrative", "question", "study"):
            value = self.corpus.truth[pair.narrative.position][pair.question.name]
            rule(pair=pair, value=value, reason="Simulated ruling.", supervisor=self.supervisor)

    def _take_turn(self, coder: Member) -> None:
        if assignment := next_assignment(coder=coder):
            questions = Question.objects.filter(pair__in=assignment.pair_ids).order_by("position")
            position = assignment.narrative.position
            answers = {q.pk: self._answer(coder, position, q) for q in questions}
            seconds = (18 + 5 * len(answers)) * self.rng.lognormvariate(0, 0.3)
            submit(
                coder=coder,
                token=assignment.token,
                answers=answers,
                note=DOUBT if UNCLEAR in answers.values() else "",
                seconds=seconds / self.coders[coder] ** 0.5,
            )

    def _answer(self, coder: Member, position: int, question: Question) -> str:
        truth = self.corpus.truth[position][question.name]
        slip = SLIP_WHEN_HARD if question.name in self.corpus.hard[position] else SLIP
        if self.rng.random() >= slip * self.coders[coder]:
            return truth
        if self.rng.random() < UNCLEAR_SHARE:
            return UNCLEAR
        return self.rng.choice([value for value, _ in question.criteria if value != truth])
