"""The supervisor's pages for writing practice narratives, and the coder's for answering them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from coding.access import for_roles, refusals_on
from coding.models.studies import Member, Question
from review.assignments import LONGEST_NOTE
from review.blinding import ask
from review.models.practice import Exercise
from review.team import practice


class ExerciseForm(forms.Form):
    text = forms.CharField(
        label="Narrative",
        widget=forms.Textarea({"rows": 7}),
        help_text="Write your own, in the style of your reports. One of the study’s narratives "
        "would tell coders the answers to pairs that they may be asked.",
    )

    def __init__(self, data: Any, questions: list[Question], saved: Exercise | None) -> None:
        super().__init__(data, initial={"text": saved.text} if saved else None)
        self.questions = questions
        for question in questions:
            answer, why = (saved.answers if saved else {}).get(str(question.pk), ("", ""))
            self.fields[f"answer{question.pk}"] = forms.ChoiceField(
                choices=[("", "Not asked"), *((o.value, o.label) for o in question.options)],
                required=False,
                initial=answer,
                widget=forms.Select({"aria-label": f"Right answer to {question}"}),
            )
            self.fields[f"why{question.pk}"] = forms.CharField(
                required=False,
                initial=why,
                max_length=LONGEST_NOTE,
                widget=forms.TextInput({"aria-label": f"Explanation of {question}", "size": 44}),
            )

    def rows(self) -> list[tuple[Question, forms.BoundField, forms.BoundField]]:
        return [(q, self[f"answer{q.pk}"], self[f"why{q.pk}"]) for q in self.questions]

    def answers(self) -> dict[str, tuple[str, str]]:
        given = self.cleaned_data
        return {q.name: (given[a.name], given[w.name]) for q, a, w in self.rows() if given[a.name]}


@require_safe
@for_roles("supervisor", "analyst")
def exercises(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "team/exercises.html", {"lessons": practice.all_lessons(member.study)})


@for_roles("supervisor")
def exercise(request: HttpRequest, member: Member, exercise_id: int | None = None) -> HttpResponse:
    study, saved = member.study, None
    if exercise_id is not None:
        saved = get_object_or_404(study.exercise_set, pk=exercise_id)
    if saved and "delete" in request.POST:
        practice.delete_exercise(exercise=saved, actor=member.user)
        messages.success(request, "The practice narrative is deleted.")
        return redirect("exercises", study.slug)
    form = ExerciseForm(request.POST or None, practice.practice_questions(study), saved)
    if form.is_valid():
        with refusals_on(form):
            text, answers = form.cleaned_data["text"], form.answers()
            practice.save_exercise(
                study=study, text=text, answers=answers, exercise=saved, actor=member.user
            )
            messages.success(request, "The practice narrative is saved.")
            return redirect("exercises", study.slug)
    return render(request, "team/exercise.html", {"form": form, "saved": saved})


@require_safe
@for_roles("coder")
def practise(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect("lesson", member.study.slug, member.practised + 1)


@for_roles("coder")
def lesson(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    study, lessons = member.study, practice.lessons(member.study)
    if not 0 < number <= len(lessons):
        # Exercises whose questions have all changed count in the size, and are never shown.
        if member.practised >= len(lessons):
            practice.mark_practised(coder=member, through=study.practice_size)
        return redirect("code", study.slug)
    shown = lessons[number - 1]
    context: dict[str, Any] = {"number": number, "count": len(lessons), "text": shown.text}
    if request.method != "POST":
        return render(request, "team/lesson.html", context | {"questions": ask(shown.questions)})
    if "skip" in request.POST:
        practice.mark_practised(coder=member, through=number)
        return redirect("lesson", study.slug, number + 1)
    found = practice.feedback(shown, {name: str(request.POST[name]) for name in request.POST})
    practice.mark_practised(coder=member, through=number)
    context |= {"feedback": found, "matches": sum(row.matches for row in found)}
    return render(request, "team/feedback.html", context)
