"""Whatever coders and supervisors do, in whatever order, the rules hold after every step."""

from collections import defaultdict
from contextlib import ExitStack

from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from coding.codebooks import presence_questions
from coding.members import set_member_status
from coding.models.corpus import Narrative
from coding.narratives import change_narratives
from review import assignments, rulings
from review.elsewhere import Coded, Rejected, record_coded
from review.models.work import Assignment, Batch, Pair, Ruling, Verdict
from review.verdicts import Saved, submit
from tests.cast import make_cast

CODER = st.integers(0, 2)
PICK = st.integers(0, 50)
VALUE = st.sampled_from(["yes", "no", "unclear"])


class Team(RuleBasedStateMachine):
    def __init__(self, cast, sample):
        super().__init__()
        self.cast, self.sample = cast, sample
        self.undo = ExitStack()
        self.undo.enter_context(transaction.atomic())
        self.drawn = set(sample.draw_set.values_list("pair", "p", "stratum"))
        self.handed, self.sent, self.said, self.record = [], [], {}, set()

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.close()

    @rule(coder=CODER)
    def assign(self, coder):
        member = self.cast.coders[coder]
        if assignment := assignments.next_assignment(coder=member):
            assert member.status == "active"
            assert Narrative.objects.get(pk=assignment.narrative_id).readable
            self.handed.append((member, assignment))

    @rule(coder=CODER, value=VALUE)
    def code(self, coder, value):
        before = len(self.handed)
        self.assign(coder)
        if len(self.handed) > before:
            self.answer_or_correct(-1, value)

    @precondition(lambda self: self.handed)
    @rule(pick=PICK, value=VALUE)
    def answer_or_correct(self, pick, value):
        coder, assignment = self.handed[pick % len(self.handed)]
        assignment.refresh_from_db()
        pairs = dict(Pair.objects.filter(pk__in=assignment.pair_ids).values_list("pk", "question"))
        submission = {
            "coder": coder,
            "token": assignment.token,
            "answers": dict.fromkeys(pairs.values(), value),
            "revision": len(assignment.submissions),
        }
        submit(**submission)
        self.sent.append(submission)
        self.said |= {(pair, coder.pk): value for pair in pairs}

    @precondition(lambda self: self.sent)
    @rule(pick=PICK)
    def repeat(self, pick):
        before = Verdict.objects.count()
        assert submit(**self.sent[pick % len(self.sent)]) == Saved.REPEAT
        assert Verdict.objects.count() == before

    @precondition(lambda self: self.handed)
    @rule(pick=PICK, act=st.sampled_from([assignments.skip, assignments.flag_personal_details]))
    def skip_or_withhold(self, pick, act):
        coder, assignment = self.handed[pick % len(self.handed)]
        act(coder=coder, token=assignment.token)

    @rule()
    def release_withheld(self):
        ids = list(Narrative.objects.filter(status="withheld").values_list("pk", flat=True))
        change_narratives(self.cast.study, ids, status="readable")

    @rule()
    def expire(self):
        Assignment.objects.update(expires=timezone.now())

    @rule(coder=CODER, status=st.sampled_from(["active", "paused", "removed"]))
    def change_status(self, coder, status):
        set_member_status(member=self.cast.coders[coder], status=status, actor=None)

    @rule(coder=CODER, pick=PICK, value=VALUE)
    def import_verdict(self, coder, pick, value):
        pair, member = Pair.objects.order_by("pk")[pick % 9], self.cast.coders[coder]
        try:
            verdict = Coded(pair.narrative.position, pair.question, member, value)
            record_coded(study=self.cast.study, verdicts=[verdict])
        except Rejected:
            return
        self.said[pair.pk, member.pk] = value

    @rule(value=VALUE)
    def decide(self, value):
        if pair := rulings.disputes(self.cast.study).first():
            rulings.rule(pair=pair, value=value, supervisor=self.cast.supervisor.user)

    @rule()
    def reopen(self):
        if pair := Pair.objects.filter(status="ruled").first():
            rulings.reopen(pair=pair, supervisor=self.cast.supervisor.user)

    @invariant()
    def every_acknowledged_verdict_is_kept_and_nothing_is_rewritten(self):
        rows = list(Verdict.objects.order_by("pk").values_list("pk", "pair", "coder", "value"))
        assert {(pair, coder): value for _, pair, coder, value in rows} == self.said
        record = {*rows, *Ruling.objects.values_list("pk", "pair", "value")}
        assert record >= self.record
        self.record = record

    @invariant()
    def each_status_follows_from_the_record(self):
        counted = defaultdict(dict)
        for verdict in Verdict.objects.filter(spare=False).order_by("pk"):
            counted[verdict.pair_id][verdict.coder_id] = verdict.value
        ruled = dict(Ruling.objects.order_by("pk").values_list("pair", "value"))
        pairs = Pair.objects.select_related("narrative").prefetch_related("seat_set")
        for pair in pairs:
            values, seats = list(counted[pair.pk].values()), pair.seat_set.all()
            assert pair.shared or len(seats) <= 2
            assert {seat.coder_id: seat.value for seat in seats if seat.value} == counted[pair.pk]
            winners = [value for value in ("yes", "no") if 2 * values.count(value) > len(values)]
            if not pair.narrative.readable:
                expected = "withheld", ""
            elif ruled.get(pair.pk):
                expected = "ruled", ruled[pair.pk]
            elif len(values) < 2:
                expected = "open", ""
            else:
                expected = ("agreed", winners[0]) if winners else ("disputed", "")
            assert (pair.status, pair.label) == expected
            assert pair.vacant == (pair.narrative.readable and (pair.shared or len(seats) < 2))
            seated = {seat.coder_id for seat in seats if pair.vacant}
            assert set(map(int, pair.seated.split())) == seated
        assert Batch.objects.get().open_count == sum(pair.status == "open" for pair in pairs)

    @invariant()
    def the_sample_is_frozen(self):
        assert set(self.sample.draw_set.values_list("pair", "p", "stratum")) == self.drawn


def test_the_rules_hold_after_every_step(db):
    cast = make_cast(narratives=4, coders=3, shared_block_size=1)
    sample = cast.draw()
    assert len(presence_questions(cast.study)) * 4 == sample.draw_set.count()
    run_state_machine_as_test(
        lambda: Team(cast, sample), settings=settings(max_examples=25, stateful_step_count=40)
    )
