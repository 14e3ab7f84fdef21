"""The part of a text that a search found."""

import re

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from review.team.search import terms_of

register = template.Library()
LEAD_IN, LENGTH = 80, 260


@register.filter
def excerpt(text: str, query: str) -> SafeString:
    """From shortly before the first match, with every match marked."""
    terms = "|".join(map(re.escape, sorted(terms_of(query), key=len, reverse=True)))
    pattern, text = re.compile(f"({terms or '(?!)'})", re.IGNORECASE), " ".join(text.split())
    first = pattern.search(text)
    if first and first.end() > LENGTH - LEAD_IN:
        text = "…" + text[text.rfind(" ", 0, max(first.start() - LEAD_IN, 0)) + 1 :]
    pieces = enumerate(pattern.split(Truncator(text).chars(LENGTH)))
    marked = (format_html("<mark>{}</mark>", p) if at % 2 else escape(p) for at, p in pieces)
    return mark_safe("".join(marked))
