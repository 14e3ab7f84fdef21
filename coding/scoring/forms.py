"""The forms of the run pages."""

from typing import Any

from django import forms
from django.apps import apps

from coding.codebooks import current_questions
from coding.models.corpus import Run
from coding.models.studies import PRIVACY_SCREEN, Question, Study
from coding.scoring.endpoints import Endpoint
from coding.scoring.recipes import DEFAULT_RANDOM_SHARE, Recipe
from coding.templatetags.figures import words


class CapForm(forms.Form):
    cap = forms.FloatField(
        label="Spending cap, in dollars",
        required=False,
        help_text="The run stops before its total passes this, and keeps what it has.",
    )


class RunForm(forms.Form):
    """Shows only the fields that apply to the scorer."""

    name = forms.CharField(label="Name of the run", max_length=100)
    train_on = forms.ChoiceField(
        label="Learn from",
        required=False,
        choices=[
            ("", "A question’s coded field, or else its keyword hits"),
            ("coded", "Coded fields only"),
            ("keywords", "Keyword hits only"),
        ],
    )
    narratives = forms.ChoiceField(
        help_text="A screen is any earlier run. Its flags are scored, and a random share of the "
        "rest, on which population estimates then rest."
    )
    percent = forms.FloatField(
        label="Random share, in percent",
        initial=round(100 * DEFAULT_RANDOM_SHARE),
        min_value=0.001,
        max_value=100,
        help_text="Used only where the choice above names a random share.",
    )
    questions = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="With none ticked, every question that this scorer can answer.",
    )

    def __init__(self, data: Any, study: Study, scorer: str, endpoint: Endpoint | None) -> None:
        super().__init__(data)
        self.scorer = scorer
        fields: Any = self.fields
        runs = Run.objects.filter(study=study).order_by("pk")
        name = endpoint.model if endpoint else scorer
        fields["name"].initial = "" if runs.filter(name=name).exists() else name
        samples = apps.get_model("review", "Sample").objects.filter(study=study).order_by("pk")
        fields["narratives"].choices = [
            ("all", f"All {study.narrative_count:,}"),
            ("share", "A random share"),
            *((f"sample:{s.number}", f"Those of sample {s.number}") for s in samples),
            *((f"screen:{r.name}", f"Flags of “{r.name}” and a random share") for r in runs),
        ]
        fields["questions"].choices = [
            (question.name, words(question.name))
            for question in current_questions(study)
            if endpoint
            or (question.kind == Question.Kind.PRESENCE and question.name != PRIVACY_SCREEN)
        ]
        if scorer != "learned":
            del fields["train_on"]
        if endpoint:
            label = f"Send redacted narratives to {endpoint.address}"
            fields["confirmed"] = forms.BooleanField(label=label)

    def recipe(self) -> Recipe:
        given = self.cleaned_data
        kind, _, which = given["narratives"].partition(":")
        return Recipe(
            self.scorer,
            given["questions"],
            train_on=given.get("train_on", ""),
            sample=int(which) if kind == "sample" else None,
            screen=which if kind == "screen" else "",
            random_share=given["percent"] / 100 if kind in ("share", "screen") else None,
        )


class PrivacyForm(forms.Form):
    endpoint = forms.ChoiceField(widget=forms.RadioSelect)
    confirmed = forms.BooleanField(label="Send redacted narratives to this endpoint")

    def __init__(self, data: Any, endpoints: dict[str, Endpoint]) -> None:
        super().__init__(data)
        field: Any = self.fields["endpoint"]
        field.choices = [(name, f"{e.model} at {e.address}") for name, e in endpoints.items()]
