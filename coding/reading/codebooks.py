"""Reads a codebook from JSON, or from a spreadsheet that has one row per question."""

import json
import re
from pathlib import Path
from typing import IO, Any

from coding.errors import Refusal
from coding.reading import limits, values
from coding.reading.columns import Field, key, match_columns
from coding.reading.decoding import text_blocks
from coding.reading.table import open_table, opened

FIELDS = (
    Field("question", ("name|variable|id|key", "question"), required=True),
    Field("instructions", ("instructions|instruction", "wording|text|prompt|label", "question")),
    Field("type", ("type|kind",)),
    Field("yes", ("yes|true|criteria true|yes if|yes when",)),
    Field("no", ("no|false|criteria false|no if|no when",)),
    Field("options", ("options|levels|choices|criteria",)),
    Field("gate", ("gate|asked if",)),
)
TYPES = {
    **dict.fromkeys(["noul", "presence", "yesno"], "noul"),
    "choice": "choice",
    "score": "score",
}


def read_codebook(file: Path | str | IO[bytes], name: str = "") -> Any:
    """The document that a file holds. Whether it is a sound codebook is for the caller to check."""
    with opened(file, name) as (stream, name):
        if stream.seek(0, 2) > limits.CODEBOOK_BYTES:
            raise Refusal(f"{name} is over {limits.CODEBOOK_BYTES // 10**6} MB: it is no codebook.")
        stream.seek(0)
        if name.lower().endswith(".json") or re.match(rb"(\xef\xbb\xbf)?\s*\{", stream.read(99)):
            stream.seek(0)
            return _from_json("".join(text_blocks(stream, name)), name)
        return _from_table(stream, name)


def _from_json(text: str, name: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for label, value in pairs:
            if found.setdefault(label, value) != value:
                raise Refusal(f"{name} defines “{label}” twice, in different ways.")
        return found

    def no_number(word: str) -> None:
        raise Refusal(f"{name} is not valid JSON: it holds {word}.")

    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_constant=no_number)
    except json.JSONDecodeError as error:
        raise Refusal(f"{name}, line {error.lineno}: It is not valid JSON. {error.msg}.") from None
    except RecursionError, ValueError:
        raise Refusal(f"{name} is not a codebook.") from None


def _from_table(stream: IO[bytes], name: str) -> dict[str, Any]:
    questions: dict[str, Any] = {}
    gates = {}
    with open_table(stream, FIELDS, name=name) as table:
        # A lone "question" column is the name, unless the name has a column of its own.
        first = match_columns(table, FIELDS[:1])
        for batch in table.batches(match_columns(table, FIELDS, first)):
            cells = {field: values.texts(batch[field]).to_pylist() for field in batch.cells}
            for index, number in enumerate(batch.rows.tolist()):
                row = {f.name: cells[f.name][index] if f.name in cells else "" for f in FIELDS}
                try:
                    if row["question"] in questions:
                        raise Refusal("An earlier row has a question of the same name.")
                    questions[row["question"]] = _question(row)
                except Refusal as refusal:
                    table.problems.add_one(number, str(refusal))
                if row["gate"]:
                    gates[row["question"]] = row["gate"]
        table.problems.check()
    named = {key(question): question for question in questions}
    gates = {detail: named.get(key(gate), gate) for detail, gate in gates.items()}
    return {"name": Path(name).stem, "questions": questions, "gates": gates}


def _question(row: dict[str, str]) -> dict[str, Any]:
    if not row["question"] or not row["instructions"]:
        raise Refusal("A question needs a name under `question` and wording under `instructions`.")
    kind = TYPES.get(key(row["type"]) or ("choice" if row["options"] else "noul"))
    options = [part.strip() for part in re.split(r"[\n|]", row["options"]) if part.strip()]
    criteria: Any = options
    if kind is None:
        raise Refusal("The type is not presence, choice or score.")
    if kind == "noul":
        if options:
            raise Refusal("A presence question has its criteria under `yes` and `no`.")
        criteria = {"true": row["yes"], "false": row["no"]}
    elif len(options) < 2:
        raise Refusal("It needs two or more `options`, one a line or separated by |.")
    elif kind == "choice":
        parts = [option.partition(":") for option in options]
        criteria = {label.strip(): meaning.strip() or label for label, _, meaning in parts}
        if len(criteria) < len(options):
            raise Refusal("Two of its options have the same name.")
    return {"type": kind, "instructions": row["instructions"], "criteria": criteria}
