"""The form for one question, whose answers can be added, moved and removed before it is saved."""

from django import forms
from django.http import QueryDict

from coding.models.studies import NO, PRIVACY_SCREEN, YES, Question


class QuestionForm(forms.Form):
    name = forms.CharField(
        max_length=64,
        help_text="Such as wrong_way. It names this question’s column in every file, and cannot "
        "be changed later.",
    )
    instructions = forms.CharField(
        label="Question",
        widget=forms.Textarea({"rows": 2}),
        help_text="Coders and the model get the same words.",
    )
    gate = forms.ChoiceField(
        required=False, help_text="A detail question is asked only after a yes to its gate."
    )

    def __init__(
        self, data: QueryDict, kind: str, question: Question | None, current: list[Question]
    ) -> None:
        initial = forms.model_to_dict(question, ["instructions", "gate"]) if question else {}
        self.rearranging = "rearrange" in data
        if self.rearranging:
            initial = {name: data.get(name, "") for name in self.base_fields}
        super().__init__(data if data and not self.rearranging else None, initial=initial)
        if question:
            del self.fields["name"]
        gates = [
            q.name
            for q in current
            if q.kind == Question.Kind.PRESENCE and not q.gate and q != question
            if q.name != PRIVACY_SCREEN or q.name == initial.get("gate")
        ]
        self.fields["gate"].choices = [("", "None"), *zip(gates, gates, strict=True)]  # type: ignore[attr-defined]

        if data:
            self.answers = list(zip(data.getlist("value"), data.getlist("criterion"), strict=False))
        elif question:
            self.answers = [(value, text) for value, text in question.criteria]
        else:
            names = (YES, NO) if kind == Question.Kind.PRESENCE else ("", "")
            self.answers = [(name, "") for name in names]
        if self.rearranging:
            keep_last = kind == Question.Kind.CHOICE and bool(data.get("gate"))
            self._rearrange(str(data["rearrange"]), keep_last)

    def filled_answers(self, kind: str) -> list[tuple[str, str]]:
        """An option that was added and left empty is no option."""
        return [row for row in self.answers if kind != Question.Kind.CHOICE or "".join(row).strip()]

    def _rearrange(self, command: str, keep_last: bool) -> None:
        """A gated choice's last option is its "does not apply", so a new one goes before it."""
        rows = self.answers
        if command == "add":
            rows.insert(len(rows) - keep_last, ("", ""))
        for at in range(len(rows)):
            if command == f"remove {at}":
                del rows[at]
            elif command == f"up {at}" and at:
                rows.insert(at - 1, rows.pop(at))
