"""Parses whole columns of cells. A bad cell is recorded as a problem and comes back null."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coding.reading import limits
from coding.reading.problems import Problems, Rows
from coding.reading.source import text_array

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n", ".")
# Excel writes as many decimals as a cell shows, NumPy 18 with an exponent, and SPSS .00 for 0.
_DECIMALS = [mark + "0" * places for mark in ".," for places in range(1, 19)]
_ENDINGS = [decimals + exponent for decimals in ["", *_DECIMALS] for exponent in ("", "e+00")]
YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "t", *("1" + end for end in _ENDINGS)], True),
    **dict.fromkeys(["no", "n", "false", "f", *("0" + end for end in _ENDINGS), *_DECIMALS], False),
}
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
YEAR = r"(?P<year>(?:19|20)\d\d)"
# Whether day or month comes first does not matter to the year.
YEAR_FORMS = (
    rf"^{YEAR}(?:[.,]0+|[01]\d[0-3]\d|[-/.](?:\d\d?|{MONTH})(?:[-/.]\d\d?(?:[t ].*)?)?)?$",
    rf"^(?:[a-z]+,? )?(?:\d\d?[-/. ]+\d\d?|\d\d?[-/. ]*{MONTH}|{MONTH}[-/. ]+\d\d?|{MONTH})"
    rf"[-/., ]+{YEAR}(?:[t ,:].*)?$",
    rf"^\d\d?{MONTH}{YEAR}(?:[ :].*)?$",
)
# What slips into a name without changing it. Signs, brackets and decimal points do change one.
_SLIPS = re.compile(
    r"""^['"‘“]+                        # opening quotes
    | \s | (?<=[^\W\d_])[-_](?=\w)      # spaces, and what joins words in their place
    | ((?<=\d)[.,]0+)?[\s.,;:!?'"’”]*$  # the .0 of 1.0, and closing punctuation
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Cells:
    """Some rows of one column, as the file has them."""

    array: pa.Array
    rows: Rows
    column: str
    problems: Problems
    decimal_comma: bool = False

    def head(self, count: int) -> Cells:
        return replace(self, array=self.array[:count], rows=self.rows[:count])

    def reject(self, mask: Any, cause: str) -> None:
        """Record a problem for the masked cells. `cause` continues a sentence about the value."""
        mask = np.asarray(mask.fill_null(False) if isinstance(mask, pa.Array) else mask)
        if mask.any():
            text = strings(self.array.filter(mask))
            # A long value may be a narrative in the wrong column, and must not be quoted.
            shown = pc.if_else(
                pc.greater(pc.utf8_length(text), 40),
                "A long text",
                pc.binary_join_element_wise(
                    "“", pc.replace_substring_regex(text, r"\pC", " "), "”", ""
                ),
            )
            shown = pc.if_else(pc.equal(text, ""), "An empty cell", shown)
            causes = pc.binary_join_element_wise(shown, cause, " ")
            self.problems.add(self.rows[mask], causes, self.column)


def strings(array: pa.Array) -> pa.Array:
    """Any column as trimmed text, with "" for nothing and 123 for 123.0."""
    if pa.types.is_floating(array.type):
        return text_array(array.to_pylist())
    return pc.utf8_trim_whitespace(array.cast(pa.string()).fill_null(""))


def texts(cells: Cells) -> pa.Array:
    """Text with one kind of line break and of accent. Only an empty cell is empty."""
    text = strings(cells.array)
    data = (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if b"\r" in data or b"\0" in data:  # PostgreSQL cannot store NUL.
        text = strings(
            pc.replace_substring(pc.replace_substring_regex(text, "\r\n?", "\n"), "\0", "")
        )
    if (
        not data.isascii()
        and pc.any(loose := pc.match_substring_regex(text, r"[\pM\x{1100}-\x{11ff}]")).as_py()
    ):
        joined = [unicodedata.normalize("NFC", value) for value in text.filter(loose).to_pylist()]
        text = pc.replace_with_mask(text, loose, pa.array(joined))
    if (
        len(data) > limits.ROW_CHARACTERS
        and pc.max(pc.binary_length(text)).as_py() > limits.ROW_CHARACTERS
    ):
        cause = f"is longer than the limit of {limits.ROW_CHARACTERS:,} characters."
        cells.reject(pc.greater(pc.utf8_length(text), limits.ROW_CHARACTERS), cause)
    return text


def group_key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name.casefold())
    return _SLIPS.sub("", folded) or folded


def groups(cells: Cells, spellings: dict[str, str]) -> pa.Array:
    """Fatal and FATAL are one group, under the spelling that came first. Empty is missing.

    “Fatal.” may be a slip or another group, so it is refused. `spellings` is by `group_key`.
    """
    text = texts(cells)
    cells.reject(long := pc.greater(pc.utf8_length(text), 100), "is over 100 characters long.")
    encoded = pc.if_else(long, "", text).dictionary_encode()
    names = []
    for index, word in enumerate(encoded.dictionary.to_pylist()):
        first = spellings.setdefault(group_key(word), word)
        if first.casefold() != word.casefold():
            cause = f"is nearly the same as “{first}”. Spell them alike, or name them apart."
            cells.reject(pc.equal(encoded.indices, index), cause)
        names.append(first or None)
    return pa.array(names, pa.string()).take(encoded.indices)


def ids(cells: Cells) -> pa.Array:
    """Ids as text: 000123 keeps its zeros, and the 123.0 of a data frame is 123."""
    text = texts(cells)
    bad = pc.or_(pc.equal(text, ""), pc.greater(pc.utf8_length(text), limits.ID_CHARACTERS))
    cells.reject(bad, f"is not an id, which has 1 to {limits.ID_CHARACTERS} characters.")
    if not pc.all(pc.ascii_is_alnum(text)).as_py():
        rounded = pc.match_substring_regex(text, r"^\d([.,]\d+)?[eE]\+\d+$")
        cells.reject(rounded, "is an id that a spreadsheet has rounded. Export ids as text.")
        bad = pc.or_(bad, rounded)
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return pc.if_else(bad, None, text) if bad.true_count else text


def numbers(cells: Cells) -> pa.Array:
    """Finite float64, null where missing. 93% is exactly 0.93, and so is 0,93."""
    array = cells.array
    if pa.types.is_float32(array.type):  # Widened, its 0.7 would be 0.699999988.
        encoded = array.dictionary_encode()
        array = encoded.dictionary.cast(pa.string()).cast(pa.float64()).take(encoded.indices)
    parsed = None
    if not pa.types.is_string(array.type):
        parsed = array.cast(pa.float64(), safe=False)
    elif not (cells.decimal_comma and pc.any(pc.match_substring(array, ",")).as_py()):
        # A cast that fails is slow, so try a few cells first.
        with suppress(pa.ArrowInvalid):
            array[:64].cast(pa.float64())
            parsed = array.cast(pa.float64())
    if parsed is None:
        parsed = _spelled_numbers(cells)
    finite = pc.is_finite(parsed)
    if finite.false_count:
        cells.reject(pc.is_inf(parsed), "is not a number.")
        parsed = pc.if_else(finite, parsed, None)
    return parsed


def _spelled_numbers(cells: Cells) -> pa.Array:
    encoded = cells.array.fill_null("").dictionary_encode()
    given = pc.utf8_lower(strings(encoded.dictionary))
    # Moving the exponent is exact, where dividing by 100 is not.
    text = pc.replace_substring_regex(pc.replace_substring(given, ",", "."), r"[\s\pZ]*%$", "e-2")
    sound = pc.match_substring_regex(text, NUMBER)
    bad = pc.invert(pc.or_(sound, pc.is_in(given, pa.array(MISSING))))
    cells.reject(bad.take(encoded.indices), "is not a number.")
    commas = cells.decimal_comma and pc.any(pc.match_substring(given, ",")).as_py()
    grouped = pc.match_substring_regex(given, rf"^-?[1-9]\d?\d?[{'.' if commas else ','}]\d{{3}}$")
    cells.reject(grouped.take(encoded.indices), "may be thousands or a decimal. Write it plainly.")
    return (
        pc.if_else(pc.and_not(sound, grouped), text, None).cast(pa.float64()).take(encoded.indices)
    )


def probabilities(cells: Cells) -> pa.Array:
    p = numbers(cells)
    outside = pc.or_(pc.less(p, 0.0), pc.greater(p, 1.0))
    if outside.true_count:
        cells.reject(outside, "is not a probability from 0 to 1. A percentage needs its % sign.")
        p = pc.if_else(outside, None, p)
    return p


def lookup(cells: Cells, meanings: Mapping[str, Any], kind: pa.DataType, cause: str) -> pa.Array:
    """What each cell means, in any letter case. `meanings` has lower-case keys."""
    encoded = cells.array.dictionary_encode(null_encoding="encode")
    words = [word.casefold() for word in strings(encoded.dictionary).to_pylist()]
    unknown = np.array([word not in meanings and word not in MISSING for word in words], bool)
    cells.reject(unknown[encoded.indices.to_numpy()], cause)
    return pa.array([meanings.get(word) for word in words], kind).take(encoded.indices)


def yes_no(cells: Cells) -> pa.Array:
    """Booleans, null where the cell is empty or says that it is unknown."""
    meanings = {**YES_NO, "unknown": None, "unk": None}
    return lookup(cells, meanings, pa.bool_(), "is not yes or no (or Y/N, TRUE/FALSE, 1/0).")


def years(cells: Cells) -> pa.Array:
    """int16 years, from years or from dates whose year has four digits."""
    encoded = cells.array.dictionary_encode(null_encoding="encode")
    text = pc.utf8_lower(strings(encoded.dictionary))
    found = pc.coalesce(
        *(pc.struct_field(pc.extract_regex(text, form), "year") for form in YEAR_FORMS)
    )
    bad = pc.and_not(found.is_null(), pc.is_in(text, pa.array(MISSING)))
    cells.reject(bad.take(encoded.indices), "is not a year, or a date with a four-digit year.")
    return found.cast(pa.int16()).take(encoded.indices)
