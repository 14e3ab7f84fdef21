"""Changing one question of the codebook. Whatever else its JSON holds is kept as it is."""

import json
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from coding.codebooks import Document, current_document, save_codebook
from coding.errors import Refusal
from coding.models.studies import Codebook, Question, Study

# An answer's name and its criterion. Only a choice's names are free: a presence question has yes
# and no in that order, and a score its levels from the lowest.
Answers = Sequence[tuple[str, str]]


@transaction.atomic
def add_question(
    *,
    study: Study,
    name: str,
    kind: str,
    instructions: str,
    answers: Answers,
    gate: str = "",
    actor: User | None,
) -> Codebook:
    study.lock()
    document = current_document(study)
    if name in document["questions"]:
        raise Refusal(f"There is already a question “{name}”.")
    document["questions"][name] = {"type": kind}
    _write(document, name, instructions, answers, gate)
    return save_codebook(study=study, document=document, actor=actor)


@transaction.atomic
def change_question(
    *, question: Question, instructions: str, answers: Answers, gate: str = "", actor: User | None
) -> Codebook:
    """Its name and type stay, since runs and coded fields know it by them."""
    document = _document_with(question)
    _write(document, question.name, instructions, answers, gate)
    return save_codebook(study=question.study, document=document, actor=actor)


@transaction.atomic
def remove_question(*, question: Question, actor: User | None) -> Codebook:
    """Its verdicts stay, and so do its pairs in the queue."""
    document = _document_with(question)
    gates = document.get("gates") or {}
    if details := [detail for detail, gate in gates.items() if gate == question.name]:
        raise Refusal(
            f"{question} is the gate of {', '.join(details)}. Change or remove that first."
        )
    del document["questions"][question.name]
    gates.pop(question.name, None)
    return save_codebook(study=question.study, document=document, actor=actor)


@transaction.atomic
def move_question(*, question: Question, position: int, actor: User | None) -> Codebook:
    """To this place in the codebook's order, counted from 0."""
    document = _document_with(question)
    names = [name for name in document["questions"] if name != question.name]
    names.insert(max(position, 0), question.name)
    document["questions"] = {name: document["questions"][name] for name in names}
    return save_codebook(study=question.study, document=document, actor=actor)


def restore_version(*, codebook: Codebook, actor: User | None) -> Codebook:
    """Save an earlier version as the newest. Its questions get their verdicts back with them."""
    return save_codebook(study=codebook.study, document=json.loads(codebook.source), actor=actor)


def _document_with(question: Question) -> Document:
    question.study.lock()
    if not Question.objects.filter(pk=question.pk, current=True).exists():
        raise Refusal(f"Someone has changed or removed {question} meanwhile. Look at that first.")
    return current_document(question.study)


def _write(document: Document, name: str, instructions: str, answers: Answers, gate: str) -> None:
    spec = document["questions"][name]
    spec["instructions"] = _unless_same(spec.get("instructions"), instructions)
    old = spec.get("criteria") or {}
    if spec["type"] == Question.Kind.PRESENCE:
        if len(answers) != 2:
            raise Refusal("A presence question has a criterion for yes and one for no.")
        for key, (_, text) in zip(("true", "false"), answers, strict=True):
            if _tidy(old.get(key)) != _tidy(text):
                spec["criteria"] = old = {**old, key: _tidy(text)}
    elif spec["type"] == Question.Kind.SCORE:
        levels = dict(enumerate(old))
        spec["criteria"] = [_unless_same(levels.get(n), a[1]) for n, a in enumerate(answers)]
    else:
        known = {option.strip(): option for option in old}
        options = [known.get(option.strip(), option.strip()) for option, _ in answers]
        if "" in options or len({option.lower() for option in options}) < len(options):
            raise Refusal("Each option needs a name of its own.")
        texts = (text for _, text in answers)
        spec["criteria"] = {
            option: _unless_same(old.get(option), text)
            for option, text in zip(options, texts, strict=True)
        }
    if gate:
        document["gates"] = {**(document.get("gates") or {}), name: gate}
    elif document.get("gates"):
        document["gates"].pop(name, None)


def _tidy(text: str | None) -> str:
    return (text or "").replace("\r\n", "\n").strip()


def _unless_same(old: str | None, new: str) -> str | None:
    """What a browser does to line ends must not make a new version of a question."""
    return old if _tidy(old) == _tidy(new) else _tidy(new)
