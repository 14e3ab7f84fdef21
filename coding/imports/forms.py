"""The forms of the guided set-up."""

from typing import Any

from django import forms

from coding.imports.coded_fields import split_values
from coding.imports.importing import Kind, Options, Rule
from coding.imports.preview import Preview
from coding.models.studies import Study

SPARE_RULES = 3
UNDECIDED = "?"


class NewStudyForm(forms.Form):
    title = forms.CharField(max_length=200, label="Name of the study")
    source = forms.ChoiceField(
        label="Codebook",
        initial="crash",
        widget=forms.RadioSelect,
        choices=[
            ("crash", "The built-in crash codebook: alcohol, phone use, animals, defects and more"),
            ("file", "My own, from a JSON file or a spreadsheet"),
        ],
    )
    file = forms.FileField(required=False, label="Codebook file")

    def clean(self) -> None:
        if self.cleaned_data.get("source") == "file" and not self.files:
            self.add_error("file", "Choose the file that holds your codebook.")


class FileForm(forms.Form):
    file = forms.FileField(
        help_text="CSV, tab-separated text, Excel, Parquet or JSON Lines. It may be gzipped."
    )


class CorpusForm(forms.Form):
    size = forms.IntegerField(required=False, min_value=1, label="Narratives in the corpus")
    years = forms.FloatField(required=False, min_value=0.01, label="Years that it spans")


class ErasureForm(forms.Form):
    study = forms.ModelChoiceField(Study.objects.order_by("slug"), to_field_name="slug")
    key = forms.CharField(max_length=200, label="The narrative’s id")
    reason = forms.CharField(
        max_length=500, required=False, help_text="For the activity log. Give no personal details."
    )
    sure = forms.BooleanField(label="I understand that this cannot be undone")


class MatchForm(forms.Form):
    """Columns are chosen by number, since a column's name may not be fit to show."""

    def __init__(self, data: Any, kind: Kind, preview: Preview, options: Options) -> None:
        super().__init__(data)
        self.kind, self.preview, self.earlier = kind, preview, options
        numbers = {column: str(number) for number, column in enumerate(preview.columns)}
        choices = [(numbers[column], label) for column, label in preview.columns.items()]
        if len(preview.sheets) > 1:
            sheets = [("", "Choose a sheet"), *((name, name) for name in preview.sheets)]
            self._choice("sheet", sheets, preview.sheet, "Sheet")
        for name, found in preview.candidates.items():
            doubt = [(UNDECIDED, "Choose one")] * (len(found) > 1)
            initial = UNDECIDED if doubt else numbers[found[0]] if found else ""
            self._choice(f"column-{name}", [*doubt, ("", "None"), *choices], initial, name)

        self.rule_count = len(options.rules) + SPARE_RULES if kind.name == "coded" else 0
        questions = [(f.name.removeprefix("coded_"),) * 2 for f in preview.fields[1:]]
        rules = [*options.rules, *[Rule("", "", [])] * SPARE_RULES]
        for at, rule in enumerate(rules[: self.rule_count]):
            self._choice(f"question-{at}", [("", ""), *questions], rule.question, "Question")
            self._choice(f"source-{at}", [("", ""), *choices], numbers.get(rule.column), "Column")
            typed = ", ".join(f'"{value}"' if "," in value else value for value in rule.values)
            self.fields[f"values-{at}"] = forms.CharField(
                required=False, initial=typed, label="Values", max_length=10_000
            )
        for name, (label, hint) in kind.options.items():
            value = getattr(options, name)
            field = forms.BooleanField if isinstance(value, bool) else forms.CharField
            self.fields[name] = field(required=False, initial=value, label=label, help_text=hint)

    def _choice(self, name: str, choices: Any, initial: str | None, label: str) -> None:
        self.fields[name] = forms.ChoiceField(
            choices=choices, initial=initial, label=label, required=False
        )

    def matches(self) -> list[dict[str, Any]]:
        usual = {"year", "severity", *self.earlier.columns}
        return [
            {
                "select": self[f"column-{field.name}"],
                "required": field.required,
                "candidates": [self.preview.columns[column] for column in found],
                "cells": self.preview.cells.get(field.name, []),
                "prominent": bool(found or field.required or field.name in usual),
            }
            for field in self.preview.fields
            if (found := self.preview.candidates.get(field.name)) is not None
        ]

    def has_more(self) -> bool:
        return not all(match["prominent"] for match in self.matches())

    def rules(self) -> list[list[forms.BoundField]]:
        parts = ("question", "source", "values")
        return [[self[f"{part}-{at}"] for part in parts] for at in range(self.rule_count)]

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self.kind.options]

    def options(self) -> Options:
        given, columns = self.cleaned_data, list(self.preview.columns)
        rest = {name: given[name] for name in self.kind.options}
        sheet = given.get("sheet", self.earlier.sheet)
        if "sheet" in self.changed_data:  # Another sheet has other columns.
            return Options(sheet=sheet, **rest)

        def column(name: str) -> str:
            return columns[int(given[name])] if given[name] else ""

        corrected = {
            name.removeprefix("column-"): column(name)
            for name in self.changed_data
            if name.startswith("column-") and given[name] != UNDECIDED
        }
        rules = [
            Rule(
                given[f"question-{at}"], column(f"source-{at}"), split_values(given[f"values-{at}"])
            )
            for at in range(self.rule_count)
        ]
        rules = [rule for rule in rules if rule.question or rule.column or rule.values]
        return Options(columns=self.earlier.columns | corrected, sheet=sheet, rules=rules, **rest)
