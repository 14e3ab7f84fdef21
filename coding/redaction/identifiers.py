"""Details that have a shape: dates, phone numbers, addresses, and licence-like numbers."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any

import re2

from coding.redaction.patterns import Span
from coding.redaction.words import STREET_TYPES, is_street_name, look_up, rare_street_types

# A kind, a pattern whose group 1 is the detail, and a test that stands in for RE2's missing
# look-around.
Rule = tuple[str, str, Callable[[Any], bool]]

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY = r"(?:3[01]|[12]\d|0?[1-9])"
NTH = rf"{DAY}(?:st|nd|rd|th)?"
YEAR = r"(?:19|20)\d\d"
# What may stand between a label and its value, as in "DL no. is: TX #".
LINK = r"(?:[\s:#=,.(\"'/-]|\b(?:numbers?|num|nbr|no|is|was|of|as|id|reads?|being|under)\b)*"
PROPER = r"(?-i:[A-Z][a-z]+)"
STATE = rf"(?:{PROPER}|[a-z]{{2}}|texas)\b[\s:#/,)-]+"
CODE = r"(?:[a-z0-9*]+[-/])*[a-z*]*\d[a-z0-9*]*(?:[-/][a-z0-9]+)*"
SPACED_CODE = rf"{CODE}(?: \d{{3,}}\b)*"
APARTMENT = r"(?:\.?,?\s+(?:apt|apartment|suite|ste|lot|trlr)\b[.#\s]*[a-z]?\d+[a-z]?\b)?"
STREET_NAME = r"((?:(?:\pL[\pL'.-]*|\d+(?:st|nd|rd|th))\s+){1,4}?)"
ROUTE = r"(?:ih|i|us|sh|sr|fm|rm|rr|cr|pr|hwy|rte?|route|highway|interstate|loop|spur)"

_MEASURE = re.compile(
    r"\s*(?:-\s*)?(?:feet|foot|ft|mph|km|kph|miles?|meters?|yards?|lbs?|pounds|kg|block|blk"
    r"|hours|hrs|gallons|degrees|dollars)\b",
    re.I,
)
_NUMBERED_THING = re.compile(
    rf"(?:\b(?:{ROUTE}|unit|veh|vehicle|driver|lane|exit|marker|road|rd)[\s#.-]*|[$.#])$", re.I
)
_NOT_A_CODE = re.compile(
    rf"(?:{ROUTE}|unit|veh|ram|bac)[- ]?\d{{1,4}}[nsew]?b?|{YEAR}|(?:at|on|in|to|and|a|the) \d+",
    re.I,
)


def _is_code(match: Any) -> bool:
    value = match[1]
    return (
        len(value) >= 4
        and sum(map(str.isdigit, value)) >= (1 if len(value) > 5 else 3)
        and not re.search(r"[a-z]{6}", value, re.I)
        and not _NOT_A_CODE.fullmatch(value)
        and not _MEASURE.match(match.string, match.end(1))
    )


def _stands_alone(match: Any) -> bool:
    """Whether a number is free of a label before it, as "Unit 1" and "FM 1960" are not."""
    start = match.start(1)
    return not _NUMBERED_THING.search(match.string, max(0, start - 16), start)


def _is_address(match: Any) -> bool:
    return _stands_alone(match) and is_street_name(match[2].replace(".", "").split())


def _is_bare_address(match: Any) -> bool:
    """An address with no "Street", such as 1200 N Main."""
    word = look_up(match[2].lower())
    return _is_address(match) and not word.reserved and (match[2].istitle() or word.listed)


def _is_rare_address(match: Any) -> bool:
    """Many street types are plain words, as in "3 cars crossing", so a low number needs a name."""
    named = match[2].istitle() or not look_up(match[2].split()[-1].lower()).ordinary
    return _is_address(match) and (named or match[1][:3].isdigit())


def _is_plate(match: Any) -> bool:
    """A plate in two halves has a digit, and no word of the sentence for a half."""
    halves = re.split("[ •]", match[1].lower())
    if len(halves) == 1:
        return _is_code(match)
    words = [half for half in halves if half.isalpha()]
    return (
        len(match[1]) > 5
        and len(words) < 2
        and not any(len(word) > 4 or look_up(word).reserved for word in words if len(word) > 1)
        and not _NOT_A_CODE.fullmatch(match[1])
        and not _MEASURE.match(match.string, match.end(1))
    )


def _is_unlabelled_plate(match: Any) -> bool:
    word = look_up(re.sub("[^a-z]", "", match[1].lower()))
    return _is_plate(match) and _stands_alone(match) and not (word.ordinary or word.listed)


def _is_not_fraction(match: Any) -> bool:
    return match[1] not in {"1/2", "1/3", "2/3", "1/4", "3/4"}


def _dates() -> Iterator[Rule]:
    forms = (
        rf"{DAY}(?:/{DAY}/|-{DAY}-|\.{DAY}\.)(?:{YEAR}|\d\d)",
        rf"{YEAR}[-/.]{DAY}[-/.]{DAY}(?:T\d\d)?",
        rf"{MONTH}[.\s-]+(?:the\s+)?{NTH}\b(?:(?:,?\s+|[,-]|\s+of\s+)(?:{YEAR}|'\d\d))?",
        rf"{NTH}(?:\s+day)?(?:\s+of)?[\s/-]*{MONTH}[.,\s/-]*(?:{YEAR}|\d\d)",
        rf"{DAY}(?:st|nd|rd|th)(?:\s+day)?(?:\s+of)?\s+{MONTH}",
        rf"{MONTH}[.,]?\s+(?:of\s+)?{YEAR}|(?:0[1-9]|1[0-2])/{YEAR}",
    )
    yield "DATE", rf"\b({'|'.join(forms)})\b", bool
    yield "DATE", rf"\b(?:on|dated?)[:\s]+((?:1[0-2]|0?[1-9])/{DAY})\b", _is_not_fraction
    born = r"d\.?o\.?b|birth|birthdate|born(?:\s+[io]n)?"
    yield "DATE", rf"\b(?:{born})\b{LINK}(\d\d?[ /-]\d\d?[ /-]\d+|\d{{4,8}})\b", bool


def _labelled_numbers() -> Iterator[Rule]:
    licence = r"(?:[a-z]{2}|[ct])?dl|dln|oln|d[./]l|lic(?:en[sc]e)?|permit|id\s+card"
    yield "LICENCE", rf"\b(?:{licence})\b{LINK}(?:{STATE})?({SPACED_CODE})", _is_code
    plate = r"(?:tx)?lpn?|l[./]p|plates?|tags?|reg|registration|bearing|displaying|licen[sc]e"
    for value in (CODE, r"[a-z0-9]{1,4}[ •][a-z0-9]{1,6}\b"):
        for state in ("", STATE):
            yield "PLATE", rf"\b(?:{plate})\b{LINK}{state}({value})", _is_plate
        yield "PLATE", rf"\b({value})\)?\s+(?:as|was|is|for)\s+\w+\s+(?:{plate})\b", _is_plate
    yield "PLATE", rf"\b(?:{plate})\s*(?:#|no\.|number)?[:\s]*\"([a-z0-9 -]{{2,8}})\"", bool
    vin = r"vin|serial|identification"
    yield "VIN", rf"\b(?:{vin})\b{LINK}(?:ending\s+(?:in\s+)?)?({CODE})", _is_code
    other = (
        "case|report|rpt|incident|cad|cfs|citations?|ticket|summons|policy|claim|badge|event"
        "|warrant|booking|file|docket|ref|reference|record|ssn?|id|run|kit"
    )
    yield "NUMBER", rf"\b(?:{other})\b{LINK}({SPACED_CODE})", _is_code


def _contacts() -> Iterator[Rule]:
    yield "EMAIL", r"([\pL\d_][\pL\d_.%+'-]*@[\pL\d-]+(?:\.[\pL\d-]+)+)", bool
    area = r"(?:\+|\b)(?:00)?1[\s.-]?\(?\d{3}\)?|\(\d{3}\)|\b\d{3}"
    number = rf"(?:{area})[\s./-]*\d{{3}}[\s.-]*\d{{4}}|\+\d[\d -]{{7,16}}\d"
    yield "PHONE", rf"((?:{number})(?:\s*(?:x|ext\.?\s*)\d{{1,5}})?)\b", bool
    yield "PHONE", r"\b([2-9]\d\d-\d{4})\b", _is_code


def _addresses() -> Iterator[Rule]:
    house, side = r"\d{1,6}(?:-?[a-z])?\s+", r"(?:[nsew]\.?\s+)?"
    for types, accept in ((STREET_TYPES, _is_address), (rare_street_types(), _is_rare_address)):
        yield "ADDRESS", rf"\b({house}{STREET_NAME}(?:{types})\b{APARTMENT})", accept
    bare = rf"\d{{3,5}}\s+{side}(\pL{{3,}}){APARTMENT}"
    yield "ADDRESS", rf"\b(?:at|of|outside|from)\s+({bare})", _is_bare_address
    route = rf"(?:{ROUTE}|(?:county|state|us)\s+(?:road|rd|highway|hwy))[\s-]+\d+"
    yield "ADDRESS", rf"\b(\d{{3,6}}\s+{side}{route})\b", _stands_alone
    home, street = r"address|(?:resid|liv)(?:es?|ed|ing|ence)\s+at", rf"\pL+(?:\s+{PROPER})*"
    yield "ADDRESS", rf"\b(?:{home})\b{LINK}({house}{side}{street}{APARTMENT})", bool
    yield "ADDRESS", r"\b((?:p\.?\s?o\.?\s*box|apt|apartment)[.#\s]*[a-z]?\d+[a-z]?)\b", bool
    state = rf",\s*(?:[a-z]{{2}}|{PROPER})|\b(?:tx|texas|zip(?:\s+code)?)"
    yield "ADDRESS", rf"(?:{state}):?,?\s+(\d{{5}}(?:-\d{{4}})?)\b", _is_code


def _unlabelled_numbers() -> Iterator[Rule]:
    yield "VIN", r"\b([a-hj-npr-z0-9]{13}\d{4})\b", bool
    yield "PLATE", r"\b((?-i:[A-Z]{3}-?\d{4}|\d[A-Z]{3}\d{3}))\b", _is_code
    short = r"[A-Z]{3}[ -]?\d{3,4}|\d{3}[ -]?[A-Z]{3}"
    yield "PLATE", rf"\b((?-i:{short}))\b", _is_unlabelled_plate
    long = r"(?:[a-z0-9]+-)*[a-z]*\d{6}[a-z0-9]*(?:-[a-z0-9]+)*"
    grouped = r"\d{3}[- ]\d\d[- ]\d{4}|[a-z]*\d{2,4}-\d{5}"
    yield "NUMBER", rf"\b({long}|{grouped})\b", _is_code


@cache
def _rules() -> list[tuple[str, Any, Callable[[Any], bool]]]:
    """Where two rules find the same span, the first names it."""
    rules = chain(_dates(), _labelled_numbers(), _contacts(), _addresses(), _unlabelled_numbers())
    return [(kind, re2.compile(f"(?i){pattern}"), accept) for kind, pattern, accept in rules]


def find_identifiers(text: str) -> Iterator[Span]:
    for kind, pattern, accept in _rules():
        for match in pattern.finditer(text):
            if accept(match):
                yield match.start(1), match.end(1), kind
