"""What a pilot's calls say about the whole run."""

from dataclasses import dataclass

import numpy as np

from coding.codebooks import current_document
from coding.models.scoring import Call, Scoring
from coding.models.studies import PRIVACY_SCREEN
from coding.scoring import cost
from coding.scoring.answers import Questions
from coding.scoring.endpoints import Endpoint

PILOT_CALLS, PROBE_CALLS = 20, 5
SCREEN_SIZE = 10


@dataclass(frozen=True)
class Forecast:
    """For the narratives that are left. Without a price, dollars are None."""

    narratives: int
    tokens: cost.TokenModel
    input_tokens: float
    dollars: float | None
    per_thousand: float | None
    seconds: float
    # The question counts of a screen and of the full codebook, where the pilot tried both.
    sizes: list[int]
    break_even: float | None


def other_questions(scoring: Scoring) -> Questions:
    """The full codebook if this run is a screen, and otherwise a screen."""
    codebook = current_document(scoring.study)["questions"]
    full = {name: question for name, question in codebook.items() if name != PRIVACY_SCREEN}
    if len(scoring.questions) < len(full):
        return full
    presence = [name for name, question in full.items() if question["type"] == "noul"]
    return {name: full[name] for name in presence[: min(SCREEN_SIZE, len(full) // 2)]}


def forecast(scoring: Scoring) -> Forecast | None:
    """None when no call has reported its tokens. The calls are a random sample of the run."""
    counted = Call.objects.filter(scoring=scoring, input_tokens__isnull=False)
    calls = list(counted.order_by("pk")[:1000])
    if not (own := [call for call in calls if not call.probe]):
        return None
    asked, lengths = [call.questions for call in calls], [call.characters for call in calls]
    read = cost.fit_tokens(asked, lengths, [call.input_tokens or 0 for call in calls])
    written = cost.fit_tokens(asked, lengths, [call.output_tokens or 0 for call in calls])
    endpoint = Endpoint(**scoring.endpoint)
    length = float(np.mean([call.characters for call in own]))
    latency = float(np.mean([call.seconds for call in own]))

    def each(questions: int) -> float:
        return endpoint.cost(read.tokens(questions, length), written.tokens(questions, length))

    size, sizes, left = own[0].questions, sorted(set(asked)), scoring.left
    # With no price, the input tokens stand for the cost.
    screen, full = (each(n) or read.tokens(n, length) for n in (sizes[0], sizes[-1]))
    return Forecast(
        narratives=left,
        tokens=read,
        input_tokens=left * read.tokens(size, length),
        dollars=cost.projected(each(size), 1, left) if scoring.priced else None,
        per_thousand=cost.per_thousand(each(size), 1) if scoring.priced else None,
        seconds=cost.duration(left, endpoint.rate, endpoint.concurrency, latency),
        sizes=sizes,
        break_even=cost.break_even(screen, full) if len(sizes) > 1 and full else None,
    )
