"""Checking a codebook and keeping its versions."""

import json
import re
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from coding.errors import Refusal
from coding.events import log_event
from coding.models.studies import NO, PRIVACY_SCREEN, YES, Codebook, Question, Study

Document = dict[str, Any]

MOST_QUESTIONS, MOST_OPTIONS = 200, 100
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
# A question's name is also a column's, beside these.
RESERVED_NAMES = ("id", "random")


def built_in_codebook() -> Document:
    return json.loads((settings.ASSETS / "fixtures" / "crash_codebook.json").read_bytes())


def current_codebook(study: Study) -> Codebook:
    return Codebook.objects.filter(study=study).latest("version")


def current_document(study: Study) -> Document:
    return json.loads(current_codebook(study).source)


def current_questions(study: Study) -> list[Question]:
    """In codebook order."""
    return list(Question.objects.filter(study=study, current=True).order_by("position"))


def presence_questions(study: Study) -> list[Question]:
    """Those that can be sampled, routed or asked as fillers, in codebook order."""
    return [
        question
        for question in current_questions(study)
        if question.kind == Question.Kind.PRESENCE
        and question.name != PRIVACY_SCREEN
        and not question.gate
    ]


@transaction.atomic
def save_codebook(
    *, study: Study, document: object, actor: User | None, based_on: int | None = None
) -> Codebook:
    """Make this the study's codebook. Only the questions that changed get a new version.

    `based_on` is the version that was edited, which must still be the current one.
    """
    questions = parse_questions(document)
    source = json.dumps(document, ensure_ascii=False, indent=1)
    study.lock()
    latest = Codebook.objects.filter(study=study).order_by("version").last()
    if latest and latest.source == source:
        return latest
    if latest and based_on not in (None, latest.version):
        raise Refusal(
            f"The codebook is now at version {latest.version}, not {based_on}. "
            "Make your change to that version."
        )

    earlier = list(Question.objects.filter(study=study).order_by("version"))
    Question.objects.filter(study=study).update(current=False)
    for question in questions:
        versions = [old for old in earlier if old.name == question.name]
        same = next((old for old in versions if _wording(old) == _wording(question)), None)
        question.pk, question.version = (
            (same.pk, same.version) if same else (None, len(versions) + 1)
        )
        question.study = study
        question.save()

    version = latest.version + 1 if latest else 1
    log_event(study, actor, "saved the codebook", f"Version {version}")
    return Codebook.objects.create(study=study, version=version, source=source, author=actor)


def parse_questions(document: object) -> list[Question]:
    """A codebook's questions, unsaved, or a refusal that names what is wrong with it."""
    listed = document.get("questions") if isinstance(document, dict) else None
    if not isinstance(document, dict) or not isinstance(listed, dict) or not listed:
        raise Refusal("A codebook needs “questions”: an object with at least one question by name.")
    if len(listed) > MOST_QUESTIONS:
        raise Refusal(f"A codebook holds at most {MOST_QUESTIONS} questions, not {len(listed)}.")
    if re.search(r"[\ud800-\udfff]|\\u0000", json.dumps(document, ensure_ascii=False)):
        raise Refusal("The codebook holds a character that is not text.")
    questions = {name: _question(name, spec, at) for at, (name, spec) in enumerate(listed.items())}
    if len({name.lower() for name in questions}) < len(questions):
        raise Refusal("Two questions have names that differ only in letter case.")

    gates = document.get("gates") or {}
    if not isinstance(gates, dict):
        raise Refusal("“gates” must map each detail question to its presence question.")
    for detail, gate in gates.items():
        if detail not in questions:
            raise Refusal(f"“gates” names “{detail}”, which is not a question.")
        opener = questions.get(gate) if isinstance(gate, str) else None
        if not opener or opener.kind != Question.Kind.PRESENCE or gate in gates:
            raise Refusal(f"The gate of “{detail}” must be an ungated presence question: “{gate}”.")
        questions[detail].gate = gate
    return list(questions.values())


def _question(name: str, spec: object, position: int) -> Question:
    if not NAME.fullmatch(name) or name.lower() in RESERVED_NAMES:
        raise Refusal(
            f"“{name}” cannot name a question. Use up to 64 letters, digits, hyphens and "
            f"underscores, starting with a letter, and not {' or '.join(RESERVED_NAMES)}."
        )
    if not isinstance(spec, dict) or spec.get("type") not in Question.Kind.values:
        raise Refusal(f"Question “{name}” needs a “type” of noul, choice or score.")
    kind, instructions, given = spec["type"], spec.get("instructions"), spec.get("criteria")
    if not isinstance(instructions, str) or not instructions.strip():
        raise Refusal(f"Question “{name}” needs “instructions”.")

    if kind == Question.Kind.PRESENCE:
        given = given or {}
        if not isinstance(given, dict):
            raise Refusal(f"The criteria of “{name}” must be an object with “true” and “false”.")
        criteria = {YES: given.get("true"), NO: given.get("false")}
    elif kind == Question.Kind.CHOICE and isinstance(given, dict):
        criteria = given
    elif kind == Question.Kind.SCORE and isinstance(given, list):
        criteria = {str(level): text for level, text in enumerate(given)}
    else:
        shape = "an object of options" if kind == Question.Kind.CHOICE else "a list of levels"
        raise Refusal(f"The criteria of “{name}” must be {shape}.")
    if not 2 <= len(criteria) <= MOST_OPTIONS:
        raise Refusal(f"Question “{name}” needs 2 to {MOST_OPTIONS} answers to choose from.")
    for value, text in criteria.items():
        if not 0 < len(value.strip()) <= len(value) <= 100 or not isinstance(text, str | None):
            raise Refusal(f"In “{name}”, “{value}” needs a short name and a criterion in text.")
    return Question(
        name=name,
        kind=kind,
        instructions=instructions,
        criteria=[[value, text or ""] for value, text in criteria.items()],
        position=position,
    )


def _wording(question: Question) -> tuple[object, ...]:
    return question.kind, question.instructions, question.criteria, question.gate
