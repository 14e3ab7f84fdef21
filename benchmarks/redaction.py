"""How much redaction removes, what it wrongly removes, and how long it takes.

    python -m benchmarks.redaction [--set tuning] [--misses]

Generated values are planted in the model-written sentences of `carriers/`. Change the rules only
against the tuning set: a held-out set that has been tuned on must be replaced.
"""

import argparse
import csv
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from datetime import date
from pathlib import Path

import names
from faker import Faker
from mimesis import Address, Locale, Person

from coding.redaction import redact

CARRIERS = Path(__file__).with_name("carriers")
CISS = Path(__file__).parents[2] / "shared" / "ciss" / "narratives.csv"
SEEDS = {"tuning": 0, "held-out": 1}
SLOT = re.compile(r"\{(\w+)\}")
NAME_SLOTS = {"first", "last", "listed_name", "initial_name"}
DATE_FORMATS = (
    "%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%Y-%m-%d", "%B %d, %Y", "%b %d %Y", "%d %B %Y", "%d-%b-%y"
)  # fmt: skip
LICENCES = ("########", "?#######", "?###-###-##-###-#", "###-###-###", "??######", "## ### ###")
NUMBERS = ("##-######", "20##-#####", "??##-####", "#########", "?#######", "##-??-#####", "#####")


def makers(seed: int) -> dict[str, Callable[[], str]]:
    Faker.seed(seed)
    pick = random.Random(seed).choice
    us = Faker("en_US")
    random.seed(seed)  # the names package draws from the global generator
    # The rules know Faker's lists of names, so people come from elsewhere: three quarters from the
    # 1990 US census by frequency, the rest from other languages.
    abroad = [
        Person(locale, seed=seed) for locale in (Locale.ES_MX, Locale.DE, Locale.PL, Locale.TR)
    ]
    people = [(names.get_first_name, names.get_last_name)] * 12
    people += [(source.first_name, source.last_name) for source in abroad]
    street = Address(Locale.EN, seed=seed)

    def person(form: str) -> Callable[[], str]:
        def make() -> str:
            given, surname = pick(people)
            middle = pick(["", "", f"{given()} ", f"{given()[0]}. "])
            return form.format(first=given(), middle=middle, last=surname())

        return make

    return {
        "name": person("{first} {middle}{last}"),
        "listed_name": person("{last}, {first}"),
        "initial_name": person("{first[0]}. {last}"),
        "first": person("{first}"),
        "last": person("{last}"),
        "date": lambda: us.date_between(date(1940, 1, 1), date(2025, 1, 1)).strftime(
            pick(DATE_FORMATS)
        ),
        "phone": us.phone_number,
        "email": us.email,
        "address": lambda: pick([us.street_address, street.address])(),
        "licence": lambda: us.bothify(pick(LICENCES)).upper(),
        "plate": us.license_plate,
        "vin": us.vin,
        "number": lambda: us.bothify(pick(NUMBERS)).upper(),
    }


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]{2,}", re.sub(r"\[[A-Z]+\]", " ", text).casefold()))


def measure_planted(name: str, narratives: int, show_misses: bool) -> None:
    """An identifier counts as removed only if no part of two or more characters is left."""
    carriers = (CARRIERS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    make, rng = makers(SEEDS[name]), random.Random(SEEDS[name])
    planted, removed = Counter[tuple[str, bool]](), Counter[tuple[str, bool]]()
    ordinary = lost = 0
    for index in range(narratives):
        capitals = index % 2 == 1
        parts = SLOT.split(" ".join(rng.sample(carriers, 4)))
        slots, kept = parts[1::2], words(" ".join(parts[::2]))
        parts[1::2] = values = [make[slot]() for slot in slots]
        text = "".join(parts)
        redacted = redact(text.upper() if capitals else text)
        left = words(redacted) - kept
        ordinary, lost = ordinary + kept.total(), lost + (kept - words(redacted)).total()
        for slot, value in zip(slots, values, strict=True):
            gone = not words(value) & left
            for kind in ("name" if slot in NAME_SLOTS else slot, "all"):
                planted[kind, capitals] += 1
                removed[kind, capitals] += gone
            if show_misses and not gone:
                at = max(redacted.casefold().find(next(iter(words(value) & left))), 40)
                print(f"{slot}: {value!r} in {redacted[at - 40 : at + 30]!r}")
    print("| Kind | Planted | Removed | In mixed case | In capitals |\n" + "| --- " * 5 + "|")
    for kind in sorted({kind for kind, _ in planted}, key=lambda kind: (kind == "all", kind)):
        total = planted[kind, False] + planted[kind, True]
        shares = [(removed[kind, False] + removed[kind, True]) / total]
        shares += [removed[kind, capitals] / planted[kind, capitals] for capitals in (False, True)]
        print(f"| {kind} | {total:,} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")
    print(f"Other words removed: {lost / ordinary:.2%}")


def measure_ciss(name: str) -> None:
    """The narratives of 2020 are for tuning."""
    with CISS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    groups = {"2020": [row["text"] for row in rows if row["year"] == "2020"]}
    if name == "held-out":
        groups["2021 and 2022"] = [row["text"] for row in rows if row["year"] != "2020"]
    for years, texts in groups.items():
        for case, style in (("as written", str), ("in capitals", str.upper)):
            started = time.process_time()
            changed = sum(redact(text) != text for text in map(style, texts))
            each = (time.process_time() - started) / len(texts) * 1000
            share = f"{changed} of {len(texts):,} changed ({changed / len(texts):.2%})"
            print(f"ciss {years}, {case}: {share}, {each:.2f} ms each")


def measure_odd_text() -> None:
    """Repetitive text is what makes a backtracking or restarting search take for ever."""
    units = ("a", "1", "1 ", "1-", "a@", "A. ", "DL ", "JOHN ", "Driver Qx, ", "1 A ", " ", "é-")
    slowest = 0.0
    for unit in units:
        started = time.process_time()
        redact(unit * (100_000 // len(unit)), ["a*b|a", "(a+)+$"])
        slowest = max(slowest, time.process_time() - started)
    print(f"Slowest of {len(units)} repetitive texts of 100,000 characters: {slowest:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SEEDS, default="held-out")
    parser.add_argument("--narratives", type=int, default=4000)
    parser.add_argument("--misses", action="store_true", help="print what was not removed")
    options = parser.parse_args()
    measure_planted(options.set, options.narratives, options.misses)
    if CISS.exists():
        measure_ciss(options.set)
    measure_odd_text()
