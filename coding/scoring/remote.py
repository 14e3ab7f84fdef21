"""A scorer that calls a remote model: concurrently, under a rate limit and within a budget."""

import json
import math
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace

import httpx2
import numpy as np
import pyarrow as pa

from coding.errors import Refusal
from coding.scoring.answers import BadAnswer, Questions, as_asked, columns
from coding.scoring.endpoints import Endpoint
from coding.scoring.limiter import Limiter
from coding.scoring.patience import SUSPECTS, Patience, describe
from coding.scoring.scorer import Receipt, Scored
from coding.scoring.wire import Trouble, Wire, http_client
lazy from coding.scoring.chat import Chat
lazy from coding.scoring.systemone import SystemOne

TICK = 0.25
FAILURES_IN_A_ROW = 25

Answer = tuple[Receipt, dict[str, float]]
Outcome = tuple[Answer | Trouble | None, float]


@dataclass
class Remote:
    """`score` yields at least every `TICK`, so that its caller can set `halt` or add to `skip`.

    Whatever ends it, the calls in flight are yielded first, since they are paid for. No call is
    sent in their place until the caller has taken them.
    """

    endpoint: Endpoint
    questions: Questions
    redact: Callable[[str], str]
    model: str = ""
    budget: float = math.inf
    dearest: float = 0  # dollars per character of a request, the most seen so far
    patience: Patience = field(default_factory=Patience)
    skip: set[int] = field(default_factory=set)
    halt: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self._limiter = Limiter(self.endpoint.rate)
        self._limiter.hold(self.patience.wait_until - time.time())
        self._overhead = len(json.dumps(as_asked(self.questions)))
        self._stop = ""
        self._failures = 0

    def score(self, texts: pa.Array) -> Generator[Scored]:
        plain: list[str] = texts.to_pylist()
        fresh, ready = deque(range(len(plain))), deque[int]()
        flying: dict[Future[Outcome], int] = {}
        width, names = self.endpoint.concurrency, columns(self.questions)
        with http_client(self.endpoint) as http, ThreadPoolExecutor(width) as pool:
            wire = self._wire(http)
            try:
                while flying or ((fresh or ready) and not self.halt.is_set()):
                    # Retries queue behind other narratives, which tells an outage from a bad one.
                    while fresh and len(ready) <= width + SUSPECTS:
                        ready.append(fresh.popleft())
                    while ready and self._has_room(
                        [plain[i] for i in (ready[0], *flying.values())]
                    ):
                        row = ready.popleft()
                        flying[pool.submit(self._call, wire, row, plain[row])] = row
                    answers = {}
                    for future in wait(flying, TICK, FIRST_COMPLETED).done:
                        row = flying.pop(future)
                        if answer := self._settle(plain[row], *future.result()):
                            answers[row] = answer
                        elif row not in self.skip:
                            ready.append(row)
                    given = answers.values()
                    values = {c: np.array([v.get(c, np.nan) for _, v in given]) for c in names}
                    yield Scored(list(answers), values, [receipt for receipt, _ in given])
            finally:
                self.halt.set()
        if self._stop:
            raise Refusal(self._stop)

    def _wire(self, http: httpx2.Client) -> Wire:
        # Each SDK takes most of a second to import, and a process seldom needs either.
        if self.endpoint.scorer == "chat":
            return Chat(self.endpoint, self.questions, http)
        return SystemOne(self.endpoint, self.questions, http)

    def _has_room(self, texts: list[str]) -> bool:
        """Whether these may all be in flight. One goes alone until key and price are proven."""
        proven = self.model and self.patience.reached and self.patience.rounds < 3
        if self.halt.is_set() or len(texts) > (self.endpoint.concurrency if proven else 1):
            return False
        rate = self.dearest or self.endpoint.cost(0.3, 0)
        if rate * sum(self._overhead + len(text) for text in texts) <= self.budget:
            return True
        if len(texts) == 1:
            self._end("The spending cap was reached. Raise it to go on.")
        return False

    def _call(self, wire: Wire, row: int, original: str) -> Outcome:
        text = self.redact(original)
        if row in self.skip or not self._limiter.wait(self.halt) or row in self.skip:
            return None, 0
        sent, started = time.time(), time.perf_counter()
        try:
            body = wire.ask(text)
        except Trouble as trouble:
            self._limiter.hold(trouble.retry_after)
            return trouble, sent
        body = body if isinstance(body, dict) else {}
        usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
        used, written = (_count(usage.get(key)) for key in wire.token_keys)
        model = body.get("model")
        model = model[:200] if isinstance(model, str) and model.isprintable() else ""
        receipt = Receipt(model, used, written, time.perf_counter() - started, len(original))
        try:
            values = wire.read(body)
            if not model:
                raise BadAnswer("the response names no model")
        except BadAnswer as error:
            return (replace(receipt, failure=str(error)), {}), sent
        return (receipt, values), sent

    def _settle(self, text: str, outcome: Answer | Trouble | None, sent: float) -> Answer | None:
        """The answer or failure to record, or None if the text is still to be asked."""
        if outcome is None:
            return None
        key = str(zlib.crc32(text.encode()))
        if isinstance(outcome, Trouble):
            try:
                if self.patience.try_again(self.endpoint, key, outcome, sent):
                    self._limiter.hold(self.patience.wait_until - time.time())
                    return None
            except Refusal as refusal:
                self._end(str(refusal))
                return None
            outcome = Receipt(characters=len(text), failure=describe(outcome.status)), {}
        self.patience.answered(key)
        receipt, values = outcome
        cost = self.endpoint.cost(receipt.input_tokens or 0, receipt.output_tokens or 0)
        self.budget -= cost
        self.dearest = max(self.dearest, cost / (self._overhead + len(text)))
        if values and receipt.input_tokens is None and self.budget < math.inf:
            self._end("The endpoint reports no token counts, so a spending cap cannot be kept.")
        if values:
            self.model = self.model or receipt.model
        if values and receipt.model != self.model:
            self._end(
                f"The model changed from {self.model} to {receipt.model}. A run holds one model's "
                "answers: pin the first by its exact id, or start a new run."
            )
            return replace(receipt, failure="another model answered"), {}
        self._failures = self._failures + 1 if receipt.failure else 0
        if self._failures >= FAILURES_IN_A_ROW:
            self._end(f"{FAILURES_IN_A_ROW} calls in a row failed. The last: {receipt.failure}.")
        return outcome

    def _end(self, reason: str) -> None:
        self._stop = self._stop or reason
        self.halt.set()


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None
