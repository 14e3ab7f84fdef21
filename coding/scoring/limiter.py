"""Spaces the calls of many threads evenly under a rate limit."""

import math
import threading
import time
from collections import deque

# A thread that wakes late may be made up for, by this many seconds' worth of calls.
CATCH_UP = 0.1


class Limiter:
    def __init__(self, rate: float) -> None:
        self.interval = 1 / rate
        self.held_until = 0.0
        self._next = time.monotonic()
        self._turn = threading.Lock()
        self._starts: deque[float] = deque([-math.inf], maxlen=math.ceil(rate))
        self._window = math.ceil(rate) / rate

    def hold(self, seconds: float) -> None:
        self.held_until = max(self.held_until, time.monotonic() + seconds)

    def wait(self, halt: threading.Event) -> bool:
        """Block until a call may start, or return False once `halt` is set."""
        with self._turn:
            while not halt.is_set():
                now = time.monotonic()
                # Catching up must never put more than the limit into any one second.
                full = len(self._starts) == self._starts.maxlen
                due = max(self._next, self.held_until, self._starts[0] + self._window * full)
                if due <= now:
                    self._starts.append(now)
                    self._next = max(self._next, self.held_until, now - CATCH_UP) + self.interval
                    return True
                halt.wait(min(due - now, 60))
            return False
