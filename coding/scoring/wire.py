"""What the two remote protocols have in common: one call, and the ways in which it goes wrong."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

import httpx2

from coding.scoring.endpoints import Endpoint

UNREACHABLE, TIMED_OUT, NO_CREDIT = 0, 408, 402
LONGEST_WAIT = 24 * 3600


@dataclass
class Trouble(Exception):
    """A call with no answer. The server's own message is dropped: it may quote text or key."""

    status: int
    retry_after: float = 0


class Wire(Protocol):
    token_keys: tuple[str, str]

    def ask(self, text: str) -> Any:
        """The response's JSON, None if it is not JSON, or `Trouble`."""

    def read(self, body: Mapping[str, Any]) -> dict[str, float]:
        """The column values, or `BadAnswer`."""


def http_client(endpoint: Endpoint) -> httpx2.Client:
    """Follows no redirect, which would take the text to a place that nobody confirmed."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=endpoint.concurrency)
    return httpx2.Client(timeout=endpoint.timeout, limits=limits, follow_redirects=False)


def retry_after(headers: Mapping[str, str]) -> float:
    seconds = 0.0
    with suppress(KeyError, ValueError):
        seconds = parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    with suppress(KeyError, ValueError):
        seconds = float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        seconds = float(headers["retry-after-ms"]) / 1000
    return min(seconds, LONGEST_WAIT) if seconds > 0 else 0
