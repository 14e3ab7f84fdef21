"""The `keywords` scorer: 1 where a question's family of regular expressions matches, else 0.

Patterns run on RE2, whose time is linear in the text whatever the pattern.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coding.errors import Refusal
from coding.scoring.answers import Questions
from coding.scoring.scorer import Scored

# The words between are a closed list, since "could not avoid the deer" denies no deer.
DENIAL = (
    r"\b(?:no|not|never|nor|neither|denie[ds]|without|negative for|ruled out|\w+n['’]t) "
    r"(?:(?:an?|any|the|his|her|their|of|or|on|to|be|been|being|have|had|having|was|is|that|s?he"
    r"|they|signs?|evidence|indications?|indicators?|odor|smell|use|using|appear(?:ed)?|apparent"
    r"|obvious|known|suspected|show(?:ed)?|feel|felt|report(?:ed)?|find|observed?|detect(?:ed)?) )*"
)


@dataclass(frozen=True)
class Family:
    """A hit is a match that is left once the phrases to ignore have been struck out."""

    match: str
    ignore: str = ""

    def hits(self, texts: pa.Array) -> NDArray[np.bool_]:
        found = _matches(texts, self.match)
        if self.ignore and found.any():
            rest = pc.replace_substring_regex(texts.filter(found), self.ignore, " ~ ")
            found[found.copy()] = _matches(rest, self.match)
        return found

    def mask(self, texts: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(texts, rf"\w*(?:{self.match})\w*", " ")


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.array(pc.match_substring_regex(texts, pattern).fill_null(False))


def single_spaced(texts: pa.Array) -> pa.Array:
    """Lets a space in a pattern stand for a line break or a run of spaces."""
    return pc.replace_substring_regex(texts, r"[\s\xa0]{2,}|[\t\n\r\xa0]", " ")


def read_family(name: str, given: Any) -> Family:
    """From a list of patterns, or from `{"match": [...], "ignore": [...], "negation": true}`."""
    spec = given if isinstance(given, Mapping) else {"match": given}
    if unknown := set(spec) - {"match", "ignore", "negation"}:
        raise Refusal(f"The keywords for {name} have an unknown key: {min(unknown)}.")
    match, ignore = (_patterns(name, spec.get(key, [])) for key in ("match", "ignore"))
    if not match:
        raise Refusal(f"The keywords for {name} have no pattern to match.")
    if spec.get("negation"):
        any_match = "|".join(match)
        ignore.append(rf"{DENIAL}(?:{any_match})(?:\w*(?:,? n?or|/) ?(?:{any_match}))*")
    return Family(f"(?i){'|'.join(match)}", f"(?i){'|'.join(ignore)}" if ignore else "")


def _patterns(name: str, given: Any) -> list[str]:
    patterns = [given] if isinstance(given, str) else given
    if not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
        raise Refusal(f"The keywords for {name} must be a list of patterns.")
    for pattern in patterns:
        which = f"The keyword pattern {pattern!r} for {name}"
        if "\b" in pattern:
            raise Refusal(rf"{which} holds a backspace. In JSON, write \b as \\b.")
        try:
            matches_nothing = _matches(pa.array([""]), f"(?:{pattern})")[0]
        except pa.ArrowInvalid as error:
            raise Refusal(f"{which} is not in RE2's syntax: {error}.") from None
        if matches_nothing:
            raise Refusal(f"{which} matches an empty text.")
    return [f"(?:{pattern})" for pattern in patterns]


def families(questions: Questions) -> dict[str, Family]:
    """Those of the questions that have `keywords`."""
    return {n: read_family(n, q["keywords"]) for n, q in questions.items() if q.get("keywords")}


@dataclass(frozen=True)
class Keywords:
    families: Mapping[str, Family]

    def score(self, texts: pa.Array) -> Iterator[Scored]:
        spaced = single_spaced(texts)
        hits = {name: f.hits(spaced).astype(np.float64) for name, f in self.families.items()}
        yield Scored(range(len(texts)), hits)
