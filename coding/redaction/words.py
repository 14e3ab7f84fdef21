"""What is known of a single word: an ordinary word, somebody's name, or both."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

STREET_TYPES = (
    "street|st|avenue|ave|av|road|rd|drive|dr|lane|ln|boulevard|blvd|court|ct|circle|cir|place|pl"
    "|way|parkway|pkwy|highway|hwy|freeway|fwy|expressway|expy|trail|trl|terrace|ter|loop|pike"
    "|turnpike|plaza|square|sq|cove|cv|xing|alley|trce|hts|bend|annex|arcade"
)
_NEVER_IN_STREET_NAMES = re.compile(
    r"an?|the|and|or|of|on|onto|in|into|at|to|from|for|by|with|was|were|is|had|has|off|near|when|as"
    r"|but|that|its?|his|her|their|did|not|left|.*lanes?|way|foot|feet|ft|miles?|meters?|metres"
    r"|yards|mph|km|kph|block|blk|hours|hrs|degrees?|am|pm|wheel|leg|years?|unit|vehicle|cars?|ran"
    r"|hit|struck|drove|went|ford|chevrolet|chevy|dodge|toyota|honda|nissan|jeep|gmc|pickup|truck"
    r"|sedan|suv|(?-i:[a-z]{4,}ed|[A-Z]{4,}ED)",
    re.I,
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
    ordinary: bool  # English, to judge by a list and by its ending
    reserved: bool  # so usual in a crash report that a capital letter does not make it a name
    given: bool
    surname: bool

    @property
    def listed(self) -> bool:
        return self.given or self.surname


@lru_cache(maxsize=50_000)
def look_up(word: str) -> Word:
    """`word` is in lower case."""
    reserved, ordinary, given, surnames = _lists()
    if "-" in word:
        parts = [look_up(part) for part in word.split("-")]
        plain = all(part.ordinary for part in parts) or not any(
            part.listed and not part.ordinary for part in parts
        )
        return Word(plain, parts[-1].reserved, not plain and parts[0].given, not plain)
    if word in given or word in surnames:
        return Word(word in ordinary, word in reserved, word in given, word in surnames)
    stems = [word, *(stem for ending in _ENDINGS if len(stem := word.removesuffix(ending)) > 2)]
    known = not word or word.endswith((*_ORDINARY_ENDINGS, "n't")) or not ordinary.isdisjoint(stems)
    return Word(known, not reserved.isdisjoint(stems), False, False)


def is_street_name(words: list[str]) -> bool:
    """Whether the words between a number and "Street" name one, and are not a clause."""
    return not any(map(_NEVER_IN_STREET_NAMES.fullmatch, words))


def rare_street_types() -> str:
    """The US Postal Service's street suffixes, as alternatives for a pattern."""
    return "|".join(sorted(set(_faker("address", "en_US").street_suffixes)))


@cache
def _lists() -> tuple[set[str], set[str], set[str], set[str]]:
    def names(kind: str, *locales: str) -> set[str]:
        return {name.lower() for at in locales for name in getattr(_faker("person", at), kind)}

    reserved = set(Path(__file__).with_name("reserved.txt").read_text(encoding="utf-8").split())
    english = _faker("lorem", "en_US")
    common = {*english.word_list, *chain(*english.parts_of_speech.values())}
    given = names("first_names", "en_US", "es_MX")
    surnames = names("last_names", "en_US", "es_MX")
    # The long lists hold words such as "Friend" and "Lawn", so only their other entries count.
    given |= names("first_names", "en", "en_GB") - reserved - common
    surnames |= names("last_names", "en", "en_GB") - reserved - common
    return reserved, reserved | common, given, surnames


def _faker(topic: str, locale: str) -> Any:
    """Imported on first use, which keeps a quarter of a second out of every command."""
    return import_module(f"faker.providers.{topic}.{locale}").Provider
