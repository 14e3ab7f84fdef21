"""Practice narratives for new coders."""

from typing import Annotated

from django.shortcuts import get_object_or_404

from coding.models.studies import Member
from doubleread.api.endpoint import EITHER, SUPERVISOR, endpoint
from doubleread.api.shapes import Json
from review.models.practice import Exercise
from review.team import practice


class RightAnswer:
    answer: str
    explanation: str


Answers = Annotated[dict[str, RightAnswer], "By the name of each question to ask."]


class ExerciseOut:
    id: int
    text: str
    answers: Answers
    outdated: Annotated[int, "Answers to questions that have been reworded since."]


def _described(lesson: practice.Lesson) -> Json:
    exercise = lesson.exercise
    answers = {
        q.name: dict(zip(("answer", "explanation"), exercise.answers[str(q.pk)], strict=True))
        for q in lesson.questions
    }
    return vars(exercise) | {"answers": answers, "outdated": lesson.outdated}


def _exercise(member: Member, exercise_id: int) -> Exercise:
    return get_object_or_404(Exercise, study=member.study, pk=exercise_id)


def _save(member: Member, exercise: Exercise | None, text: str, answers: Json) -> Json:
    right = {name: (given["answer"], given["explanation"]) for name, given in answers.items()}
    saved = practice.save_exercise(
        study=member.study, text=text, answers=right, exercise=exercise, actor=member.user
    )
    return next(found for found in list_exercises(member) if found["id"] == saved.pk)


@endpoint("GET practice/", EITHER, gives=ExerciseOut, paged=True)
def list_exercises(member: Member) -> list[Json]:
    """The practice narratives, in the order that coders get them."""
    return [_described(lesson) for lesson in practice.all_lessons(member.study)]


@endpoint("POST practice/", SUPERVISOR, gives=ExerciseOut, status=201)
def add_exercise(member: Member, *, text: str, answers: Answers) -> Json:
    """Add a practice narrative. It must not be one of the study's own."""
    return _save(member, None, text, answers)


@endpoint("PUT practice/<int:exercise_id>/", SUPERVISOR, gives=ExerciseOut)
def change_exercise(member: Member, exercise_id: int, *, text: str, answers: Answers) -> Json:
    """Replace a practice narrative."""
    return _save(member, _exercise(member, exercise_id), text, answers)


@endpoint("DELETE practice/<int:exercise_id>/", SUPERVISOR)
def delete_exercise(member: Member, exercise_id: int) -> None:
    """Delete a practice narrative."""
    practice.delete_exercise(exercise=_exercise(member, exercise_id), actor=member.user)
