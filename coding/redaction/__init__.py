"""Remove personal details from a narrative before a coder or a remote scorer sees it.

>>> redact("Driver John Smith (DOB 4/12/1980) left IH 35 with a BAC 0.15.")
'Driver [NAME] (DOB [DATE]) left IH 35 with a BAC 0.15.'
"""

from collections.abc import Sequence

from coding.redaction.identifiers import find_identifiers
from coding.redaction.names import find_names
from coding.redaction.patterns import check_pattern, find_patterns

__all__ = ["check_pattern", "redact"]

# One character for one, so that a span found in the plain form holds in the original.
_PLAIN = {
    **dict.fromkeys(map(ord, "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f"), " "),
    **dict.fromkeys(map(ord, "\u00ad\u2010\u2011\u2012\u2013\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u2018\u2019"), "'"),
    **dict.fromkeys(map(ord, "\u201c\u201d"), '"'),
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
}


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """`text` with each personal detail replaced by its kind, such as `[NAME]`.

    `patterns` are a study's own regular expressions, whose matches become `[REDACTED]`.
    """
    plain = text
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # RE2 cannot take a lone surrogate
        plain = text.translate(_PLAIN)
    spans = [*find_identifiers(plain), *find_names(plain), *find_patterns(patterns, text)]
    if plain != text:
        spans += find_patterns(patterns, plain)
    pieces, done = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], f"[{kind}]"]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
