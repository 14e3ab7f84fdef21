from functools import lru_cache

from django import template
from django.template.loader import render_to_string

from review.blinding import Asked

register = template.Library()


@register.filter
@lru_cache(maxsize=1024)
def fieldset(question: Asked) -> str:
    """The same few questions recur on every sheet, and rendering them was most of its cost."""
    return render_to_string("coder/question.html", {"question": question})
