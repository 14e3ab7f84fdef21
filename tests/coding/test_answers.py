import numpy as np
import pytest

from coding.scoring import answers

NAN = np.nan
SHARES = np.array([[0.8, 0.2], [0.8, 0.2], [0.1, 0.9], [NAN, NAN], [0.8, 0.2], [0.5, 0.5]])
GATE = np.array([0.51, 0.5, 0.1, 0.1, NAN, 0.1])


def test_a_closed_gate_gives_does_not_apply_and_a_missing_one_nothing():
    assert answers.chosen(SHARES, GATE).tolist() == [0, 1, 1, 1, -1, 1]
    assert answers.chosen(SHARES).tolist() == [0, 0, 1, -1, 0, 0]


def test_leakage_counts_answered_narratives_behind_a_closed_gate():
    assert answers.leakage(SHARES, GATE) == answers.Leakage(closed=3, leaked=1)
    assert answers.leakage(SHARES[:1], GATE[:1]).share is None


@pytest.mark.parametrize(
    "given", [None, {"q": 0.5}, {"q": {"type": "choice", "noul": 0.5}}, {"q": {"noul": True}}]
)
def test_a_misshapen_answer_is_no_probability(given):
    with pytest.raises(answers.BadAnswer):
        answers.read_answers(given, {"q": {"type": "noul"}})
