"""What differs between two versions of a codebook, word by word."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from coding.codebooks import Document, parse_questions
from coding.models.studies import Codebook

# Each stretch of text with "same", "removed" or "added".
Marked = list[tuple[str, str]]


@dataclass(frozen=True)
class Difference:
    """`change` is "added", "removed" or "changed". `parts` has only what differs, by its label."""

    subject: str
    change: str
    parts: list[tuple[str, Marked]]


def differences(old: Codebook | None, new: Codebook) -> list[Difference]:
    before, after = (
        _subjects(json.loads(old.source)) if old else {},
        _subjects(json.loads(new.source)),
    )
    found = []
    for subject in after | before:
        was, now = before.get(subject, {}), after.get(subject, {})
        parts = [
            (label, mark(was.get(label, ""), now.get(label, "")))
            for label in now | was
            if was.get(label) != now.get(label)
        ]
        if parts:
            change = "added" if not was else "changed" if now else "removed"
            found.append(Difference(subject, change, parts))
    return found


def mark(old: str, new: str) -> Marked:
    was, now = (re.findall(r"\w+\s*|\W\s*", text) for text in (old, new))
    marked = []
    for change, a, b, c, d in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if change == "equal":
            marked.append(("same", "".join(was[a:b])))
        else:
            marked += [("removed", "".join(was[a:b])), ("added", "".join(now[c:d]))]
    return [(kind, text) for kind, text in marked if text]


def _subjects(document: Document) -> dict[str, dict[str, str]]:
    def others(keys: dict[str, Any], *known: str) -> dict[str, str]:
        rest = {key: value for key, value in keys.items() if key not in known}
        return {f"“{key}”": json.dumps(value, ensure_ascii=False) for key, value in rest.items()}

    subjects = {}
    for question in parse_questions(document):
        parts = {"Type": question.get_kind_display(), "Question": question.instructions}
        if question.gate:
            parts["Gate"] = question.gate
        if question.kind == question.Kind.CHOICE:
            parts["Options"] = ", ".join(value for value, _ in question.criteria)
        parts |= {f"Answer {value}": text for value, text in question.criteria if text}
        spec = document["questions"][question.name]
        subjects[question.name] = parts | others(spec, "type", "instructions", "criteria")
    whole = {"Order": ", ".join(subjects)} | others(document, "questions", "gates")
    return subjects | {"The whole codebook": whole}
