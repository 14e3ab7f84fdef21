"""People's names, where the text marks them.

In capitals, DRIVER JOHN FELL and DRIVER FELL ASLEEP look alike, and hiding the second would
change a verdict. So a run of words counts as a name only on evidence: a title, a role or a verb
beside it, mixed case, or the lists of names. A name found once is hidden everywhere in the text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from coding.redaction.patterns import Span
from coding.redaction.words import STREET_TYPES, Word, look_up

MAX_WORDS = 5
_ROLE = (
    r"(?:driver|drvr?|operator|passenger|occupant|witness(?:es)?|wit|pedestrian|(?:bi|motor)?cyclist"
    r"|rider|owner|victim|suspect|subject|complainant|caller|patient|deceased|decedent|juvenile"
    r"|child|son|daughter|mother|father|wife|husband|spouse|brother|sister|(?:boy|girl)?friend"
    r"|parent|guardian|neighbou?r|resident|employee|manager|nurse|paramedic|medic|emt|kin|party"
    r"|grand(?:mother|father|parent|son|daughter|child)|aunt|uncle|nephew|niece|cousin|fiancee?"
    r"|roommate|co-?worker|homeowner|bystander|motorist|student|infant|toddler|girl|boy|woman|man"
    r"|male|female|old|[dpw]-?\d|r/?[op])"
)
_TITLE_BEFORE = re.compile(
    r"\b(?:(?:mrs?|ms|miss|officer|ofcr?|trooper|tpr|deputy|dep|sgt|sergeant|cpl|corporal|lieutenant"
    r"|detective|det|investigator|inv|capt|captain|chief|sheriff|constable|judge|peace|doctor|named)\.?"
    r"|(?:by|with|to|and)\s+(?:dr|lt)\.?|name(?:\s+(?:is|was|as|of)|\s*:))\s*$",
    re.I,
)
_ROLE_BEFORE = re.compile(
    rf"\b(?:{_ROLE}(?:\s+(?:of|in))?(?:\s+(?:unit|vehicle|veh|[uv]))?(?:\s+of\s+the\s+\w+)?(?:(?<=wit)\.)?\s*#?\s*\d?"
    r"(?:\s+(?:was|is|info|information))?"
    r"|(?:unit|vehicle|veh|[uv])\s*#?\d(?=\s*[(,:])|dr|lt"
    r"|(?:identified|known)(?:\s+\S+){0,7}\s+as|(?:driven|operated|owned|occupied|signed|ridden"
    r"|witnessed|pronounced|reported|drawn)\s+by|(?:registered|belong\w+|released|issued|spoke"
    r"|talked)\s+(?:to|with)|contact\s+with|according\s+to|interviewed|notified|arrested|cited|met"
    r"|located|placed|contacted|asked|questioned)"
    r"\s*(?P<mark>[,:(\"/-]*)\s*$",
    re.I,
)
_PERSON_AFTER = re.compile(
    rf"\s*[,(/-]\s*(?:(?:the\s+|an?\s+|unit\s+\d\s+)?{_ROLE}\b|\(?\d{{2,3}}[-/.,)])"
    r"|[\s,(]+(?:and\s+h(?:is|er)\b|d\.?o\.?b\b|date\s+of\s+birth|age\b|who\b|[wbh]/[mf]\b"
    r"|phone|lives|resides|\d\d?\s*y/?o|stated|states|said|says|advised|told|admitted|claimed|complained"
    r"|reported|related|explained|refused|witnessed|was\s+(?:driving|operating|riding|walking"
    r"|seated|transported|taken|arrested|cited|issued|pronounced|ejected|treated|injured))",
    re.I,
)
_PLACE_AFTER = re.compile(
    rf" (?:jr\.? )?(?:{STREET_TYPES}|county|hospital|memorial|medical|bridge|school|towing|wrecker"
    r"|police|fire|ems|airport|river)\b",
    re.I,
)
_WORD = re.compile(r"\b[^\W\d_]{1,30}(?:-[^\W\d_]{1,30}|'[^\W\d_]{2,30}|'[tT]){0,3}\b(?<!'[sS])")
_THING_BEFORE = re.compile(r"\b(?:on|onto|in|into|at|near|toward|an?|the|\d{4})\s+$", re.I)
_SENTENCE_START = re.compile(r"(?:^|\n|[^A-Z][.!?])\s*$")
_PARTICLES = frozenset(
    {"de", "del", "la", "van", "von", "der", "al", "bin", "jr", "sr", "ii", "iii"}
)


@dataclass(slots=True)
class Token:
    start: int
    end: int
    text: str
    word: Word
    minor: bool  # an initial or a particle: part of a name, but never one by itself
    solid: bool  # cannot be taken for a word of the sentence


def find_names(text: str) -> Iterator[Span]:
    runs = list(_runs(text))
    marked = [name for run in runs if (name := _marked_name(run, text))]
    seen = {token.text.lower() for name in marked for token in name if token.solid}
    seen |= {
        name[-1].text.lower() for name in marked if name[-1].text.istitle() and not name[-1].minor
    }
    for name in marked:
        yield name[0].start, name[-1].end, "NAME"
    for run in runs if seen else ():
        for token in run:
            if token.text.lower() in seen:
                yield token.start, token.end, "NAME"


def _runs(text: str) -> Iterator[list[Token]]:
    """Stretches of adjacent words that could each be part of a name."""
    caseless = text.islower()
    run: list[Token] = []
    for match in _WORD.finditer(text):
        spelling = match[0]
        if spelling.islower() and not caseless and spelling not in _PARTICLES:
            continue
        start, lower = match.start(), spelling.lower()
        word = look_up(lower)
        minor = (len(spelling) == 1 or lower in _PARTICLES) and (
            lower not in ("a", "i") or text.startswith(".", start + 1)
        )
        proper = spelling.istitle() and not _SENTENCE_START.search(text, max(0, start - 8), start)
        proper = proper or (bool(run) and _expects_surname(run[-1], text, start, lower))
        solid = not minor and not (word.reserved if proper else word.ordinary)
        if not (solid or minor or word.listed):
            continue
        token = Token(start, match.end(), spelling, word, minor, solid)
        if run and (len(run) == MAX_WORDS or not _joins(run, token, text)):
            yield run
            run = []
        run.append(token)
    if run:
        yield run


def _expects_surname(previous: Token, text: str, start: int, word: str) -> bool:
    """After JOHN or "J.", LISTER is a name although it looks like English."""
    gap = text[previous.end : start] if start - previous.end < 3 else ""
    if previous.minor:
        return gap == ". " and not word.endswith("ed")
    opened = gap == " " and previous.solid and previous.word.given
    return opened and not word.endswith(("ed", "ing", "n't"))


def _joins(run: list[Token], token: Token, text: str) -> bool:
    gap = text[run[-1].end : token.start]
    if gap.strip() == ",":  # SMITH, JOHN
        return len(run) == 1 and (token.solid or token.word.given)
    return gap.isspace() or (gap.strip() == "." and len(run[-1].text) == 1)


def _marked_name(run: list[Token], text: str) -> list[Token]:
    """The part of a run that the text marks as a name, if any."""
    while len(run) > 1 and _is_tail(run[-1], run[-2]):
        run = run[:-1]
    for first in range(len(run)):
        name = run[first:]
        if _is_name(name, text):
            while first and run[first - 1].solid:
                first -= 1
            return run[first:]
    return []


def _is_tail(token: Token, previous: Token) -> bool:
    """Whether the last word of a run belongs to the sentence: JOHN SMITH WILL, but JOHN BROWN."""
    if token.minor:
        return token.text.islower()
    if token.solid or token.text.istitle():
        return False
    return not (
        token.word.surname and (previous.minor or not previous.word.surname or previous.word.given)
    )


def _is_name(name: list[Token], text: str) -> bool:
    words = [token for token in name if not token.minor]
    if not words:
        return False
    start, end = name[0].start, name[-1].end
    solid = [token for token in words if token.solid]
    cased = all(token.text[0].isupper() and not token.text.isupper() for token in words)
    if _TITLE_BEFORE.search(text, max(0, start - 20), start):
        return bool(solid) or cased or words[0].word.surname
    full = len(words) > 1 and words[0].word.given and words[-1].word.surname
    if not (solid or full or cased) or _PLACE_AFTER.match(text, end):
        return False
    listed = full or any(token.word.listed for token in solid)
    before = _ROLE_BEFORE.search(text, max(0, start - 60), start)
    after = _PERSON_AFTER.match(text, end)
    if before:
        set_off = before["mark"] and text[end : end + 1] in ",)("
        if len(name) > 1:
            return bool(listed or cased or after or set_off) or len(solid) > 1
        return listed or (not name[0].word.ordinary and bool(cased or after))
    if after:
        return listed or len(solid) > 1
    initialled = len(name) > 2 and name[1].minor and text.startswith(".", name[1].end)
    if len(words) < 2 or not solid:
        return False
    if full or initialled or (words[0].word.given and (cased or len(solid) == len(words))):
        return True
    if _THING_BEFORE.search(text, max(0, start - 12), start):  # on Piney Knob, a Kenworth Aerocab
        return False
    unknown = sum(not token.word.ordinary for token in words)
    return unknown == len(words) and (cased or listed)
