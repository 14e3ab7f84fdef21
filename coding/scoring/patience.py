"""Decides, for a call that went wrong, between waiting, failing the narrative and stopping."""

import os
import time
from dataclasses import dataclass, field

from coding.errors import Refusal
from coding.scoring.endpoints import Endpoint
from coding.scoring.wire import NO_CREDIT, TIMED_OUT, UNREACHABLE, Trouble

FIRST_WAIT, LONGEST_WAIT = 0.5, 60
GIVE_UP_AFTER = 12 * 3600
ROUNDS_TO_CONNECT = 4
STRIKES = 7
# With more narratives than this failing in a row, the fault is the server's and not theirs.
SUSPECTS = 3
BUSY = {UNREACHABLE, 409, 425, 429, 502, 503, 529}


def describe(status: int) -> str:
    named = {
        UNREACHABLE: "the endpoint cannot be reached",
        TIMED_OUT: "the call timed out",
        429: "the endpoint's rate limit was reached",
    }
    return named.get(status, f"the endpoint answered HTTP {status}")


@dataclass
class Patience:
    """Plain JSON values, so that it can be kept from one chunk of a run to the next."""

    reached: bool = False
    rounds: int = 0
    since: float = 0
    last_round: float = 0
    wait_until: float = 0
    reason: str = ""
    failing: list[str] = field(default_factory=list)
    strikes: dict[str, int] = field(default_factory=dict)

    def answered(self, key: str) -> None:
        self.reached, self.rounds, self.failing = True, 0, []
        self.strikes.pop(key, None)

    def try_again(self, endpoint: Endpoint, key: str, trouble: Trouble, sent: float) -> bool:
        """False fails the narrative named by `key`. A `Refusal` stops the run."""
        status, now = trouble.status, time.time()
        if message := _fatal(endpoint, status):
            raise Refusal(message)
        if status < 500 and status not in {*BUSY, TIMED_OUT}:
            return False
        # Calls that were in flight together failed for one reason, and count as one round.
        if sent >= self.last_round or not self.rounds:
            self.since = self.since if self.rounds else now
            self.rounds, self.last_round = self.rounds + 1, now
        # A lone server error is no reason to hold up every other call.
        patient = self.rounds > 1 or status == 429
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(self.rounds - 2, 20)) * patient
        self.wait_until = max(self.wait_until, now + (trouble.retry_after or backoff))
        self.reason, self.reached = describe(status), self.reached or status != UNREACHABLE
        if not self.reached and self.rounds >= ROUNDS_TO_CONNECT:
            raise Refusal(f"{endpoint.address} cannot be reached. Check the address.")
        if now - self.since > GIVE_UP_AFTER:
            raise Refusal(f"No answer for {GIVE_UP_AFTER // 3600} hours: {self.reason}.")
        if status in BUSY:
            return True
        if key not in self.failing and len(self.failing) <= SUSPECTS:
            self.failing.append(key)
        if len(self.failing) <= SUSPECTS:
            self.strikes[key] = self.strikes.get(key, 0) + 1
        return self.strikes.get(key, 0) < STRIKES


def _fatal(endpoint: Endpoint, status: int) -> str:
    where, variable = endpoint.address, endpoint.key_variable
    if status in (401, 403):
        advice = f"Check {variable}" if os.environ.get(variable) else f"{variable} is not set"
        return f"{where} refused the key (HTTP {status}). {advice}."
    if status == NO_CREDIT:
        return f"The account at {where} has no credit left."
    if status in (404, 405):
        return f"{where} does not serve {endpoint.model} (HTTP {status}). Check address and model."
    if 300 <= status < 400:
        return f"{where} redirects elsewhere, and narratives go only to the confirmed address."
    return ""
