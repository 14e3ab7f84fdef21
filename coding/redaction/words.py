"""What is known of a single word: an ordinary word, somebody's name, or both."""

import json
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

STREET_TYPES = (
    "street|st|avenue|ave|av|road|rd|drive|dr|lane|ln|boulevard|blvd|court|ct|circle|cir|place|pl"
    "|way|parkway|pkwy|highway|hwy|freeway|fwy|expressway|expy|trail|trl|terrace|ter|loop|pike"
    "|turnpike|plaza|square|sq|cove|cv|crossing|xing|alley|path|pass|run|row|bend|ridge|creek"
)
_NEVER_IN_STREET_NAMES = frozenset(
    "a an the and or of on onto in into at to from for by with was were is had has off near when "
    "as but that it its his her their did not left lane lanes way foot feet ft mile miles meter "
    "meters metres yards mph km kph block blk hours hrs degree degrees am pm wheel leg year years "
    "unit vehicle car cars ran hit struck drove went".split()
)
_ENDINGS = ("s", "es", "d", "ed", "ing", "ly", "er")
_ORDINARY_ENDINGS = (
    "ed",
    "ing",
    "ly",
    "tion",
    "sion",
    "ment",
    "ness",
    "ous",
    "ive",
    "able",
    "bound",
)


@dataclass(frozen=True)
class Word:
    ordinary: bool
    given: bool
    surname: bool

    @property
    def listed(self) -> bool:
        return self.given or self.surname


@lru_cache(maxsize=50_000)
def look_up(word: str) -> Word:
    """`word` is in lower case."""
    ordinary, given, surnames = _lists()
    if "-" in word:
        parts = [look_up(part) for part in word.split("-")]
        plain = all(part.ordinary for part in parts) or not any(
            part.listed and not part.ordinary for part in parts
        )
        return Word(plain, not plain and parts[0].given, not plain)
    if word in given or word in surnames:
        return Word(word in ordinary, word in given, word in surnames)
    stems = [word, *(word.removesuffix(ending) for ending in _ENDINGS)]
    known = not word or word.endswith((*_ORDINARY_ENDINGS, "n't")) or not ordinary.isdisjoint(stems)
    return Word(known, False, False)


def is_street_name(words: list[str]) -> bool:
    """Whether the words between a number and "Street" name one, and are not a clause."""
    return not any(
        word.lower() in _NEVER_IN_STREET_NAMES
        or word.lower().endswith("-lane")
        or (word.lower().endswith("ed") and len(word) > 5 and not word.istitle())
        for word in words
    )


@cache
def _lists() -> tuple[set[str], set[str], set[str]]:
    people = [_mimesis(locale, "person") for locale in ("en", "es-mx", "es")]
    given = {name.lower() for lists in people for sex in lists["names"].values() for name in sex}
    surnames = {name.lower() for lists in people for name in lists["surnames"]}
    ordinary = set(_mimesis("en", "text")["words"]) - given - surnames
    ordinary |= set(Path(__file__).with_name("ordinary.txt").read_text(encoding="utf-8").split())
    return ordinary, given, surnames


def _mimesis(locale: str, topic: str) -> Any:
    """Mimesis only hands out random picks, so its lists are read from its files."""
    path = distribution("mimesis").locate_file(f"mimesis/datasets/{locale}/{topic}.json")
    return json.loads(path.read_text(encoding="utf-8"))
