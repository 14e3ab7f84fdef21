"""Runs from start to finish: commands, jobs, two stages and the privacy screen."""

import io
import json
import time

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from coding import jobs
from coding.codebooks import save_codebook
from coding.errors import Refusal
from coding.jobs import run_job
from coding.models.corpus import Narrative, Run
from coding.models.jobs import Job
from coding.models.scoring import Call, Scoring
from coding.narratives import narrative_ids
from coding.runs import Population
from coding.scoring import calling, chunks, privacy, runs, summary, work
from coding.scoring.pilot import forecast
from coding.scoring.recipes import Recipe
from coding.store import Store
from review.assignments import next_assignment
from tests.cast import CODEBOOK, make_cast, put_columns, run_jobs
from tests.coding.model_server import KEY, Fault, ModelServer, probability, tokens

SIZE = 60


def text_of(at):
    kind = ["an animal, a deer", "a dog", "fatigue", "nothing"][at % 4]
    return f"Crash <{at}> with {kind}." + " More." * (at % 7)


@pytest.fixture
def cast(db):
    cast = make_cast(narratives=SIZE)
    put_columns(cast.study, {"text": [text_of(at) for at in range(SIZE)]})
    return cast


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        setting = f"scorer=systemone url={running.url('systemone')} rate=5000 concurrency=4"
        monkeypatch.setenv("DOUBLEREAD_ENDPOINT_MOCK", f"{setting} input_price=1000")
        monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield running


def score(*arguments, run="new"):
    out = io.StringIO()
    call_command("score", "crashes", "--run", run, *map(str, arguments), stdout=out)
    return out.getvalue()


def start(cast, recipe=None, **given):
    given = {"name": "new", "endpoint": "mock", "confirmed": True} | given
    return runs.start_run(
        study=cast.study, recipe=recipe or Recipe("systemone"), actor=None, **given
    )


def column(cast, name, run="new"):
    return Store(cast.study, Run.objects.get(name=run)).numbers(name)


def expected(question):
    return [probability(text_of(at), question) for at in range(SIZE)]


@pytest.mark.parametrize("scorer", ["systemone", "chat"])
def test_a_remote_scorer_writes_an_ordinary_run(cast, server, scorer, monkeypatch):
    monkeypatch.setattr(chunks, "MOST_PER_CHUNK", 25)
    printed = score("--scorer", scorer, "--base-url", server.url(scorer), "--rate", 5000)
    assert "Scored 60 of 60" in printed
    assert column(cast, "animal").tolist() == expected("animal")
    assert Run.objects.get(name="new").model_id == "model-1.0"
    recorded = Call.objects.order_by("position").values_list("model", "input_tokens", "values")
    assert list(recorded) == [("model-1.0", tokens(5, text_of(at)), None) for at in range(SIZE)]
    score("--scorer", scorer)
    assert len(server.requests) == SIZE
    assert KEY not in repr([*Scoring.objects.values(), *cast.study.event_set.values()])


def test_gates_are_applied_and_leakage_is_reported(cast, server):
    score("--scorer", "systemone")
    described = summary.summarise(Run.objects.get(name="new"))
    [detail] = described.details
    assert detail.counts == [("Deer", 15), ("Dog", 0), ("None", 45)]
    assert (detail.leakage.closed, detail.leakage.leaked) == (45, 15)
    assert column(cast, "animal_type:dog")[1] == 0.98
    assert (described.narratives, described.step) == (SIZE, 0.01)


def test_a_gated_presence_question_is_asked_with_its_gate_and_counts_behind_it(cast, server):
    save_codebook(
        study=cast.study, document=CODEBOOK | {"gates": {"fatigue": "animal"}}, actor=None
    )
    score("--scorer", "systemone", "--questions", "fatigue")
    [detail] = summary.summarise(Run.objects.get(name="new")).details
    assert detail.counts == [("Yes", 0), ("No", SIZE)]
    assert (detail.leakage.closed, detail.leakage.leaked) == (45, 15)


def test_a_failure_is_missing_until_it_is_retried(cast, server):
    server.fault = lambda number, text: Fault(answers={"phone": 1.7}) if "<7>" in text else None
    assert "1 failed" in score("--scorer", "systemone")
    assert np.flatnonzero(np.isnan(column(cast, "animal"))).tolist() == [7]
    server.fault = lambda number, text: None
    assert "Scored 60 of 60" in score("--scorer", "systemone")
    assert (column(cast, "phone").tolist(), len(server.requests)) == (expected("phone"), SIZE + 1)


def test_only_redacted_text_is_sent_and_no_withheld_narrative(cast, server):
    put_columns(cast.study, {"text": ["Call 512-555-0142.", "Big Al left.", "", "Ask Zed."]})
    put_columns(cast.study, {"pii_residual": [0.1, 0.9, 0.1, 0.9, 0.21]}, cast.run)
    ids = narrative_ids(cast.study, [1, 5])
    Narrative.objects.filter(pk=ids[1]).update(status="readable", released=True, hidden=["Big Al"])
    Narrative.objects.filter(pk=ids[5]).update(status="withheld")
    assert "3 were not sent" in score("--scorer", "systemone")
    own = {"Call [PHONE].", "[REDACTED] left."}
    assert set(server.texts) == own | {text_of(at) for at in range(6, SIZE)}


def during_the_run(monkeypatch, change):
    """Make a change once, from the worker's own thread, after the fifth answer."""
    store, done = calling._store, []

    def store_and_change(*arguments, **options):
        store(*arguments, **options)
        if not done and Call.objects.count() >= 5:
            done.append(change())

    monkeypatch.setattr(calling, "LOOK_EVERY", 0)
    monkeypatch.setattr(calling, "_store", store_and_change)


def test_narratives_withheld_in_mid_run_are_not_sent(cast, server, monkeypatch):
    narrative_ids(cast.study, range(SIZE))
    during_the_run(monkeypatch, lambda: Narrative.objects.update(status="withheld"))
    score("--scorer", "systemone")
    assert len(server.requests) <= 5 + 4


def test_an_answer_about_text_that_was_amended_meanwhile_is_dropped(cast, server, monkeypatch):
    during_the_run(monkeypatch, lambda: put_columns(cast.study, {"text": ["phone"] * SIZE}))
    score("--scorer", "systemone")
    assert set(np.nan_to_num(column(cast, "phone"))) == {0, 0.95}
    score("--scorer", "systemone")
    assert set(column(cast, "phone")) == {0.95}


def test_a_pause_keeps_every_answer_and_a_resume_pays_for_none_again(cast, server, monkeypatch):
    scoring = start(cast)
    during_the_run(monkeypatch, lambda: runs.pause_run(scoring=scoring, actor=None))
    run_jobs()
    scoring.refresh_from_db()
    scored = np.flatnonzero(~np.isnan(column(cast, "animal")))
    assert (scoring.state, scoring.left) == ("paused", SIZE - len(scored))
    assert len(scored) == len(server.requests) <= 5 + 4
    assert scored.max() > 20  # in random order
    runs.resume_run(scoring=scoring, actor=None)
    run_jobs()
    assert (column(cast, "animal").tolist(), len(server.requests)) == (expected("animal"), SIZE)


def test_a_server_that_stops_keeps_the_calls_in_flight(cast, server, monkeypatch):
    server.latency, scoring = 0.02, start(cast)
    during_the_run(monkeypatch, lambda: monkeypatch.setattr(jobs.stopping, "value", True))
    run_job(scoring.job_id)
    assert Call.objects.count() == len(server.requests) < SIZE
    jobs.stopping.value = False
    run_jobs()
    assert (column(cast, "animal").tolist(), len(server.requests)) == (expected("animal"), SIZE)


def test_a_second_resume_replaces_the_first_worker(cast, server):
    scoring = start(cast)
    first = scoring.job_id
    runs.resume_run(scoring=scoring, actor=None)
    run_job(first)
    assert server.requests == []
    run_jobs()
    assert len(server.requests) == SIZE


def test_a_long_wait_frees_the_worker_and_is_then_waited_out(cast, server):
    server.fault = lambda number, text: None if number else Fault(429, {"retry-after": "600"})
    scoring = start(cast)
    for _ in range(2):
        run_jobs()
        Job.objects.update(not_before=timezone.now())
    scoring.refresh_from_db()
    assert (len(server.requests), scoring.state, scoring.job.state) == (1, "running", "queued")
    assert "rate limit was reached" in scoring.message
    scoring.row.update(patience=scoring.patience | {"wait_until": time.time()})
    run_jobs()
    assert column(cast, "animal").tolist() == expected("animal")


def test_the_cap_stops_the_run_and_a_higher_one_lets_it_finish(cast, server):
    with pytest.raises(CommandError, match="spending cap"):
        score("--scorer", "systemone", "--cap", 10)
    assert 9 < Scoring.objects.get().spent <= 10
    assert (~np.isnan(column(cast, "animal"))).sum() == len(server.requests) == 12
    score("--scorer", "systemone", "--cap", 100)
    bill = sum(tokens(5, text_of(at)) for at in range(SIZE)) / 1000
    assert Scoring.objects.get().spent == pytest.approx(bill)


def test_the_pilot_forecasts_the_bill_and_its_answers_are_kept(cast, server):
    assert "A screen of 2 questions before all 5" in score("--scorer", "systemone", "--pilot")
    scoring = Scoring.objects.get()
    ahead, pilot_bill = forecast(scoring), scoring.spent
    assert (len(server.requests), ahead.narratives, scoring.run) == (25, 40, None)
    assert ahead.tokens.per_question == pytest.approx(121.5, rel=0.01)
    assert ahead.break_even == pytest.approx(
        1 - tokens(2, "x" * 45) / tokens(5, "x" * 45), abs=0.01
    )
    score("--scorer", "systemone")
    assert len(server.requests) == SIZE + 5
    assert Scoring.objects.get().spent - pilot_bill == pytest.approx(ahead.dollars, rel=0.01)


def test_a_wrong_key_leaves_nothing_behind(cast, server, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "wrong")
    with pytest.raises(CommandError, match="refused the key"):
        score("--scorer", "systemone")
    assert (len(server.requests), Scoring.objects.count(), Run.objects.count()) == (1, 0, 1)


def test_a_model_that_changes_between_chunks_stops_the_run(cast, server, monkeypatch):
    monkeypatch.setattr(chunks, "MOST_PER_CHUNK", 10)
    server.fault = lambda number, text: Fault(model="model-2.0") if number >= 10 else None
    with pytest.raises(CommandError, match="model changed"):
        score("--scorer", "systemone")
    assert (~np.isnan(column(cast, "animal"))).sum() == 10


def test_text_goes_only_to_a_permitted_and_confirmed_endpoint(cast, server, monkeypatch):
    with pytest.raises(Refusal, match="Confirm"):
        start(cast, confirmed=False)
    with pytest.raises(Refusal, match="operator permits"):
        start(cast, endpoint=server.url("systemone"))
    scoring = start(cast)
    monkeypatch.setenv("DOUBLEREAD_ENDPOINT_MOCK", f"scorer=systemone url={server.url('chat')}")
    run_jobs()
    with pytest.raises(Refusal, match="no longer permits"):
        runs.resume_run(scoring=scoring, actor=None)
    assert (scoring.state, server.requests) == ("stopped", [])


def test_two_stages_mark_the_random_rows(cast, server):
    score("--scorer", "systemone", "--questions", "animal", run="screen")
    assert list(server.requests[0].body["questions"]) == ["animal"]
    score("--scorer", "systemone", "--screen", "screen", "--random-share", 0.4)
    run = Run.objects.get(name="new")
    random, hit = Store(cast.study, run).mask("random"), np.arange(SIZE) % 4 == 0
    assert 12 < random.sum() < 36
    assert (hit & random).any() and (hit & ~random).any()
    assert (~np.isnan(column(cast, "fatigue")) == (random | hit)).all()
    assert (~np.isnan(Population(cast.study, run).probabilities("animal")) == random).all()
    assert summary.summarise(run).narratives == random.sum()


def test_a_run_can_be_limited_to_a_sample_and_is_then_no_population(cast, server):
    sample = cast.draw(hours=0.6)
    drawn = set(sample.draw_set.values_list("pair__narrative__position", flat=True))
    score("--scorer", "systemone", "--sample", 1)
    assert set(np.flatnonzero(~np.isnan(column(cast, "animal")))) == drawn != set(range(SIZE))
    assert not Population(cast.study, Run.objects.get(name="new")).eligible.any()


def test_the_privacy_screen_comes_before_any_coder(cast, server):
    put_columns(cast.study, {"text": [f"<{at}> {'nickname' * (at % 2)}" for at in range(SIZE)]})
    privacy.set_privacy_screen(study=cast.study, endpoint="mock", confirmed=True, actor=None)
    run_jobs()
    cast.draw()
    assert next_assignment(coder=cast.coders[0]) is None
    failing = min(n.position for n in Narrative.objects.all() if n.position % 2 == 0)
    server.fault = lambda number, text: Fault(400) if f"<{failing}>" in text else None
    run_jobs()
    for narrative in Narrative.objects.all():
        withheld = narrative.position % 2 or narrative.position == failing
        assert narrative.status == ("withheld" if withheld else "readable")
    assert len(server.requests) == Narrative.objects.count()
    assert list(server.requests[0].body["questions"]) == ["pii_residual"]
    assert next_assignment(coder=cast.coders[0])
    assert Run.objects.count() == 1


def test_a_broken_privacy_screen_holds_narratives_until_it_is_removed(cast, server, monkeypatch):
    call_command("privacy_screen", "crashes", "--scorer", "systemone", stdout=io.StringIO())
    monkeypatch.setenv("TYPESAFE_API_KEY", "wrong")
    cast.draw()
    run_jobs()
    assert next_assignment(coder=cast.coders[0]) is None
    call_command("privacy_screen", "crashes", "--off", stdout=io.StringIO())
    assert next_assignment(coder=cast.coders[0])


def test_the_privacy_screen_can_be_removed_while_it_works(cast, server, monkeypatch):
    privacy.set_privacy_screen(study=cast.study, endpoint="mock", confirmed=True, actor=None)
    cast.draw()
    during_the_run(monkeypatch, lambda: privacy.remove_privacy_screen(study=cast.study, actor=None))
    run_jobs()
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    assert set(Narrative.objects.values_list("status", flat=True)) == {"readable"}


def test_a_price_given_later_counts_the_calls_before_it(cast, server, monkeypatch):
    monkeypatch.delenv("DOUBLEREAD_ENDPOINT_MOCK")
    remote = ["--scorer", "systemone", "--base-url", server.url("systemone"), "--rate", 5000]
    assert "no price is set" in score(*remote, "--pilot")
    score(*remote, "--input-price", 1000)
    scoring = Scoring.objects.get()
    assert scoring.cost == pytest.approx(scoring.input_tokens / 1000)
    with pytest.raises(CommandError, match="past its pilot"):
        score(*remote, "--pilot")


@pytest.fixture
def families(tmp_path):
    (path := tmp_path / "keywords.json").write_text(json.dumps({"animal": [r"\bdeer\b"]}))
    return path


def test_keywords_leave_empty_narratives_missing_and_later_score_new_ones(cast, families):
    put_columns(cast.study, {"text": [" "]}, first=3)
    score("--scorer", "keywords", "--keywords", families)
    np.testing.assert_equal(column(cast, "animal")[:5], [1, 0, 0, np.nan, 1])
    put_columns(cast.study, {"id": ["late"], "text": ["A DEER."]}, first=SIZE)
    assert "Scored 60 of 60" in score("--scorer", "keywords", "--keywords", families)
    assert column(cast, "animal")[SIZE] == 1
    with pytest.raises(CommandError, match="choose a new name"):
        score("--scorer", "keywords")


def test_a_runs_own_keywords_come_first_then_the_codebooks_then_the_built_in(cast):
    def hits(name, **recipe):
        start(cast, Recipe("keywords", **recipe), name=name, endpoint=None)
        run_jobs()
        return column(cast, "fatigue", name)[:3].tolist()

    put_columns(cast.study, {"text": ["He fell asleep.", "YAWNING", "Eyes closed."]})
    assert hits("built in") == [1, 0, 0]
    fatigue = CODEBOOK["questions"]["fatigue"] | {"keywords": ["yawn"]}
    save_codebook(study=cast.study, document={"questions": {"fatigue": fatigue}}, actor=None)
    assert hits("codebook") == [0, 1, 0]
    assert hits("own", keywords={"fatigue": ["eyes"]}) == [0, 0, 1]


def test_learned_takes_a_coded_field_or_else_keyword_hits(cast, families):
    put_columns(cast.study, {"coded_phone": [at % 4 == 1 for at in range(SIZE)]})
    put_columns(cast.study, {"coded_alcohol": [False] * SIZE})
    printed = score("--scorer", "learned", "--keywords", families)
    assert "animal: learned from keyword hits (15 yes)" in printed
    assert "phone: learned from its coded field (15 yes)" in printed
    assert "alcohol: not scored" in printed
    assert ((column(cast, "phone") > 0.5) == (np.arange(SIZE) % 4 == 1)).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("keywords --questions animal", "family of patterns"),
        ("keywords --questions zebra", "no question “zebra”"),
        ("keywords --cap 3", "works offline"),
        ("learned --questions animal_type", "presence questions"),
        ("learned --questions phone", "Nothing could be learned"),
        ("systemone --sample 4", "no sample 4"),
        ("systemone --random-share 30", "at most 1"),
        ("systemone --cap nan", "above 0"),
        ("systemone --rate 0", "rate"),
        ("systemone --random-share 0.000001", "None of the chosen"),
        ("keywords --run model", "already a run"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(cast, server, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        score("--scorer", *arguments.split())
    assert (Scoring.objects.count(), Run.objects.count(), server.requests) == (0, 1, [])


def test_two_runs_are_compared_on_the_narratives_that_both_scored(cast):
    first, second = Run(study=cast.study, name="a"), Run(study=cast.study, name="b")
    put_columns(cast.study, {"phone": [0.9, 0.9, 0.5, 0.1, 0.2, 0.9]}, first)
    put_columns(cast.study, {"phone": [0.8, 0.2, 0.6, 0.7, 0.2]}, second)
    [change] = summary.compare(first, second).changes
    assert (change.narratives, change.both, change.lost, change.gained) == (5, 1, 1, 2)
    assert (change.shift, change.distance) == pytest.approx((-0.02, 0.3))
    assert (change.moved, change.overlap) == (0.4, 0.4)
    put_columns(cast.study, {"phone": [0.123456]}, second)
    assert summary.compare(first, second).changes[0].both == 0
    assert (summary.summarise(first).step, summary.summarise(second).step) == (0.1, None)


def test_a_command_whose_run_is_discarded_says_so(cast, server):
    scoring = start(cast)
    Scoring.objects.all().delete()
    with pytest.raises(Refusal, match="discarded meanwhile"):
        work.finish(scoring, lambda share, step: None)
