import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_info, threadpool_limits

from coding.errors import Refusal
from coding.scoring import keywords, learned
from coding.scoring.features import features

FIXTURES = Path(__file__).parents[2] / "fixtures"
QUESTIONS = json.loads((FIXTURES / "crash_codebook.json").read_text("utf-8"))["questions"]
DEFAULTS = json.loads((FIXTURES / "crash_keywords.json").read_text("utf-8"))
BUILT_IN = keywords.Keywords({n: keywords.read_family(n, given) for n, given in DEFAULTS.items()})


def score(scorer, texts):
    [scored] = scorer.score(pa.array(texts))
    return scored.values


@pytest.mark.parametrize(
    ("question", "hit", "miss"),
    [
        ("alcohol_involved", "DRIVER HAD BEEN\r\nDRINKING.", "No odor of alcohol was noted."),
        ("drug_involved", "He smoked marijuana.", "No signs of alcohol or drugs."),
        ("medical_episode", "She had a seizure.", "She did not have a seizure."),
        ("fatigue", "He fell  asleep.", "He wasn’t tired or sleepy."),
        ("phone_use", "He looked at his cell phone.", "I spoke with the owner on the phone."),
        ("unbelted", "She was not wearing a seat belt.", "She was wearing a seat belt."),
        ("wrong_way", "V1 was northbound in the southbound lanes.", "V1 hit a wrong way sign."),
        ("aggression", "Both were racing.", "He fled from police."),
        ("intentional", "She rammed Unit 2.", "It was unintentional."),
        ("hit_and_run", "Unit 1 fled the scene.", "He left the scene by ambulance."),
        ("hydroplane", "UNIT 1 HYDROPLANED.", "The road was wet."),
        ("vehicle_defect", "The brakes failed.", "No mechanical defects were found."),
        ("animal_involved", "He could not avoid the deer.", "It happened on Deer Creek Road."),
        ("preg_mentioned", "She is 6 months pregnant.", "She denied being pregnant."),
        ("transported", "He was taken to County Hospital.", "He was not transported by EMS."),
        ("witness_cited", "A witness stated it was red.", "There were no witnesses, he said."),
    ],
)
def test_built_in_families(question, hit, miss):
    assert score(BUILT_IN, [hit, miss, f"{miss} {hit}", None])[question].tolist() == [1, 0, 1, 0]


def test_every_built_in_presence_question_but_the_privacy_screen_has_a_family():
    presence = {name for name, question in QUESTIONS.items() if question["type"] == "noul"}
    assert set(BUILT_IN.families) == presence - {"pii_residual"}


@pytest.mark.parametrize(
    ("family", "cause"),
    [
        (["(?<!no )deer"], "RE2"),
        (["deer|"], "empty text"),
        (["\bdeer"], "backspace"),
        ([3], "list of patterns"),
        ({"ignore": ["x"]}, "no pattern"),
        ({"matches": ["x"]}, "unknown key"),
    ],
)
def test_a_bad_family_is_refused(family, cause):
    with pytest.raises(Refusal, match=cause):
        keywords.read_family("animal", family)


def test_features_ignore_case_punctuation_and_neighbours():
    matrix, prints = features(pa.array(["x", "The deer, the DEER", "", " the deer\nthe deer."])[1:])
    alone, alone_prints = features(pa.array(["the deer the deer"]))
    assert matrix.sum(axis=1).tolist() == [5, 0, 5]
    assert matrix[[0]].indices.tolist() == matrix[[2]].indices.tolist() == alone.indices.tolist()
    assert prints[0] == prints[2] == alone_prints[0] != prints[1]


def corpus(size, share=0.2):
    rng = np.random.default_rng(1)
    texts = [" ".join(f"w{w}" for w in rng.integers(300, size=12)) for _ in range(size)]
    return texts, (rng.random(size) < share).astype(np.int8)


def learn(texts, labels, family=None):
    examples = learned.choose_examples(labels)
    model = learned.train(pa.array(texts).take(examples.rows), examples, family)
    return score(learned.Learned({"q": model}), texts)["q"]


def test_a_narratives_own_label_does_not_reach_its_probability():
    texts, labels = corpus(400)
    texts = [f"{text} deer" if label else text for text, label in zip(texts, labels, strict=True)]
    flipped = labels.copy()
    flipped[7] = 1 - flipped[7]
    before, after = learn(texts, labels), learn(texts, flipped)
    assert before[7] == after[7]
    assert (before != after).any()
    assert ((before > 0.5) == labels).all()


def test_copies_of_a_narrative_do_not_teach_each_other():
    texts, labels = corpus(400)
    p = learn(texts + [text.upper() for text in texts], np.tile(labels, 2))
    assert 0.38 < roc_auc_score(labels, p[:400]) < 0.62


def test_probabilities_keep_the_prevalence_when_examples_are_subsampled(monkeypatch):
    monkeypatch.setattr(learned, "MAX_EXAMPLES", {True: 150, False: 150})
    texts, labels = corpus(3000, share=0.05)
    assert learn(texts, labels).mean() == pytest.approx(labels.mean(), rel=0.15)


def test_keyword_hits_teach_the_wording_around_them():
    texts, labels = corpus(900)
    endings = ["", *["a deer darted out"] * 4, "a fawn darted out"]
    kinds = labels * (1 + np.arange(900) % 5)
    texts = [f"{text} {endings[kind]}" for text, kind in zip(texts, kinds, strict=True)]
    texts = [text.replace("fawn", f"beast{i}") for i, text in enumerate(texts)]
    family = keywords.read_family("q", ["deer"])
    p = learn(texts, family.hits(pa.array(texts)).astype(np.int8), family)
    assert np.median(p[kinds == 5]) > 0.3 > 0.05 > np.median(p[kinds == 0])


def test_fitting_takes_one_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info()}

    fit, used = learned._fit, set()
    monkeypatch.setattr(learned, "_fit", lambda x, y: used.update(threads()) or fit(x, y))
    with threadpool_limits(2):
        allowed = threads()
        learn(*corpus(200))
        assert (used, threads()) == ({1}, allowed)


def test_too_few_examples_are_refused():
    with pytest.raises(Refusal, match="needs 10"):
        learned.choose_examples(np.array([1] * 9 + [0] * 50 + [-1] * 50, np.int8))
    with pytest.raises(Refusal, match="differently worded"):
        learn(["a deer"] * 20 + ["a tree"] * 20, np.repeat([1, 0], 20).astype(np.int8))
