"""What a remote run asks next. Each function does one chunk and says whether any work is left."""

import numpy as np
from django.db.models import Q

from coding.jobs import Cancelled
from coding.models.corpus import Narrative
from coding.models.scoring import Call, Scoring
from coding.models.studies import PRIVACY_SCREEN
from coding.narratives import WITHHOLD_ABOVE, apply_privacy_screen, change_narratives
from coding.scoring.calling import CHUNK_SECONDS, GoOn, ask, endpoint_of
from coding.scoring.pilot import PILOT_CALLS, PROBE_CALLS, other_questions
from coding.scoring.scorer import Scored
from coding.scoring.targets import targets
from coding.store import Store

MOST_PER_CHUNK = 20_000


def run_chunk(scoring: Scoring, go_on: GoOn, most: int = MOST_PER_CHUNK) -> bool:
    """Every narrative whose number is below the cursor has been dealt with."""
    narratives = Store(scoring.study)
    plan = targets(scoring, narratives)
    ahead = np.flatnonzero(plan.missing & (plan.order >= scoring.cursor))
    size = min(MOST_PER_CHUNK, len(ahead), 100 + int(endpoint_of(scoring).rate * CHUNK_SECONDS))
    first = ahead[np.argpartition(plan.order[ahead], size - 1)[:size]] if size else ahead
    window: list[int] = first[np.argsort(plan.order[first])].tolist()
    stored = Call.objects.filter(Q(values__isnull=False) | Q(unresolved=True), scoring=scoring)
    settled = set(stored.filter(position__in=window).values_list("position", flat=True))
    scoring.row.update(wanted=plan.wanted.sum(), left=len(ahead) - len(settled))
    if asked := [position for position in window if position not in settled][:most]:
        settled |= ask(scoring, narratives, asked, go_on)
    open_ = [position for position in window if position not in settled]
    if window:
        cursor = plan.order[open_[0]] if open_ else np.nextafter(plan.order[window[-1]], 2)
        scoring.row.filter(turn=scoring.turn).update(cursor=cursor)
    scoring.row.update(left=len(ahead) - size + len(open_))
    return bool(open_) or size < len(ahead)


def pilot_chunk(scoring: Scoring, go_on: GoOn) -> bool:
    """The run's own first calls, whose answers it keeps, and then a few probes."""
    calls = Call.objects.filter(scoring=scoring)
    needed = PILOT_CALLS - calls.filter(probe=False).count()
    if needed > 0 and run_chunk(scoring, go_on, needed):
        return True
    other = other_questions(scoring)
    answered = calls.filter(probe=False, failure="").order_by("pk")[: PROBE_CALLS if other else 0]
    probed = set(calls.filter(probe=True).values_list("position", flat=True))
    asked = [call.position for call in answered if call.position not in probed]
    if not asked:
        return False
    return bool(set(asked) - ask(scoring, Store(scoring.study), asked, go_on, probe=other))


def screen_chunk(scoring: Scoring, go_on: GoOn) -> bool:
    """Release or withhold the narratives that await the privacy screen, oldest first."""
    study, waiting = scoring.study, scoring.awaiting
    narratives = Store(study)
    ids = dict(waiting.order_by("pk").values_list("position", "pk")[:MOST_PER_CHUNK])
    scoring.row.update(wanted=len(ids), left=len(ids))

    def decide(positions: list[int], scored: Scored) -> None:
        study.lock()
        if not scoring.row.exists():
            raise Cancelled
        answers = zip(positions, scored.values[PRIVACY_SCREEN], scored.receipts, strict=True)
        for position, p, receipt in answers:
            reason = f"The privacy screen gave {p:g}, which is above {WITHHOLD_ABOVE}."
            if receipt.failure:
                reason = f"The privacy screen gave no answer: {receipt.failure}."
            fields = {"status": Narrative.Status.WITHHELD, "withheld_reason": reason}
            if p <= WITHHOLD_ABOVE:
                fields = {"status": Narrative.Status.READABLE}
            if waiting.filter(pk=ids[position]).exists():
                change_narratives(study, [ids[position]], **fields)

    if ids:
        apply_privacy_screen(study)
        ask(scoring, narratives, list(ids), go_on, first=decide)
    return waiting.exists()
