"""Practice narratives: written by a supervisor, answered with feedback, and counted nowhere."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow.compute as pc
from django.contrib.auth.models import User
from django.db import transaction

from coding.codebooks import current_questions
from coding.errors import Refusal
from coding.events import log_event
from coding.models.studies import PRIVACY_SCREEN, YES, Member, Option, Question, Study
from coding.redaction import redact
from coding.store import Store
from review.assignments import check_note
from review.blinding import Asked, ask
from review.models.practice import Exercise
from review.team.search import PLACEHOLDER
from review.verdicts import implied_detail

MOST_EXERCISES, LONGEST_TEXT, WORDS_COMPARED = 50, 20_000, 150


@dataclass(frozen=True)
class Lesson:
    """An exercise with those of its questions whose wording has not changed since."""

    exercise: Exercise
    questions: list[Question]

    @property
    def text(self) -> str:
        return redact(self.exercise.text, self.exercise.study.redaction_patterns)

    @property
    def outdated(self) -> int:
        return len(self.exercise.answers) - len(self.questions)


@dataclass(frozen=True)
class Feedback:
    question: Asked
    given: Option | None
    expected: Option
    explanation: str

    @property
    def matches(self) -> bool:
        return self.given == self.expected


def practice_questions(study: Study) -> list[Question]:
    return [question for question in current_questions(study) if question.name != PRIVACY_SCREEN]


def all_lessons(study: Study) -> list[Lesson]:
    questions = practice_questions(study)
    return [
        Lesson(exercise, [q for q in questions if str(q.pk) in exercise.answers])
        for exercise in study.exercise_set.order_by("pk")
    ]


def lessons(study: Study) -> list[Lesson]:
    """Those that coders get, in order."""
    return [lesson for lesson in all_lessons(study) if lesson.questions]


def save_exercise(
    *,
    study: Study,
    text: str,
    answers: Mapping[str, tuple[str, str]],
    exercise: Exercise | None = None,
    actor: User | None,
) -> Exercise:
    """`answers` has the right answer and its explanation for each question to ask, by name."""
    text = text.replace("\0", "").replace("\r\n", "\n").strip()
    if not 0 < len(text) <= LONGEST_TEXT:
        raise Refusal(f"A practice narrative needs a text of up to {LONGEST_TEXT:,} characters.")
    checked = _checked(study, answers)
    if (exercise is None or text != exercise.text) and _is_in_corpus(study, text):
        raise Refusal(
            "This is one of the study’s narratives. Its answers would reach coders who may be "
            "asked about it, so write one of your own."
        )
    with transaction.atomic():
        study.lock()
        if exercise is None and study.exercise_set.count() >= MOST_EXERCISES:
            raise Refusal(f"A study holds at most {MOST_EXERCISES} practice narratives.")
        exercise = exercise or Exercise(study=study)
        exercise.text, exercise.answers = text, checked
        exercise.save()
        _recount(study, actor, "saved a practice narrative")
    return exercise


@transaction.atomic
def delete_exercise(*, exercise: Exercise, actor: User | None) -> None:
    exercise.study.lock()
    exercise.delete()
    _recount(exercise.study, actor, "deleted a practice narrative")


def feedback(lesson: Lesson, given: Mapping[str, str]) -> list[Feedback]:
    """`given` has a coder's answers by form field. A detail behind a closed gate needs none."""
    by_name, found = {question.name: question for question in lesson.questions}, []
    for asked in ask(lesson.questions):
        question, options = by_name[asked.name], {o.value: o for o in asked.options}
        closed = implied_detail(question, given.get(asked.gate_field))
        answer = None if closed else options.get(given.get(asked.field, ""))
        if not (answer or closed):
            raise Refusal(f"Answer every question. This one has no answer: {asked.instructions}")
        expected, explanation = lesson.exercise.answers[str(question.pk)]
        found.append(Feedback(asked, answer, options[expected], explanation))
    return found


def mark_practised(*, coder: Member, through: int) -> None:
    Member.objects.filter(pk=coder.pk, practised__lt=through).update(practised=through)


def _checked(study: Study, answers: Mapping[str, tuple[str, str]]) -> dict[str, list[str]]:
    questions = {question.name: question for question in practice_questions(study)}
    if not answers:
        raise Refusal("Give the right answer to at least one question.")
    checked = {}
    for name, (value, explanation) in answers.items():
        question = questions.get(name)
        if not question or value not in (option.value for option in question.options):
            raise Refusal(f"“{value}” is not an answer to a current question “{name}”.")
        if question.gate in answers and answers[question.gate][0] != YES:
            raise Refusal(f"{name} is asked only after a yes to {question.gate}.")
        checked[str(question.pk)] = [value, check_note(explanation)]
    return checked


def _is_in_corpus(study: Study, text: str) -> bool:
    """Finds a copy, whatever its spacing, letter case and redaction, but not a rewording."""
    words = PLACEHOLDER.sub(" \0 ", redact(text, study.redaction_patterns)).split()
    parts = [".*" if word == "\0" else re.escape(word) for word in words[:WORDS_COMPARED]]
    pattern = r"(?is)^\s*" + r"\s*".join(parts) + (r"\s*$" if len(words) == len(parts) else "")
    columns = (table["text"] for table in Store(study).scan(["text"]))
    return any(pc.any(pc.match_substring_regex(texts, pattern)).as_py() for texts in columns)


def _recount(study: Study, actor: User | None, action: str) -> None:
    study.practice_size = study.exercise_set.count()
    study.save(update_fields=["practice_size"])
    log_event(study, actor, action)
