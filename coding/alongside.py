"""Reading and writing bulk data in a second thread, while the first works on what comes next."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from django.db import connection, connections


class Alongside:
    """Does one thing at a time, over a database connection of its own. Leaving it waits for all.

    Inside a transaction, which that connection could not see, the caller does the work itself.
    """

    def __init__(self) -> None:
        self._thread: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._thread:
            self._thread.submit(connections.close_all)
            self._thread.shutdown()

    def start[Result](self, work: Callable[..., Result], *given: object) -> Future[Result]:
        if connection.in_atomic_block:
            done: Future[Result] = Future()
            done.set_result(work(*given))
            return done
        self._thread = self._thread or ThreadPoolExecutor(1)
        return self._thread.submit(work, *given)

    def ahead(self, texts: Iterator[str]) -> Iterator[str]:
        """Each is made while the one before it is used."""
        coming: Future[str | None] = self.start(next, texts, None)
        while (text := coming.result()) is not None:
            coming = self.start(next, texts, None)
            yield text
