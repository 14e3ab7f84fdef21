"""What an analyst fills in to route a run."""

from typing import Any

from django import forms
from django.http import QueryDict

from coding.codebooks import presence_questions
from coding.models.corpus import Run
from coding.models.studies import Study
from coding.remembering import remembered
from coding.store import Store
from coding.templatetags.figures import words
from review.routing.plans import NEAR, Wanted, values_of

TARGET = "target-"
FILTERS = ("year", "severity")
# More severities than this are free text, and no choice to offer.
MOST_CHOICES = 200


def _choices(narratives: Store) -> list[list[tuple[object, object]]]:
    return [[(v, v) for v in values_of(narratives, column)[:MOST_CHOICES]] for column in FILTERS]


def _percentage(label: str, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=50, max_value=100, **options)


class HoursForm(forms.Form):
    hours = forms.FloatField(label="Coder-hours (empty for no limit)", required=False)


class RouteForm(HoursForm):
    run = forms.ModelChoiceField(Run.objects.none(), to_field_name="name", empty_label=None)
    precision = _percentage("Target precision (%)", initial=90)
    seed = forms.IntegerField(label="Seed (optional)", required=False)
    years = forms.TypedMultipleChoiceField(
        coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )
    severities = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    near_misses = forms.BooleanField(
        label=f"Also read pairs less than {NEAR} below the threshold", required=False
    )
    coded_misses = forms.BooleanField(
        label="Also read pairs where the coded field says yes and the model no", required=False
    )

    def __init__(self, study: Study, data: QueryDict | None) -> None:
        super().__init__(data)
        self.runs, narratives = study.run_set.order_by("-pk"), Store(study)
        fields: dict[str, Any] = self.fields
        fields["run"].queryset = self.runs
        years, severities = remembered(_choices, narratives, depends_on=narratives.stamp(FILTERS))
        fields["years"].choices, fields["severities"].choices = years, severities
        self.questions = [question.name for question in presence_questions(study)]
        for name in self.questions:
            fields[TARGET + name] = _percentage(f"{words(name)} (%)", required=False)

    @property
    def targets(self) -> list[forms.BoundField]:
        return [self[TARGET + name] for name in self.questions]

    @property
    def has_targets(self) -> bool:
        return any(field.value() for field in self.targets)

    @property
    def narrowed(self) -> bool:
        names = ("years", "severities", "near_misses", "coded_misses")
        return any(self[name].value() for name in names)

    def wanted(self) -> Wanted:
        # Rounded, so that 92.3% is the same target as the command's 0.923.
        given = self.cleaned_data
        own = {n: round(t / 100, 9) for n in self.questions if (t := given[TARGET + n])}
        asked: dict[str, Any] = {name: given.get(name) for name in Wanted.__dataclass_fields__}
        asked.update(precision=round(given["precision"] / 100, 9), targets=own)
        return Wanted(**asked)
