"""A question's audit in plain words: can its flags be trusted, and its probabilities summed?"""

from dataclasses import dataclass
from math import ceil, floor

from audit.stats.estimate import Estimate

SUM_TOLERANCE = 0.2
WIDEST_TO_LEAN_ON = 0.3
TOO_FEW = "Too few labels to say"


@dataclass(frozen=True)
class Finding:
    """`answer` is yes or no when the direct interval settles it, and else only leans."""

    answer: str
    detail: str


def trust_flags(precision: Estimate, flags: float | None, target: float) -> Finding:
    """`flags` is their number in the population, where that is known."""
    if flags == 0:
        return Finding("No flags", "The run flags no narrative.")
    if precision.estimate is None or precision.low is None or precision.high is None:
        return Finding(TOO_FEW, "No flag has a label yet.")
    # Rounded outward, so that a bound never seems to settle what it does not.
    low, high = floor(precision.low * 100 + 1e-9), ceil(precision.high * 100 - 1e-9)
    detail = f"About {precision.estimate:.0%} are right ({low}% to {high}%)."
    if precision.low >= target or precision.high < target:
        return Finding("Yes" if precision.low >= target else "No", detail)
    if precision.high - precision.low > WIDEST_TO_LEAN_ON:
        return Finding(TOO_FEW, detail)
    return Finding("Probably" if precision.estimate >= target else "Probably not", detail)


def sum_probabilities(mean: float | None, prevalence: Estimate, smoothed: Estimate) -> Finding:
    """Whether the mean probability is within a fifth of the share that coders find."""
    if mean is None or prevalence.low is None or prevalence.high is None:
        return Finding(TOO_FEW, "No pair has a label yet.")
    for found, yes, no, source in (
        (prevalence, "Yes", "No", "coders find"),
        (smoothed, "Probably", "Probably not", "the model-based estimate is"),
    ):
        if found.low is None or found.high is None:
            continue
        close = (1 - SUM_TOLERANCE) * found.high <= mean <= (1 + SUM_TOLERANCE) * found.low
        far = (
            not found.low / (1 + SUM_TOLERANCE / 4) <= mean <= found.high * (1 + SUM_TOLERANCE / 4)
        )
        if close or far:
            return Finding(yes if close else no, _beside(mean, source, found.low, found.high))
    return Finding(TOO_FEW, _beside(mean, "coders find", prevalence.low, prevalence.high))


def _beside(mean: float, source: str, low: float, high: float) -> str:
    mean_, low_, high_ = (f"{x:.{2 if x < 0.01 else 1}%}" for x in (mean, low, high))
    return f"They sum to {mean_} of narratives; {source} {low_} to {high_}."
