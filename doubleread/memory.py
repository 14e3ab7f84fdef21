"""Keeping Python's search for reference cycles away from what lives as long as the process."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Or the search walks every module: while they load, in some coder's request, and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        atexit.register(gc.freeze)
        # An import makes millions of short-lived objects, and the default would search them often.
        gc.set_threshold(50_000)
        gc.enable()
        # Once it has freed this much at once, glibc reuses smaller buffers, and maps no new ones.
        bytes(30 * 2**20)
