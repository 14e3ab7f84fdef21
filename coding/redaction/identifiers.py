"""Details that have a shape: dates, phone numbers, addresses, and licence-like numbers."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import re2

from coding.redaction.patterns import Span
from coding.redaction.words import STREET_TYPES, is_street_name, look_up, rare_street_types

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY = r"(?:3[01]|[12]\d|0?[1-9])"
NTH = rf"{DAY}(?:st|nd|rd|th)?"
YEAR = r"(?:19|20)\d\d"
# What may stand between a label and its value, as in "DL no. is: TX #".
LINK = r"(?:[\s:#=,.(\"'/-]|\b(?:numbers?|num|nbr|no|is|was|of|as|id|reads?|being|under)\b)*"
STATE = r"(?:(?:(?-i:[A-Z][a-z]+)|[a-z]{2}|texas)\b[\s:#/,)-]+)?"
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


def _is_plate(match: Any) -> bool:
    """A plate in two halves has a digit, and no word of the sentence for a half."""
    halves = re.split("[ •]", match[1])
    if len(halves) == 1:
        return _is_code(match)
    return (
        len(match[1]) > 5
        and any(map(str.isdigit, match[1]))
        and not any(
            half.isalpha() and (len(half) > 4 or look_up(half.lower()).reserved and len(half) > 1)
            for half in halves
        )
        and not _NOT_A_CODE.fullmatch(match[1])
    )


def _is_not_fraction(match: Any) -> bool:
    return match[1] not in {"1/2", "1/3", "2/3", "1/4", "3/4"}


def _rule(kind: str, pattern: str, accept: Callable[[Any], bool] = bool) -> tuple[str, Any, Any]:
    """Group 1 of `pattern` is the detail. RE2 has no look-around, so `accept` does that work."""
    return kind, re2.compile(f"(?i){pattern}"), accept


@cache
def _rules() -> list[tuple[str, Any, Any]]:
    """Where two rules find the same span, the first names it."""
    return [
    _rule("EMAIL", r"([\pL\d_][\pL\d_.%+'-]*@[\pL\d-]+(?:\.[\pL\d-]+)+)"),
    _rule(
        "DATE",
        rf"\b({DAY}(?:/{DAY}/|-{DAY}-|\.{DAY}\.)(?:{YEAR}|\d\d)\b"
        rf"|{YEAR}[-/.]{DAY}[-/.]{DAY}(?:\b|T\d\d)"
        rf"|{MONTH}[.\s-]+(?:the\s+)?{NTH}\b(?:(?:,?\s+|[,-]|\s+of\s+)(?:{YEAR}|'\d\d)\b)?"
        rf"|{NTH}(?:\s+day)?(?:\s+of)?[\s/-]*{MONTH}[.,\s/-]*(?:{YEAR}|\d\d)\b"
        rf"|{DAY}(?:st|nd|rd|th)(?:\s+day)?(?:\s+of)?\s+{MONTH}\b"
        rf"|{MONTH}[.,]?\s+(?:of\s+)?{YEAR}\b|(?:0[1-9]|1[0-2])/{YEAR}\b)",
    ),
    _rule("DATE", rf"\b(?:on|dated?)[:\s]+((?:1[0-2]|0?[1-9])/{DAY})\b", _is_not_fraction),
    _rule("DATE", rf"\b(?:d\.?o\.?b|birth|birthdate|born(?:\s+[io]n)?)\b{LINK}(\d\d?[ /-]\d\d?[ /-]\d+|\d{{4,8}})\b"),
    _rule("LICENCE", rf"\b(?:(?:[a-z]{{2}}|[ct])?dl|dln|oln|d[./]l|lic(?:en[sc]e)?|permit|id\s+card)(?:\b|#){LINK}{STATE}({SPACED_CODE})", _is_code),
    *(
        _rule("PLATE", rf"\b(?:(?:tx)?lpn?|l[./]p|plates?|tags?|reg|registration|bearing|displaying|licen[sc]e)\b{LINK}{state}({value})", _is_plate)
        for state in ("", STATE.removesuffix("?"))
        for value in (CODE, r"[a-z0-9]{1,4}[ •][a-z0-9]{1,6}\b")
    ),
    _rule("PLATE", r"\b(?:plates?|tags?|lp)\s*(?:#|no\.|number)?[:\s]*\"([a-z0-9 -]{2,8})\""),
    _rule("VIN", rf"\b(?:vin|serial|identification)\b{LINK}(?:ending\s+(?:in\s+)?)?({CODE})", _is_code),
    _rule("VIN", r"\b([a-hj-npr-z0-9]{13}\d{4})\b"),
    _rule("NUMBER", rf"\b(?:case|report|rpt|incident|cad|cfs|citations?|ticket|summons|policy|claim|badge|event|warrant|booking|file|docket|ref|reference|record|ssn?|id|run|kit)\b{LINK}({SPACED_CODE})", _is_code),
    _rule("PHONE", r"((?:(?:\+|\b)(?:00)?1[\s.-]?\(?\d{3}\)?[\s./-]*\d{3}[\s.-]*\d{4}|(?:\(\d{3}\)|\b\d{3})[\s./-]*\d{3}[\s.-]*\d{4}|\+\d[\d -]{7,16}\d)(?:\s*(?:x|ext\.?\s*)\d{1,5})?)\b"),
    _rule("PHONE", r"\b([2-9]\d\d-\d{4})\b", _is_code),
    _rule("ADDRESS", rf"\b(\d{{1,6}}(?:-?[a-z])?\s+{STREET_NAME}(?:{STREET_TYPES})\b{APARTMENT})", _is_address),
    _rule("ADDRESS", rf"\b(\d{{3,6}}\s+{STREET_NAME}(?:{rare_street_types()})\b{APARTMENT})", _is_address),
    _rule("ADDRESS", rf"\b(?:at|of|outside|from)\s+(\d{{3,5}}\s+(?:[nsew]\.?\s+)?(\pL{{3,}}){APARTMENT})", _is_bare_address),
    _rule("ADDRESS", rf"\b(\d{{3,6}}\s+(?:[nsew]\.?\s+)?(?:{ROUTE}|(?:county|state|us)\s+(?:road|rd|highway|hwy))[\s-]+\d+)\b", _stands_alone),
    _rule("ADDRESS", rf"\b(?:address|(?:resid|liv)(?:es?|ed|ing|ence)\s+at)\b{LINK}(\d{{1,6}}(?:\s+[nsew]\b\.?)?\s+\pL+(?:\s+(?-i:[A-Z][a-z]+))*{APARTMENT})"),
    _rule("ADDRESS", r"\b((?:p\.?\s?o\.?\s*box|apt|apartment)[.#\s]*[a-z]?\d+[a-z]?)\b"),
    _rule("ADDRESS", r"(?:,\s*(?:[a-z]{2}|(?-i:[A-Z][a-z]+))|\b(?:tx|texas|zip(?:\s+code)?)):?,?\s+(\d{5}(?:-\d{4})?)\b", _is_code),
    _rule("PLATE", r"\b((?-i:[A-Z]{3}-?\d{4}|\d[A-Z]{3}\d{3}))\b", _is_code),
    _rule("NUMBER", r"\b((?:[a-z0-9]+-)*[a-z]*\d{6}[a-z0-9]*(?:-[a-z0-9]+)*|\d{3}[- ]\d\d[- ]\d{4}|[a-z]*\d{2,4}-\d{5})\b", lambda match: _is_code(match) and _stands_alone(match)),
]  # fmt: skip


def find_identifiers(text: str) -> Iterator[Span]:
    for kind, pattern, accept in _rules():
        for match in pattern.finditer(text):
            if accept(match):
                yield *match.span(1), kind
