import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding.errors import Refusal
from coding.redaction import check_pattern, redact

REMOVED = [
    "Driver <Maria de la Cruz:NAME> (DOB <4/12/1980:DATE>) was not hurt.",
    "Witness: <Okonkwo, Chidi:NAME>, <(512) 555-0142 x12:PHONE>, <c.o@example.org:EMAIL>.",
    "Mr. <Brown:NAME> swerved. Officer <T. O'Neil:NAME> arrived.",
    "Passenger <John Kowalczyk:NAME> was ejected. A medic treated <Kowalczyk:NAME>'s arm.",
    "Driver <Kowalczyk:NAME> stated that he fell asleep.",
    "She died on <March 3rd, 2021:DATE>, and was born <02JAN1950:DATE>.",
    "He lives at <1200 N Main St, Apt 4:ADDRESS>, Waco, TX <76701:ADDRESS>.",
    "TX DL #<12345678:LICENCE>, plate <123 ABC:PLATE>, VIN <1FTFW1ET5DFC10312:VIN>.",
    "See case no. <21-004512:NUMBER> or call <512\u2011555\u20110142:PHONE>.",
]
KEPT = [
    "Unit 1 and V2 were north on IH 35. BAC 0.15. The passenger is 6 months pregnant.",
    "Driver fell asleep. Driver may have had a seizure. Witness saw a deer cross Martin Road.",
    "Driver overcorrected, passenger unbelted. Driver 1 will be cited. Driver ran red light.",
    "A 2015 Ford F150 left the 4 lane road in the 1200 block of Main St at 65 mph at 14:35.",
    "Unit 2 entered Oak Street from FM 1960, 200 feet north of Elm Ave, in the #2 travel lane.",
    "The driver, a 34 year old male, had no license and 3 beers. Damage rating 12-FD-4.",
    "Driver was identified as intoxicated. Officer observed bloodshot eyes and slurred speech.",
    "Driver side airbag deployed. Operator lost consciousness. Cyclist rode on 1/2 a lane.",
    "Unit 1 hit a barb wire fence and a guy wire. A Harley Davidson hit a John Deere.",
]


@pytest.mark.parametrize("style", [str, str.upper])
@pytest.mark.parametrize("marked", REMOVED)
def test_each_detail_is_replaced_by_its_kind(marked, style):
    text = re.sub(r"<(.+?):[A-Z]+>", r"\1", marked)
    expected = re.sub(r"<.+?:([A-Z]+)>", r"[\1]", marked)
    assert redact(style(text)) == style(expected)


@pytest.mark.parametrize("style", [str, str.upper, str.lower])
@pytest.mark.parametrize("text", KEPT)
def test_what_coding_needs_is_kept(text, style):
    assert redact(style(text)) == style(text)


def test_a_study_pattern_ignores_case_and_does_not_unmask_what_it_overlaps():
    text = "ZQ-7 hit Zq-8. Call 512-555-0142."
    assert redact(text, [r"zq-\d", "Call 512"]) == "[REDACTED] hit [REDACTED]. [REDACTED]."


def test_a_backtracking_pattern_finishes():
    assert redact("x" * 50_000 + "!", ["(x+)+y"]) == "x" * 50_000 + "!"


def test_past_the_limit_on_matches_the_rest_is_hidden():
    assert redact("q " * 600 + "end", ["q"]) == "[REDACTED] " * 500 + "[REDACTED]"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "missing \\)"),
        ("(?<=a)b", "look-around"),
        ("", "empty text"),
        ("a*", "empty text"),
        (r"\b", "empty text"),
        (r"\pL{100}", "too complex"),
        ("a" * 2001, "at most"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_cause(pattern, cause):
    with pytest.raises(Refusal, match=cause):
        check_pattern(pattern)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=[])), st.text())
def test_no_surrounding_text_uncovers_a_phone_number(before, after):
    assert "555-0142" not in redact(f"{before} call 512-555-0142 today {after}")
