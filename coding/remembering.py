"""Keeping what a page has worked out from whole columns, in the process's memory."""

import hashlib
from collections.abc import Callable
from typing import Any

from django.core.cache import cache


def remembered[Found](work: Callable[..., Found], *given: Any, depends_on: object) -> Found:
    """`work(*given)`, worked out anew when `depends_on` differs. See `Store.stamp`."""
    key = hashlib.sha256(repr((work.__module__, work.__name__, depends_on)).encode()).hexdigest()
    found: Any = cache.get_or_set(key, lambda: work(*given), timeout=None)
    return found
