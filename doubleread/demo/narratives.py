"""Synthetic crash narratives whose true answers to the crash codebook are known."""

import json
import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from doubleread.demo.grammar import Phrase, Telling

YEARS = range(2021, 2026)
SEVERITIES = ("no injury", "possible injury", "minor injury", "serious injury", "fatal")
# The chance that the officer also ticked the box for a factor that the narrative states.
RECORDED = {
    "alcohol_involved": 0.8,
    "animal_involved": 0.85,
    "drug_involved": 0.65,
    "fatigue": 0.7,
    "hydroplane": 0.7,
    "medical_episode": 0.65,
    "phone_use": 0.55,
    "unbelted": 0.7,
    "wrong_way": 0.65,
}
RECORDED_UNSTATED = 0.003
UPPER_CASE_SHARE = 0.3
_SENTENCE_START = re.compile(r"(?:^|(?<=\. ))[a-z]")


@dataclass(frozen=True)
class Corpus:
    """`narratives` has the columns of an import. The lists follow its rows.

    `truth` gives each question's answer: yes or no, an option's name, or a level's number.
    `hard` names the questions on which a narrative's wording invites a mistake.
    """

    narratives: pa.Table
    truth: list[dict[str, str]]
    hard: list[set[str]]


def generate(fixtures: Path, count: int = 3000, seed: int = 0) -> Corpus:
    """The same seed gives the same corpus, and a larger count only adds rows."""
    grammar = tomllib.loads((fixtures / "demo_phrases.toml").read_text("utf-8"))
    rules = {name: [Phrase.parse(p) for p in phrases] for name, phrases in grammar.items()}
    questions = json.loads((fixtures / "crash_codebook.json").read_bytes())["questions"]
    unstated = {name: _unstated(q) for name, q in questions.items() if name != "pii_residual"}
    rng = random.Random(seed)
    rows, truth, hard = [], [], []
    for number in range(1, count + 1):
        telling = Telling(rules, rng)
        text = " ".join(telling.expand("narrative").split())
        text = _SENTENCE_START.sub(lambda start: start[0].upper(), text)
        answers = {name: telling.facts.get(name, other) for name, other in unstated.items()}
        answers["narrative_detail"] = str(sum(len(text) > size for size in (110, 210, 400)))
        rows.append(_row(number, text, answers, rng))
        truth.append(answers)
        hard.append({fact[:-1] for fact in telling.facts if fact.endswith("~")})
    return Corpus(pa.Table.from_pylist(rows), truth, hard)


def _unstated(question: dict[str, Any]) -> str:
    if question["type"] == "choice":
        return list(question["criteria"])[-1]
    return "no" if question["type"] == "noul" else "0"


def _row(number: int, text: str, answers: dict[str, str], rng: random.Random) -> dict[str, Any]:
    # A report's severity field also knows of injuries that its narrative leaves out.
    injury = int(answers["injury_narr"]) or rng.choices(range(3), (85, 10, 5))[0]
    return {
        "id": f"SYN-{number:06}",
        "text": text.upper() if rng.random() < UPPER_CASE_SHARE else text,
        "year": rng.choice(YEARS),
        "severity": SEVERITIES[injury],
    } | {
        f"coded_{name}": int(rng.random() < (rate if answers[name] == "yes" else RECORDED_UNSTATED))
        for name, rate in RECORDED.items()
    }
