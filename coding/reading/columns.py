"""Finds the header among a file's first rows, and matches its columns to the fields wanted."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from coding.errors import Refusal

HEAD_ROWS = 50


@dataclass(frozen=True)
class Field:
    """A column that an import can use.

    `names` are the headers that mean it, best first, and default to its own name. Names that
    share a string, separated by `|`, are equally good: a file with two of them is ambiguous.
    """

    name: str
    names: tuple[str, ...] = ()
    required: bool = False

    @property
    def ranks(self) -> list[set[str]]:
        return [{key(name) for name in rank.split("|")} for rank in self.names or (self.name,)]


class Headed(Protocol):
    name: str
    columns: list[str]


def key(header: str) -> str:
    """A header without its letter case, spaces, punctuation or mark of being a repeat."""
    return re.sub(r" \(\d+\)$|[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


def known_keys(fields: Iterable[Field], chosen: Iterable[str] = ()) -> set[str]:
    keys = {*rank for field in fields for rank in field.ranks}
    return (keys | {key(name) for name in chosen}) - {""}


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, int]:
    """The index of the row that is the header, and how many known names it holds."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    widest = max(map(len, filled), default=0)
    hits = [len({key(cell) for cell in row if len(cell) < 200} & set(known)) for row in filled]

    def merit(index: int) -> tuple[int, bool, int, bool]:
        cells = filled[index]
        wordy = 2 * len(cells) > widest and all(re.search(r"[^\W\d]", cell) for cell in cells)
        # One known name alone may be a line of export details, such as "Year, 2021".
        return hits[index] if hits[index] > 1 else 0, wordy, hits[index], bool(cells)

    best = max(range(len(rows)), key=merit, default=0)
    return best, hits[best] if rows else 0


def labels(header: Iterable[str]) -> list[str]:
    """A distinct name for each column, so that a repeated or missing name can be chosen."""
    seen: Counter[str] = Counter()
    result: list[str] = []
    for number, cell in enumerate(header, 1):
        name = label = " ".join(cell.replace("\0", "").split()) or f"column {number}"
        while seen[label]:
            seen[name] += 1
            label = f"{name} ({seen[name]})"
        seen[label] = 1
        result.append(label)
    return result


def suggest_columns(
    table: Headed, fields: Sequence[Field], chosen: Mapping[str, str] | None = None
) -> dict[str, list[str]]:
    """Each field's candidate columns. `chosen` overrides a field, and "" leaves it out."""
    chosen = chosen or {}
    if unknown := [name for name in chosen if name not in {field.name for field in fields}]:
        raise Refusal(
            f"There is no field {unknown[0]}. Use one of {listed(f.name for f in fields)}."
        )
    keys = {column: key(column) for column in table.columns}
    found = {
        name: [column] if column in keys else [c for c in keys if column and keys[c] == key(column)]
        for name, column in chosen.items()
    }
    for columns in list(found.values()):
        for column in columns:
            keys.pop(column, None)
    for field in fields:
        ranked = ([column for column in keys if keys[column] in rank] for rank in field.ranks)
        found.setdefault(field.name, next(filter(None, ranked), []))
    return {field.name: found[field.name] for field in fields}


def match_columns(
    table: Headed, fields: Sequence[Field], chosen: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The column for each field that has one. Refuses a missing or ambiguous column."""
    found = suggest_columns(table, fields, chosen)
    for field in fields:
        columns, named = found[field.name], (chosen or {}).get(field.name)
        if len(columns) > 1:
            raise Refusal(
                f"{table.name} has more than one column that could be {field.name}: "
                f"{listed(columns)}. Name the one to use."
            )
        if not columns and (field.required or named):
            raise Refusal(
                f"{table.name} has no column for {named or field.name}. "
                f"Name the one to use. Its columns are {listed(table.columns)}."
            )
    matched = {name: columns[0] for name, columns in found.items() if columns}
    for column, uses in Counter(matched.values()).items():
        if uses > 1:
            both = " and ".join(name for name in matched if matched[name] == column)
            raise Refusal(f"{table.name}: the column {listed([column])} cannot be both {both}.")
    return matched


def listed(names: Iterable[str], most: int = 40) -> str:
    # In a file with no header, a "name" is a narrative, which a message must not quote.
    shown = [name if len(name) <= 60 else "(a long text)" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
