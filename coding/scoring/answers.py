"""A model's answers as a run's columns, and what gates make of them.

A presence question has one column, its name. A choice has `<question>:<option>` for each option,
and a score `<question>:<level>`, with levels numbered from 0. Columns hold the raw answers: gates
are applied on reading.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Question = Mapping[str, Any]
Questions = Mapping[str, Question]
Floats = NDArray[np.float64]

GATE_THRESHOLD = 0.5


class BadAnswer(ValueError):
    """An answer that must not become a probability. The message quotes nothing from the answer."""


def options(question: Question) -> list[str]:
    """A choice's options or a score's levels. A presence question has none."""
    if question["type"] == "noul":
        return []
    criteria = question["criteria"]
    return list(map(str, criteria if question["type"] == "choice" else range(len(criteria))))


def columns(questions: Questions) -> list[str]:
    return [
        column
        for name, question in questions.items()
        for column in [f"{name}:{option}" for option in options(question)] or [name]
    ]


def as_asked(questions: Questions) -> dict[str, dict[str, Any]]:
    """The questions without a codebook's other keys, which a model must not be sent."""
    keys = ("type", "instructions", "criteria")
    return {name: {k: q[k] for k in keys if q.get(k)} for name, q in questions.items()}


def read_answers(answers: object, questions: Questions) -> dict[str, float]:
    """The column values in a System One response's `answers`, which must cover `questions`.

    >>> read_answers({"deer": {"type": "noul", "noul": 0.7}}, {"deer": {"type": "noul"}})
    {'deer': 0.7}
    """
    if not isinstance(answers, Mapping):
        raise BadAnswer("the response has no answers")
    given = {}
    for name, question in questions.items():
        if (answer := answers.get(name)) is None:
            continue
        kind = question["type"]
        if not isinstance(answer, Mapping) or answer.get("type", kind) != kind:
            raise BadAnswer(f"the answer to {name} is not of type {kind}")
        given[name] = answer.get("noul" if kind == "noul" else "probabilities")
    return read_probabilities(given, questions)


def read_probabilities(given: object, questions: Questions) -> dict[str, float]:
    """The column values in `{presence question: p, other question: {option: p}}`."""
    if not isinstance(given, Mapping):
        raise BadAnswer("the response has no answers")
    values = {}
    for name, question in questions.items():
        if (answer := given.get(name)) is None:
            raise BadAnswer(f"there is no answer to {name}")
        if not (expected := options(question)):
            values[name] = _probability(answer, name)
            continue
        if not isinstance(answer, Mapping) or set(answer) != set(expected):
            raise BadAnswer(f"the answer to {name} does not have the codebook's options")
        shares = {f"{name}:{option}": _probability(answer[option], name) for option in expected}
        # On a grid of 0.01 with no zero, each option can be off by one step.
        if abs(sum(shares.values()) - 1) > 0.02 + 0.01 * len(shares):
            raise BadAnswer(f"the probabilities for {name} do not add up to 1")
        values |= shares
    return values


def _probability(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise BadAnswer(f"the answer to {name} is not a number")
    if not 0 <= value <= 1:
        raise BadAnswer(f"the answer to {name} is outside 0 to 1")
    return float(value)


def chosen(shares: Floats, gate: Floats | None = None) -> NDArray[np.intp]:
    """Each narrative's likeliest option, or -1 where the answer or its gate is missing.

    `shares` is narratives by options, with NaN for missing. Behind a closed gate the answer is
    the last option, "does not apply", whatever the model said.
    """
    best = np.where(np.isnan(shares).any(axis=1), -1, shares.argmax(axis=1))
    if gate is None:
        return best
    return np.select([np.isnan(gate), gate > GATE_THRESHOLD], [-1, best], shares.shape[1] - 1)


@dataclass(frozen=True)
class Leakage:
    """Of the narratives behind a closed gate, those whose raw answer is not "does not apply"."""

    closed: int = 0
    leaked: int = 0

    @property
    def share(self) -> float | None:
        return self.leaked / self.closed if self.closed else None

    def __add__(self, other: Leakage) -> Leakage:
        return Leakage(self.closed + other.closed, self.leaked + other.leaked)


def leakage(shares: Floats, gate: Floats) -> Leakage:
    closed = shares[(gate <= GATE_THRESHOLD) & (chosen(shares) >= 0)]
    return Leakage(len(closed), int((closed.max(axis=1) > closed[:, -1]).sum()))
