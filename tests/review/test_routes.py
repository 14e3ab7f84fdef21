import io
import re
from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.references import SampledPairs
from audit.stats.direct import direct
from coding.codebooks import current_document, save_codebook
from coding.errors import Refusal
from coding.imports.erasing import erase_narrative
from coding.models.corpus import Run
from coding.models.jobs import Job
from coding.narratives import change_narratives
from coding.studies import change_settings
from review import withdrawing
from review.batches import study_pace
from review.models.routes import Arrays, Check, Route, Stage
from review.models.work import Batch, Pair, Verdict
from review.routing import advance as advancing
from review.routing.advance import advance, advance_routes
from review.routing.routes import stop_route
from review.routing.shift import shift
from review.routing.status import route_status
from review.rulings import reopen, rule
from review.team.editing import change_question, restore_version
from tests.cast import put_columns, run_jobs
from tests.routed import answer, final, finish, make_routable, open_pairs, route, standing


@pytest.fixture
def cast(db):
    return make_routable()


def checks(question):
    return Pair.objects.filter(checks__stage__latest=True, question__name=question).order_by("pk")


def first_of(pairs, count=1):
    return Pair.objects.filter(pk__in=list(pairs.values_list("pk", flat=True)[:count]))


def queued():
    return sorted(Pair.objects.values_list("narrative__position", "question__name"))


def test_checks_come_first_and_every_flag_ends_read_or_certified(cast):
    started = route(cast)
    assert Pair.objects.count() == Check.objects.count() > 0
    assert route_status(started).state == "checking"
    assert finish(cast) <= 4

    data = final(cast)
    assert not (data.filter(like="_source") == "pending").any(axis=None)
    assert (data.alcohol == cast.truth["alcohol"]).all()
    assert (data.alcohol_source == "coders").sum() < 100
    accepted = (data.fatigue_source == "model") & (data.fatigue == 1)
    assert accepted.sum() == standing(cast, "fatigue").certificate.accepted > 50
    assert cast.p["fatigue"][accepted].min() == standing(cast, "fatigue").threshold
    assert cast.truth["fatigue"][accepted].mean() >= 0.8
    assert (data.animal_source[cast.p["animal"] > 0.5] == "coders").all()
    assert route_status(Route.objects.get()).state == "finished"


def test_routing_again_changes_nothing_at_any_stage_even_with_another_seed(cast):
    first = route(cast)
    while True:
        before = queued()
        assert route(cast, seed=2) == first
        assert queued() == before
        if not open_pairs().exists():
            break
        answer(cast, open_pairs())
        advance(first)
    assert Route.objects.count() == 1


def test_the_last_verdict_on_the_screen_starts_one_job_that_advances(cast):
    started = route(cast, years=[2020], precision=0.7)
    cast.code(cast.coders[0])
    total = started.check_batch.narrative_count
    cast.code(cast.coders[1], limit=total - 1)
    assert not Job.objects.exists()
    cast.code(cast.coders[1])
    assert Job.objects.count() == 1
    assert route_status(Route.objects.get()).state == "advancing"
    run_jobs()
    assert Job.objects.get().state == "done"
    assert open_pairs().exists()


def test_a_disputed_check_holds_the_certificate_until_its_ruling_and_again_when_reopened(cast):
    started = route(cast)
    disputed = first_of(checks("alcohol"))
    answer(cast, open_pairs())
    answer(cast, disputed, "no", cast.coders[:1])
    before = queued()
    advance(started)
    assert queued() == before
    assert route_status(started).disputes == 1
    assert standing(cast, "alcohol").certificate.accepted == 0

    rule(pair=disputed.get(), value="yes", supervisor=cast.supervisor.user)
    assert standing(cast, "alcohol").certificate.accepted > 300
    reopen(pair=disputed.get(), supervisor=cast.supervisor.user)
    assert set(final(cast).alcohol_source[cast.p["alcohol"] > 0.5]) == {"coders", "pending"}


def test_corrections_withdraw_a_certificate_and_its_flags_are_queued(cast):
    route(cast)
    finish(cast)
    answer(cast, first_of(checks("alcohol"), 15), "no")
    assert (final(cast).alcohol_source == "pending").sum() > 300
    run_jobs()
    assert open_pairs().filter(question__name="alcohol").exists()
    finish(cast)
    assert "pending" not in set(final(cast).alcohol_source)


def test_withheld_checks_count_as_wrong_and_a_screen_is_waited_for(cast):
    route(cast)
    lost = list(checks("alcohol").values_list("narrative", flat=True)[:15])
    change_narratives(cast.study, lost, status="screening")
    answer(cast, open_pairs())
    assert standing(cast, "alcohol").waiting == 15
    assert not Job.objects.exists()
    change_narratives(cast.study, lost, status="withheld")
    alcohol = standing(cast, "alcohol")
    assert (alcohol.waiting, alcohol.outcome.unlabelled.sum(), len(alcohol.accepted)) == (0, 15, 0)
    assert Job.objects.exists()


def test_short_hours_go_to_the_likeliest_errors_and_the_rest_is_pending(cast):
    started = route(cast, hours=0.3)
    finish(cast)
    positions = np.array([at for at, _ in queued()])
    assert 0.27 < study_pace(cast.study).hours(positions) <= 0.3
    # Both questions are flagged, with low probabilities.
    assert (cast.p["fatigue"][positions] > 0.5).all()
    assert np.median(cast.p["fatigue"][positions]) < 0.65
    data = final(cast)
    assert data.alcohol[data.alcohol_source == "pending"].isna().all()
    pending = (data[["alcohol_source", "animal_source", "fatigue_source"]] == "pending").sum().sum()
    started.refresh_from_db()
    assert pending == started.left == 612 - len(positions)
    assert route_status(started).state == "out of hours"

    assert route(cast) == started
    finish(cast)
    assert standing(cast, "alcohol").certificate.accepted > 250
    assert "pending" not in set(final(cast).fatigue_source)


@pytest.mark.parametrize("hours", [1.5, 2.5])
def test_checks_and_review_together_keep_to_the_hours(db, hours):
    cast = make_routable(minimum_questions=3)
    route(cast, hours=hours)
    finish(cast)
    assert Stage.objects.exists()
    assert hours - 0.1 < route_status(Route.objects.get()).hours <= hours


def test_the_queue_is_not_in_order_of_probability(cast):
    route(cast, precision=1)
    pairs = Pair.objects.filter(question__name="fatigue")
    rank, position = np.transpose(pairs.values_list("rank", "narrative__position"))
    assert len(rank) == 200
    assert abs(np.corrcoef(rank, cast.p["fatigue"][position])[0, 1]) < 0.2
    assert Route.objects.get().review_batch.narrative_count == 408


def test_reviewing_outside_the_sample_leaves_the_direct_estimates_unchanged(cast):
    sample = cast.draw()
    answer(cast, open_pairs())
    before = direct(SampledPairs.of(sample).reference())
    drawn = set(Pair.objects.values_list("pk", flat=True))
    route(cast)
    while open_pairs().exists():
        assert not drawn & set(open_pairs().values_list("pk", flat=True))
        answer(cast, open_pairs(), "no")
        advance_routes(cast.study)
    assert Pair.objects.count() > len(drawn) + 400
    assert direct(SampledPairs.of(sample).reference()) == before


def test_possible_misses_are_pending_until_read(cast):
    put_columns(cast.study, {"coded_phone": np.arange(1200) < 3})
    route(cast, near_misses=True, coded_misses=True)
    data = final(cast)
    assert (data.animal_source[cast.p["animal"] == 0.4] == "pending").all()
    assert list(data.phone_source[:4]) == ["pending"] * 3 + ["model"]
    finish(cast)
    assert (final(cast).animal == cast.truth["animal"]).all()


def test_next_years_narratives_get_a_route_of_their_own_and_show_their_shift(cast):
    route(cast)
    finish(cast)
    accepted = standing(cast, "alcohol").certificate.accepted
    added = {"id": [f"N{n}" for n in range(300)], "text": ["Crash."] * 300, "year": [2023] * 300}
    put_columns(cast.study, added, first=1200)
    put_columns(cast.study, {"alcohol": np.full(300, 0.9)}, cast.run, first=1200)
    data = final(cast)
    assert set(data.alcohol_source[1200:]) == set(data.phone_source[1200:]) == {"pending"}
    assert ((data.alcohol_source == "model") & (data.alcohol == 1)).sum() == accepted

    routed = route(cast).questions.get()
    assert (routed.route.number, routed.flags) == (2, 300)
    moved = shift("alcohol", routed.earlier_landscape, routed.landscape)
    assert (round(moved.above_half.earlier), moved.above_half.now, moved.notable) == (
        333,
        1000,
        True,
    )


def test_an_amended_or_rescored_flag_loses_its_acceptance_and_is_routed_again(cast):
    route(cast)
    finish(cast)
    alcohol = standing(cast, "alcohol")
    amended, rescored = map(int, alcohol.position[alcohol.accepted[:2]])
    put_columns(cast.study, {"text": ["Amended."], "amended": ["once"]}, first=amended)
    put_columns(cast.study, {"alcohol": [0.777]}, cast.run, first=rescored)
    data = final(cast)
    assert set(data.index[data.alcohol_source == "pending"]) == {amended, rescored}
    assert standing(cast, "alcohol").certificate.checks == alcohol.certificate.checks
    assert "Route again" in route_status(Route.objects.get()).sentence
    assert route(cast).questions.get(question__name="alcohol").flags == 2
    assert not any("Route again" in route_status(r).sentence for r in Route.objects.all())
    finish(cast)
    assert list(final(cast).alcohol_source[[amended, rescored]]) == ["coders"] * 2


def test_files_amend_rescore_and_advance_and_an_erased_flag_is_not_accepted(cast, tmp_path):
    def load(kind, text, *options):
        (tmp_path / "file.csv").write_text(text)
        call_command(kind, "crashes", tmp_path / "file.csv", *options, stdout=io.StringIO())

    route(cast)
    while pairs := list(open_pairs().select_related("narrative", "question")):
        rows = [
            f"{pair.narrative.key},{pair.question},{coder},{cast.true_answer(pair)}"
            for pair in pairs
            for coder in cast.coders
        ]
        load("import_verdicts", "\n".join(["id,question,coder,verdict", *rows]))
    assert route_status(Route.objects.get()).state == "finished"

    alcohol = standing(cast, "alcohol")
    amended, erased = map(int, alcohol.position[alcohol.accepted[:2]])
    load("import_narratives", f"id,text\nR{amended:05},Amended.", "--update")
    same = f"id,alcohol\nR{amended:05},{cast.p['alcohol'][amended]}"
    load("import_scores", same, "--run=sharp", "--update")
    erase_narrative(study=cast.study, key=f"R{erased:05}", actor=None)
    data = final(cast)
    assert list(data.id[data.alcohol_source == "pending"]) == [f"R{amended:05}"]
    assert f"R{erased:05}" not in set(data.id)
    assert route(cast).questions.get().flags == 1


def test_the_remains_of_a_rescored_set_do_not_inherit_its_certificate(cast):
    route(cast)
    finish(cast)
    put_columns(cast.study, {"alcohol": np.full(1000, 0.01)}, cast.run)
    assert standing(cast, "alcohol").certificate.accepted == 0


def test_a_reworded_question_or_another_threshold_ends_the_certificate(cast):
    started = route(cast)
    finish(cast)
    document = current_document(cast.study)
    document["questions"]["alcohol"]["instructions"] = "The driver had been drinking."
    save_codebook(study=cast.study, document=document, actor=None)
    assert set(final(cast).alcohol_source[cast.p["alcohol"] > 0.5]) == {"pending"}
    assert "pending" not in set(final(cast).fatigue_source)
    change_settings(study=cast.study, actor=None, threshold=0.7)
    assert "pending" in set(final(cast).fatigue_source)
    assert route_status(started).state == "ended"


def reword(cast, name):
    question = cast.study.question_set.get(name=name, current=True)
    change_question(question=question, instructions="Well?", answers=question.criteria, actor=None)
    run_jobs()


@pytest.mark.parametrize("precision", [0.8, 1])
def test_rewording_spares_the_coders_that_question_and_the_others_go_on(db, precision):
    cast = make_routable(minimum_questions=2)
    route(cast, precision=precision)
    [begun] = cast.code(cast.coders[0], limit=1)
    reword(cast, "alcohol")
    others = open_pairs().exclude(narrative=begun.narrative)
    assert not others.filter(question__current=False).exists()
    assert min(Counter(others.values_list("narrative", flat=True)).values()) == 2
    assert Verdict.objects.count() == len(begun.pair_ids)
    finish(cast)
    assert "pending" not in set(final(cast).fatigue_source)
    assert route_status(Route.objects.get()).state == "finished"


def test_restoring_a_wording_queues_the_same_checks_again(cast):
    route(cast)
    before = queued()
    reword(cast, "alcohol")
    assert "alcohol" not in {name for _, name in queued()}
    restore_version(codebook=cast.study.codebook_set.get(version=1), actor=None)
    run_jobs()
    assert queued() == before
    finish(cast)
    assert standing(cast, "alcohol").certificate.accepted > 300


def test_rewording_leaves_a_sample_its_pairs(cast):
    route(cast, precision=1)
    sample = cast.draw()
    drawn = set(sample.draw_set.values_list("pair", flat=True))
    reword(cast, "alcohol")
    assert drawn <= set(open_pairs().values_list("pk", flat=True))


def test_after_another_threshold_the_queue_stays_and_its_verdicts_count(cast):
    route(cast, precision=1)
    change_settings(study=cast.study, actor=None, threshold=0.7)
    assert "still in the queue: 612" in route_status(Route.objects.get()).sentence
    second = route(cast, precision=1)
    assert not second.review_batch.pair_count
    assert "may leave some of its flags pending: 612" in route_status(second).sentence
    finish(cast)
    assert (final(cast).fatigue_source == "coders").sum() == 200
    assert route_status(second).sentence == "Nothing is left for coders to read."


def test_a_new_target_replaces_only_its_question_and_draws_other_checks(cast):
    first = route(cast)
    finish(cast)
    with pytest.raises(Refusal, match="choose all of its narratives"):
        route(cast, years=[2021], targets={"alcohol": 0.85})
    second = route(cast, targets={"alcohol": 0.85})
    assert [routed.question.name for routed in second.questions.all()] == ["alcohol"]
    assert standing(cast, "fatigue").routed.route == first
    assert standing(cast, "alcohol").waiting > 20
    finish(cast)
    assert standing(cast, "alcohol").certificate.bound >= 0.85


def stop(started):
    stop_route(route=started, actor=None)
    run_jobs()


def test_stopping_keeps_verdicts_and_clears_the_queue(cast):
    started = route(cast)
    answer(cast, first_of(open_pairs(), 4))
    stop(started)
    assert Verdict.objects.count() == 8
    assert Pair.objects.count() < 9
    assert advance_routes(cast.study) == []


def test_clearing_a_stopped_routes_queue_resumes_and_spares_what_was_begun_meanwhile(
    db, monkeypatch
):
    cast = make_routable(shared_block_size=0)
    started = route(cast, precision=1)
    queued = Pair.objects.count()
    stop_route(route=started, actor=None)

    def answer_then_crash(share, step):
        if share:
            answer(cast, first_of(open_pairs(), 1), coders=cast.coders[:1])
            raise KeyboardInterrupt

    monkeypatch.setattr(withdrawing, "NARRATIVES_PER_TRANSACTION", 50)
    with pytest.raises(KeyboardInterrupt):
        advance_routes(cast.study, answer_then_crash)
    assert 1 < Pair.objects.count() < queued
    assert sum(Batch.objects.values_list("open_count", flat=True)) == open_pairs().count()
    run_jobs()
    left = Pair.objects.count()
    assert set(Pair.objects.values_list("narrative")) == {
        (Verdict.objects.get().pair.narrative_id,)
    }
    counts = Batch.objects.filter(pair_count__gt=0)
    assert counts.values_list("narrative_count", "pair_count", "open_count").get() == (
        1,
        left,
        left,
    )


def test_clearing_a_queue_leaves_the_database_no_join_to_plan(cast):
    started = route(cast, precision=1)
    with CaptureQueriesContext(connection) as queries:
        withdrawing.withdraw(study=cast.study, batches=started.batches)
    assert not Pair.objects.exists()
    assert [query for query in queries if re.search("JOIN|EXISTS|IN .SELECT", query["sql"])] == []


def test_narratives_that_two_routes_share_leave_the_queue_with_the_second(db):
    cast = make_routable(shared_block_size=0)
    first = route(cast, precision=1)
    cast.run = Run(study=cast.study, name="other")
    put_columns(cast.study, {"phone": cast.p["fatigue"]}, cast.run)
    second = route(cast, precision=1)
    stop(first)
    assert open_pairs().filter(batch__in=first.batches).exists()
    stop(second)
    assert not Pair.objects.exists()


def test_a_round_that_was_drawn_but_not_queued_is_queued_by_the_next_advance(cast, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(advancing, "enqueue", lambda **_: 1 / 0)
        route(cast)
    drawn = standing(cast, "alcohol").outcome.checked.sum()
    assert standing(cast, "alcohol").waiting == drawn
    advance_routes(cast.study)
    assert checks("alcohol").count() == drawn


def test_two_workers_advancing_at_once_draw_one_round(cast, monkeypatch):
    save = advancing._save_stages

    def overtaken(started, *drawn):
        monkeypatch.undo()
        advance(Route.objects.get())
        save(started, *drawn)

    monkeypatch.setattr(advancing, "_save_stages", overtaken)
    assert route(cast).rounds == 1
    assert Stage.objects.count() == 2
    assert Pair.objects.count() == Check.objects.count()


def test_a_study_with_routes_can_be_deleted(cast):
    route(cast)
    cast.study.delete()
    assert not Arrays.objects.exists()


def command(*arguments):
    call_command("route", "crashes", "--run", "sharp", *arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_the_command_previews_starts_and_reports(cast):
    assert "At 100.0%: about 612 pairs in 408 narratives" in command("--preview")
    assert not Route.objects.exists()
    options = "--precision", "0.8", "--seed", "1", "--target", "fatigue=0.7"
    assert "checks need verdicts" in command(*options)
    finish(cast)
    assert standing(cast, "fatigue").routed.target == 0.7
    assert "accepted unread down to p = 0.6," in command(*options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--precision 90", "from 0.5 to 1"),
        ("--precision nan", "from 0.5 to 1"),
        ("--target animal_type=0.9", "cannot be routed"),
        ("--target fatigue", "not like fatigue=0.95"),
        ("--hours 0", "enough coder-hours"),
        ("--hours inf", "enough coder-hours"),
        ("--seed -1", "seed"),
        ("--years 1999", "The study has: 2020, 2021, 2022"),
        ("--severities minor", "The study has: fatal, injury, no injury"),
    ],
)
def test_bad_options_name_their_cause_and_change_nothing(cast, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        command(*arguments.split())
    assert not Route.objects.exists()


def test_stopping_a_route_leaves_a_sample_its_fillers(db):
    cast = make_routable(minimum_questions=3)
    started = route(cast, precision=1)
    cast.draw(hours=3)
    stop(started)
    assert min(Counter(open_pairs().values_list("narrative", flat=True)).values()) == 3
