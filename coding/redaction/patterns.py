"""A study's own patterns. They run on RE2, which never backtracks, so none can hang a page."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2

from coding.errors import Refusal

Span = tuple[int, int, str]  # start, end and the kind of detail

MAX_PATTERN_LENGTH = 2000
MAX_PROGRAM_SIZE = 10_000
MAX_MATCHES = 500


def check_pattern(pattern: str) -> None:
    """Refuse a pattern that is malformed, too large, or matches where there is no text."""
    _compile(pattern)


def find_patterns(patterns: Sequence[str], text: str) -> Iterator[Span]:
    for pattern in patterns:
        for count, match in enumerate(_compile(pattern).finditer(text)):
            if count == MAX_MATCHES:
                # One search is linear, but one from every position is not. Hide the rest.
                yield match.start(), len(text), "REDACTED"
                break
            yield match.start(), match.end(), "REDACTED"


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise Refusal(f"A pattern can have at most {MAX_PATTERN_LENGTH:,} characters.")
    options = re2.Options()
    options.case_sensitive, options.never_capture, options.log_errors = False, True, False
    try:
        compiled = re2.compile(pattern.encode(errors="replace").decode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        raise Refusal(
            f"The pattern is not a valid regular expression: {cause}. "
            "Patterns use RE2's syntax, which has no look-around or back-references."
        ) from None
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise Refusal("The pattern is too complex. Use smaller counts, or split it in two.")
    if any(
        match.start() == match.end() for text in ("", " aa") for match in compiled.finditer(text)
    ):
        raise Refusal("The pattern matches empty text. It must match at least one character.")
    return compiled
