"""One chunk of remote calls: guards what is sent, and stores each answer as it arrives."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict

import pyarrow as pa
from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Greatest
from django.utils import timezone

from coding.errors import Refusal
from coding.jobs import Cancelled, Interrupted
from coding.models.corpus import Column, Narrative
from coding.models.scoring import SILENCE, Call, Scoring
from coding.models.studies import Study
from coding.narratives import fail_screen, redacted
from coding.scoring.answers import Questions
from coding.scoring.endpoints import Endpoint, permitted
from coding.scoring.patience import Patience
from coding.scoring.publishing import checksum, pack
from coding.scoring.remote import Remote
from coding.scoring.scorer import Scored
from coding.store import Store

CHUNK_SECONDS = 60
LOOK_EVERY = 0.25
# A longer wait ends the chunk, so that it does not hold a worker.
LONG_WAIT = 10
BARRED = [Narrative.Status.WITHHELD, Narrative.Status.EXCLUDED, Narrative.Status.ERASED]

# Reports progress, and says whether the run is still wanted.
GoOn = Callable[[], bool]


def endpoint_of(scoring: Scoring) -> Endpoint:
    """The operator's present setting, as long as it names the address that was confirmed."""
    confirmed = Endpoint(**scoring.endpoint)
    if not scoring.endpoint_name:
        return confirmed
    now = permitted().get(scoring.endpoint_name)
    if not now or (now.scorer, now.address) != (confirmed.scorer, confirmed.address):
        raise Refusal(f"The operator no longer permits {confirmed.address}.")
    if scoring.cap is not None and now.input_price is None:
        raise Refusal("A spending cap needs the endpoint’s price.")
    return now


def ask(
    scoring: Scoring,
    narratives: Store,
    positions: Sequence[int],
    go_on: GoOn,
    *,
    probe: Questions | None = None,
    first: Callable[[list[int], Scored], None] | None = None,
) -> set[int]:
    """Ask about as many of these as fit in a chunk. Gives those that need not be asked again.

    `first` opens the transaction that stores the answers for some positions.
    """
    study, endpoint = scoring.study, _with_share_of_rate(scoring)
    texts = narratives.take(["text"], positions)["text"].combine_chunks()
    row_of = {position: row for row, position in enumerate(positions)}
    in_use = Narrative.objects.filter(study=study, stale=False)
    handled = list(in_use.filter(Q(released=True) | ~Q(hidden=[])))
    released = {narrative.position for narrative in handled if narrative.released}
    screened = zip(positions, fail_screen(study, list(positions)), strict=True)
    barred = {position for position, failed in screened if failed and position not in released}
    hidden: dict[str, list[str]] = {}
    for narrative in handled:
        hidden.setdefault(narrative.original, []).extend(narrative.hidden)
    remote = Remote(
        endpoint,
        probe or scoring.questions,
        lambda text: redacted(study, Narrative(original=text, hidden=hidden.get(text, []))),
        model=scoring.model_id,
        budget=math.inf if scoring.cap is None else scoring.cap - scoring.spent,
        dearest=scoring.dearest,
        patience=Patience(**scoring.patience),
    )
    rules, deadline = _redaction_rules(study, narratives), time.monotonic() + CHUNK_SECONDS

    shutdown: list[Interrupted] = []

    def look() -> None:
        barred.update(in_use.filter(status__in=BARRED).values_list("position", flat=True))
        remote.skip.update(row_of[position] for position in barred & row_of.keys())
        scoring.patience = asdict(remote.patience)
        long_wait = remote.patience.wait_until - time.time() > LONG_WAIT
        over = long_wait or time.monotonic() > deadline
        try:
            over |= not go_on()
        except Interrupted as interrupted:
            # The server is stopping, but the calls in flight are paid for.
            shutdown.append(interrupted)
        if over or shutdown or _redaction_rules(study) != rules:
            remote.halt.set()

    settled: set[int] = set()
    look()
    looked = time.monotonic()
    try:
        with closing(remote.score(texts)) as answers:
            for scored in answers:
                if where := [positions[row] for row in scored.rows]:
                    with transaction.atomic():
                        if first:
                            first(where, scored)
                        _store(scoring, remote, where, texts, scored, probe=probe is not None)
                    settled.update(where)
                if time.monotonic() - looked > LOOK_EVERY:
                    look()
                    looked = time.monotonic()
    finally:
        scoring.row.filter(turn=scoring.turn).update(patience=asdict(remote.patience))
    if shutdown:
        raise shutdown[0]
    if not scoring.row.exists():
        raise Cancelled
    scoring.refresh_from_db(fields=["patience", "model_id", "spent", "dearest"])
    return settled | barred


def _redaction_rules(study: Study, read: Store | None = None) -> object:
    """Changes when text that was read before must not be sent as it is.

    With `read`, the rules are those under which that store and this study object were loaded.
    """
    if read:
        return study.redaction_patterns, read.blocks.get("text")
    text = Column.objects.filter(study=study, run=None, pin="", name="text")
    return text.values_list("study__redaction_patterns", "blocks").first()


def _with_share_of_rate(scoring: Scoring) -> Endpoint:
    """Runs that use one address at the same time divide its limit."""
    endpoint = endpoint_of(scoring)
    others = Scoring.objects.exclude(pk=scoring.pk).filter(
        state=Scoring.State.RUNNING,
        heartbeat__gt=timezone.now() - SILENCE,
        endpoint__url=scoring.endpoint["url"],
    )
    return endpoint.model_copy(update={"rate": endpoint.rate / (1 + others.count())})


def _store(
    scoring: Scoring, remote: Remote, where: list[int], texts: pa.Array, scored: Scored, probe: bool
) -> None:
    calls = Call.objects.bulk_create(
        Call(
            scoring=scoring,
            position=position,
            checksum=checksum(texts[row].as_py()),
            probe=probe,
            questions=len(remote.questions),
            unresolved=bool(receipt.failure) and not probe and not scoring.for_privacy,
            values=None
            if receipt.failure or probe or scoring.for_privacy
            else pack(column[at] for column in scored.values.values()),
            **asdict(receipt),
        )
        for at, (position, row, receipt) in enumerate(
            zip(where, scored.rows, scored.receipts, strict=True)
        )
    )
    used = sum(call.input_tokens or 0 for call in calls)
    written = sum(call.output_tokens or 0 for call in calls)
    scoring.row.update(
        model_id=remote.model,
        dearest=remote.dearest,
        left=Greatest(F("left") - (0 if probe else len(calls)), 0),
        failed=F("failed") + sum(call.unresolved for call in calls),
        calls=F("calls") + len(calls),
        input_tokens=F("input_tokens") + used,
        output_tokens=F("output_tokens") + written,
        call_seconds=F("call_seconds") + sum(call.seconds for call in calls),
        spent=F("spent") + remote.endpoint.cost(used, written),
    )
