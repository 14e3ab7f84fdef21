"""Both remote scorers, through their SDKs, against the loopback model server."""

import logging
import time
from email.utils import formatdate

import numpy as np
import pyarrow as pa
import pytest

from coding.errors import Refusal
from coding.scoring import endpoints, patience, wire
from coding.scoring.remote import Remote
from tests.coding.model_server import KEY, Fault, ModelServer, probability, tokens

QUESTIONS = {
    "animal": {"type": "noul", "instructions": "An animal?", "keywords": ["deer"]},
    "kind": {"type": "choice", "instructions": "Which?", "criteria": {"deer": "A", "none": "B"}},
    "detail": {"type": "score", "instructions": "How much?", "criteria": ["little", "much"]},
}
TEXTS = [f"narrative <{letter}> of a deer" for letter in "abcdefghijklmnopqrstuvwxyzABCD"]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    monkeypatch.setattr(patience, "FIRST_WAIT", 0.002)
    monkeypatch.setattr(patience, "LONGEST_WAIT", 0.01)
    with ModelServer() as running:
        yield running


@pytest.fixture(params=["systemone", "chat"])
def remote(request, server):
    def build(budget=np.inf, **given):
        base = {"scorer": request.param, "url": server.url(request.param), "rate": 5000}
        base |= {"key_variable": "MODEL_KEY", "concurrency": 4, "input_price": 1, "output_price": 0}
        endpoint = endpoints.endpoint("test", **base | given)
        return Remote(endpoint, QUESTIONS, lambda t: t.replace("secret", "[X]"), budget=budget)

    return build


def collect(scorer, texts=TEXTS, into=None):
    results = {} if into is None else into
    for scored in scorer.score(pa.array(texts)):
        for i, row in enumerate(scored.rows):
            assert row not in results
            results[row] = scored.receipts[i], {c: v[i] for c, v in scored.values.items()}
    return results


def failures(results):
    return {row: receipt.failure for row, (receipt, _) in results.items() if receipt.failure}


def test_each_text_gets_its_own_answers_in_one_call(remote, server):
    results = collect(remote())
    assert sorted(server.texts) == sorted(TEXTS)
    for row, text in enumerate(TEXTS):
        receipt, values = results[row]
        choices = {"kind:deer": 0.99, "kind:none": 0.01, "detail:0": 0.01, "detail:1": 0.99}
        assert values == {"animal": probability(text, "animal"), **choices}
        assert (receipt.model, receipt.input_tokens) == ("model-1.0", tokens(3, text))
        assert receipt.output_tokens == 3
        assert receipt.seconds > 0
    assert "An animal?" in str(server.requests[0].body)
    assert "keywords" not in str(server.requests[0].body)


def test_text_is_redacted_and_neither_text_nor_key_is_logged(remote, server, caplog):
    server.fault = lambda number, text: Fault([200, 500, 400][number])
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.DEBUG, "typesafe_sdk"):
        results = collect(remote(), ["a secret zebra", "another zebra"])
    assert server.texts[0] == "a [X] zebra"
    assert caplog.text
    assert not any(word in caplog.text + repr(results) for word in ("zebra", KEY))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Fault(answers={"animal": 1.7}), "outside 0 to 1"),
        (Fault(answers={"animal": float("nan")}), "outside 0 to 1"),
        (Fault(answers={"animal": "0.5"}), "not a number"),
        (Fault(answers={"animal": None}), "no answer to animal"),
        (Fault(answers={"kind": {"deer": 0.9, "none": 0.9}}), "do not add up"),
        (Fault(answers={"kind": {"moose": 1.0}}), "codebook's options"),
        (Fault(model=""), "names no model"),
        (Fault(body=b"<html>"), ""),
        (Fault(body=b"[]"), ""),
        (Fault(400), "HTTP 400"),
        (Fault(500), "HTTP 500"),
    ],
)
def test_a_bad_answer_fails_its_narrative_alone(remote, server, fault, reason):
    server.fault = lambda number, text: fault if text == TEXTS[2] else None
    results = collect(remote(), TEXTS[:5])
    assert (len(results), list(failures(results))) == (5, [2])
    assert reason in failures(results)[2]
    assert np.isnan(list(results[2][1].values())).all()


@pytest.mark.parametrize("fault", [Fault(500), Fault(503), Fault(429), Fault(hang_up=True)])
def test_an_outage_is_waited_out(remote, server, fault):
    server.fault = lambda number, text: fault if 3 <= number < 70 else None
    results = collect(remote(), TEXTS[:10])
    assert (len(results), failures(results), len(server.requests)) == (10, {}, 77)


def test_a_call_that_times_out_is_made_again(remote, server):
    server.fault = lambda number, text: Fault(delay=2) if number == 0 else None
    assert failures(collect(remote(timeout=0.4), TEXTS[:1])) == {}
    assert len(server.requests) >= 2


def test_retry_after_is_obeyed(remote, server):
    server.fault = lambda number, text: None if number else Fault(429, {"retry-after": "0.4"})
    assert len(collect(remote(), TEXTS[:3])) == 3
    assert server.requests[1].at - server.requests[0].at >= 0.4


def test_a_long_wait_can_be_halted_and_is_remembered(remote, server):
    server.fault = lambda number, text: Fault(429, {"retry-after": "900"})
    scorer = remote()
    for _ in scorer.score(pa.array(TEXTS)):
        if scorer.patience.wait_until:
            scorer.halt.set()
    assert len(server.requests) == 1
    assert scorer.patience.wait_until - time.time() == pytest.approx(900, abs=30)


def test_retry_after_in_each_form():
    date = formatdate(time.time() + 600, usegmt=True)
    assert wire.retry_after({"retry-after": date}) == pytest.approx(600, abs=30)
    assert wire.retry_after({"retry-after": "9", "retry-after-ms": "1500"}) == 1.5
    assert [wire.retry_after({"retry-after": bad}) for bad in ("soon", "-1", "nan")] == [0, 0, 0]


def test_a_wrong_key_stops_after_one_call(remote, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "wrong-key")
    with pytest.raises(Refusal, match=r"refused the key \(HTTP 401\)\. Check MODEL_KEY\.$"):
        collect(remote())
    assert len(server.requests) == 1


def test_a_redirect_is_not_followed(remote, server):
    with ModelServer() as other:
        server.fault = lambda number, text: Fault(307, {"location": other.url("chat")})
        with pytest.raises(Refusal, match="redirects"):
            collect(remote())
        assert other.requests == []


def test_an_endpoint_that_never_answered_is_not_waited_for(remote, server):
    server.fault = lambda number, text: Fault(hang_up=True)
    with pytest.raises(Refusal, match="cannot be reached"):
        collect(remote())


def test_another_models_answers_stop_the_run_and_are_not_used(remote, server):
    server.fault = lambda number, text: Fault(model="model-2.0") if number >= 5 else None
    results = {}
    with pytest.raises(Refusal, match=r"changed from model-1\.0 to model-2\.0"):
        collect(remote(), into=results)
    assert len(results) == len(server.requests) <= 5 + 8
    assert len(results) - len(failures(results)) == 5


def test_the_budget_is_used_but_not_passed(remote, server):
    call = tokens(3, TEXTS[0]) / 1e6
    results = {}
    with pytest.raises(Refusal, match="spending cap"):
        collect(remote(budget=10.5 * call), into=results)
    assert len(results) == len(server.requests) == 10


def test_a_budget_cannot_be_kept_without_token_counts(remote, server):
    server.fault = lambda number, text: Fault(usage=False)
    with pytest.raises(Refusal, match="no token counts"):
        collect(remote(budget=1))
    assert len(collect(remote(), TEXTS[:2])) == 2


def test_a_model_that_only_gives_bad_answers_is_not_paid_to_the_end(remote, server):
    server.fault = lambda number, text: Fault(answers={"animal": 7})
    with pytest.raises(Refusal, match="25 calls in a row failed"):
        collect(remote())
    assert len(server.requests) == 25


def test_the_rate_limit_is_not_passed(remote, server):
    started = time.monotonic()
    collect(remote(rate=50, concurrency=16))
    assert server.requests[-1].at - started >= (len(TEXTS) - 1) / 50


def test_endpoints_come_from_the_operator(monkeypatch):
    for variable in endpoints.URL_VARIABLES.values():
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv(
        "DOUBLEREAD_ENDPOINT_LOCAL", "scorer=chat url=http://127.0.0.1:8600/v1 rate=3"
    )
    assert endpoints.permitted()["local"].address == "http://127.0.0.1:8600/v1"
    assert endpoints.for_operator("chat", model="m", url=None).rate == 3
    assert endpoints.for_operator("chat", url="http://127.0.0.1:8601").rate == 10
    with pytest.raises(Refusal, match="--base-url"):
        endpoints.for_operator("systemone")


@pytest.mark.parametrize(
    "setting",
    [
        "scorer=chat url=http://me:sk-1@127.0.0.1",
        "scorer=chat url=http://127.0.0.1?key=sk-1",
        "scorer=chat url=http://127.0.0.1 key_variable=sk-1",
        "scorer=chat url=http://127.0.0.1 key=sk-1",
        "sk-1",
        "scorer=chat url=http://127.0.0.1 input_price=2",
    ],
)
def test_a_bad_setting_is_refused_without_quoting_a_key(monkeypatch, setting):
    monkeypatch.setenv("DOUBLEREAD_ENDPOINT_LOCAL", setting)
    with pytest.raises(Refusal, match="DOUBLEREAD_ENDPOINT_LOCAL") as refusal:
        endpoints.permitted()
    assert "sk-1" not in str(refusal.value)
