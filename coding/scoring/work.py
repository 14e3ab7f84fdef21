"""Doing a run a chunk at a time, in a worker or in a command's foreground."""

import time
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone

from coding.errors import Refusal
from coding.jobs import Again, Cancelled, start_job
from coding.models.jobs import Job
from coding.models.scoring import Scoring
from coding.progress import Progress
from coding.scoring.publishing import publish_calls
lazy from coding.scoring.chunks import pilot_chunk, run_chunk, screen_chunk
lazy from coding.scoring.offline import score_offline

State = Scoring.State
LOOK_AGAIN_AFTER = 5


@transaction.atomic
def begin(scoring: Scoring, *, background: bool, state: str = State.RUNNING) -> None:
    """Give the run to a new worker. One that still has it stops after its calls in flight."""
    scoring.study.lock()
    scoring.refresh_from_db()
    turn, job = scoring.turn + 1, None
    if background:
        title = scoring.name if scoring.for_privacy else f"Scoring {scoring.name}"
        job = start_job(
            study=scoring.study, actor=None, title=title, work=work, scoring=scoring.pk, turn=turn
        )
    # The endpoint must prove itself anew, but a wait that it asked for still holds.
    patience = {k: v for k, v in scoring.patience.items() if k in ("wait_until", "reason")}
    fresh = {"message": "", "patience": patience, "heartbeat": timezone.now()}
    scoring.row.update(state=state, turn=turn, job=job, **fresh)
    scoring.refresh_from_db()


def work(job: Job, progress: Progress, scoring: int, turn: int) -> dict[str, Any] | Again:
    return advance(scoring, turn, progress) or {}


def finish(scoring: Scoring, progress: Progress) -> None:
    """Work in the foreground until the run is done, paused or stopped."""
    while again := advance(scoring.pk, scoring.turn, progress):
        time.sleep(min(again.after_seconds, 0.5))
    try:
        scoring.refresh_from_db()
    except Scoring.DoesNotExist:
        raise Refusal("The run was discarded meanwhile.") from None


def advance(scoring_id: int, turn: int, progress: Progress) -> Again | None:
    mine = Scoring.objects.filter(pk=scoring_id, turn=turn)
    scoring = mine.select_related("study", "run", "screen").first()
    if not scoring or not scoring.active:
        return None
    running = mine.filter(state=State.RUNNING)

    def report(share: float, step: str) -> bool:
        try:
            progress(share, step)
        except Cancelled:
            running.update(state=State.PAUSING)
        return bool(running.update(heartbeat=timezone.now(), message=step))

    def go_on() -> bool:
        left, wanted = mine.values_list("left", "wanted").first() or (0, 0)
        step = f"{left:,} narratives to go."
        if (wait := _wait(scoring)) > 1:
            step += f" Trying again in {wait:,.0f} s: {scoring.patience['reason']}."
        return report(1 - left / wanted if wanted else 0, step)

    def watch(share: float, step: str) -> None:
        if not report(share, step):
            raise Cancelled

    end, message = State.PILOTED if scoring.piloting else State.DONE, ""
    try:
        if not scoring.endpoint:
            watch(0, "Starting")
            score_offline(scoring, watch)
        elif not go_on():
            raise Cancelled
        elif _wait(scoring) > LOOK_AGAIN_AFTER or _chunk(scoring, go_on):
            return Again(min(_wait(scoring), LOOK_AGAIN_AFTER))
    except Cancelled:
        end = State.PAUSED
    except Refusal as refusal:
        end, message = State.STOPPED, str(refusal)
    # A pilot's few answers are no run yet.
    if scoring.endpoint and not (scoring.piloting or scoring.for_privacy) and mine.exists():
        try:
            publish_calls(scoring)
        except Refusal as refusal:
            end, message = State.STOPPED, f"{message} {refusal}".strip()
    if end == State.DONE and mine.filter(run=None, failed=0, for_privacy=False).exists():
        end, message = State.STOPPED, "None of the chosen narratives has text that can be scored."
    with transaction.atomic():
        scoring.study.lock()
        # A batch that was queued just now saw the screen running, and started no other worker.
        if scoring.for_privacy and end == State.DONE and scoring.awaiting.exists():
            return Again()
        mine.update(state=end, message=message)
    return None


def _wait(scoring: Scoring) -> float:
    return max(0, scoring.patience.get("wait_until", 0) - time.time())


def _chunk(scoring: Scoring, go_on: Callable[[], bool]) -> bool:
    if scoring.for_privacy:
        return screen_chunk(scoring, go_on)
    return pilot_chunk(scoring, go_on) if scoring.piloting else run_chunk(scoring, go_on)
