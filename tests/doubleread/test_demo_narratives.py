import json
import re
from pathlib import Path

import pytest

from doubleread.demo.narratives import RECORDED, generate

FIXTURES = Path(__file__).parents[2] / "fixtures"
CODEBOOK = json.loads((FIXTURES / "crash_codebook.json").read_bytes())


@pytest.fixture(scope="module")
def corpus():
    return generate(FIXTURES, 2000)


def test_the_codebook_has_the_papers_questions_and_the_privacy_screen():
    kinds = [q["type"] for name, q in CODEBOOK["questions"].items() if name != "pii_residual"]
    assert [kinds.count(kind) for kind in ("noul", "choice", "score")] == [16, 8, 3]
    assert len(CODEBOOK["gates"]) == 7


def test_a_seed_fixes_the_corpus(corpus):
    assert generate(FIXTURES, 50).narratives == corpus.narratives.slice(0, 50)
    assert generate(FIXTURES, 50, seed=1).narratives != corpus.narratives.slice(0, 50)


def test_texts_are_varied_and_hold_no_notation(corpus):
    texts = corpus.narratives["text"].to_pylist()
    assert len(set(texts)) > 0.99 * len(texts)
    assert 0.2 < sum(text.isupper() for text in texts) / len(texts) < 0.4
    assert not [text for text in texts if re.search(r"[{}<>\[\]|%*?~]|  | \.", text)]


def test_every_true_answer_is_one_that_the_codebook_allows(corpus):
    for name in corpus.truth[0]:
        question = CODEBOOK["questions"][name]
        allowed = {
            "noul": {"yes", "no"},
            "choice": set(question["criteria"]),
            "score": {str(level) for level in range(len(question["criteria"]))},
        }[question["type"]]
        given = {answers[name] for answers in corpus.truth}
        assert len(given) > 1, name
        assert given <= allowed, name
    assert set().union(*corpus.hard) <= set(CODEBOOK["questions"])


def test_a_detail_applies_exactly_when_its_gate_is_open(corpus):
    for detail, gate in CODEBOOK["gates"].items():
        assert all((a[gate] == "yes") == (a[detail] != "not_applicable") for a in corpus.truth)


def test_the_obvious_keyword_both_misses_and_overreaches(corpus):
    texts = corpus.narratives["text"].to_pylist()
    for name, word in [("fatigue", "asleep"), ("phone_use", "phone"), ("hydroplane", "hydroplan")]:
        cells = {(word in t.lower(), a[name]) for t, a in zip(texts, corpus.truth, strict=True)}
        assert len(cells) == 4, name


def test_coded_fields_miss_some_stated_factors(corpus):
    for name in RECORDED:
        coded = corpus.narratives[f"coded_{name}"].to_pylist()
        stated = [c for c, a in zip(coded, corpus.truth, strict=True) if a[name] == "yes"]
        assert 0 < sum(stated) < len(stated), name
