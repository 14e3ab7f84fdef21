import json

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given, settings

from audit.pages.parts import Scope, figure
from audit.pages.report import html_report, text_report
from audit.pages.sections import SECTIONS
from audit.stats.analysis import analyse
from audit.stats.estimate import Estimate
from audit.stats.findings import TOO_FEW, sum_probabilities, trust_flags
from audit.stats.table import from_table
from tests.references import tables

UNKNOWN = Estimate(reason="unknown")
INPUTS = {"inputs": {"title": "table", "threshold": 0.5, "target": 0.9}}


def estimates(value):
    if isinstance(value, dict):
        yield from [value] * ("estimate" in value)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from estimates(item)


def check(table):
    """Every figure is a number in its interval or has a reason, and every section can be shown."""
    results = json.loads(json.dumps(analyse(table, target=0.9), allow_nan=False)) | INPUTS
    for found in estimates(results):
        assert (
            found["reason"]
            if found["low"] is None
            else (found["low"] - 1e-9 <= found["estimate"] <= found["high"] + 1e-9)
        )
    for question in (None, *results["questions"]):
        assert [part for s in SECTIONS.values() for part in s.parts(Scope(results, question))]
    assert "None" not in text_report(results)
    return results


@settings(max_examples=25)
@given(tables())
def test_any_table_gives_numbers_or_reasons(table):
    check(table)


@pytest.mark.parametrize(
    ("p", "label", "undefined"),
    [
        ([0.01, 0.9] * 20, [0] * 40, {"recall"}),
        ([0.01, 0.2] * 20, [0, 1] * 20, {"precision"}),
        ([0.9], [1], {"kappa"}),
        ([0.7] * 40, [0, 1] * 20, set()),
        ([0] * 40, [0] * 40, {"precision", "recall", "kappa"}),
        ([0.2, 0.9], [np.nan] * 2, {"precision", "recall", "kappa"}),
    ],
    ids=["no positives", "no flags", "one label", "all equal", "all zero", "no labels"],
)
def test_degenerate_cases_are_honest_down_to_the_report(p, label, undefined):
    results = check(from_table(p=p, label=label))
    block = results["overall"]
    assert {
        k for k in ("precision", "recall", "kappa") if block[k]["estimate"] is None
    } == undefined
    assert block["calibration"]["slope"]["reason"]
    assert block["findings"]["flags"]["answer"] not in ("Yes", "Probably")
    report = html_report(results, timezone.now())
    assert ">None" not in report
    assert ">nan" not in report


@pytest.mark.parametrize(
    ("precision", "answer"),
    [
        ((0.97, 0.9, 1), "Yes"),
        ((0.95, 0.8, 1), "Probably"),
        ((0.85, 0.7, 0.93), "Probably not"),
        ((0.3, 0.1, 0.89), "No"),
        ((1, 0.4, 1), TOO_FEW),
    ],
)
def test_only_the_interval_settles_whether_flags_are_trusted(precision, answer):
    assert trust_flags(Estimate(*precision), 100, 0.9).answer == answer


@pytest.mark.parametrize(
    ("precision", "detail"),
    [
        ((0.0, 0.0, 0.214), "No labelled flags are right (0% to 22%)."),
        ((0.5, 0.3, 0.7), "About 50% are right (30% to 70%)."),
        ((1.0, 0.786, 1.0), "All labelled flags are right (78% to 100%)."),
    ],
)
def test_a_share_at_either_end_speaks_of_the_labelled_flags(precision, detail):
    assert trust_flags(Estimate(*precision), 100, 0.9).detail == detail


def test_no_flags_differs_from_no_labelled_flags():
    assert [trust_flags(UNKNOWN, flags, 0.9).answer for flags in (0, 5)] == ["No flags", TOO_FEW]


@pytest.mark.parametrize(
    ("direct", "smoothed", "answer"),
    [
        ((0.1, 0.09, 0.12), None, "Yes"),
        ((0.05, 0.03, 0.08), (0.1, 0.09, 0.11), "No"),
        ((0.2, 0.13, 0.3), None, "No"),
        ((0.05, 0.03, 0.095), None, "Probably not"),
        ((0.1, 0.05, 0.3), (0.1, 0.09, 0.11), "Probably"),
        ((0.1, 0.05, 0.3), (0.06, 0.05, 0.09), "Probably not"),
        ((0.1, 0.05, 0.3), (0.1, 0.05, 0.2), TOO_FEW),
    ],
)
def test_a_model_can_only_lean_on_whether_probabilities_sum(direct, smoothed, answer):
    modelled = Estimate(*smoothed) if smoothed else UNKNOWN
    assert sum_probabilities(0.1, Estimate(*direct), modelled).answer == answer


def test_a_small_figure_does_not_read_as_zero():
    shown = [figure(2e-5, ".4f"), figure(2e-5, ".2%"), figure(0.0), figure(-0.5), figure(None)]
    assert shown == ["<0.0001", "<0.01%", "0.000", "−0.500", "–"]
