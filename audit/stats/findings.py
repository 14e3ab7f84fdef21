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
    ends = {0.0: "No labelled flags", 1.0: "All labelled flags"}
    share = ends.get(round(precision.estimate, 9), f"About {precision.estimate:.0%}")
    detail = f"{share} are right ({low}% to {high}%)."
    if precision.low >= target or precision.high < target:
        return Finding("Yes" if precision.low >= target else "No", detail)
    if precision.high - precision.low > WIDEST_TO_LEAN_ON:
        return Finding(TOO_FEW, detail)
    return Finding("Probably" if precision.estimate >= target else "Probably not", detail)


def sum_probabilities(mean: float | None, prevalence: Estimate, smoothed: Estimate) -> Finding:
    """Whether the mean probability is within a fifth of the share that coders find."""
    if mean is None or prevalence.low is None or prevalence.high is None:
        return Finding(TOO_FEW, "No pair has a label yet.")
    least, most = mean / (1 + SUM_TOLERANCE), mean / (1 - SUM_TOLERANCE)  # true shares that suit it
    direct = _beside(mean, "coders find", prevalence.low, prevalence.high)
    if least <= prevalence.low and prevalence.high <= most:
        return Finding("Yes", direct)
    if prevalence.high < least or prevalence.low > most:
        return Finding("No", direct)
    for found, source in ((prevalence, "coders find"), (smoothed, "the model-based estimate is")):
        if found.estimate is None or found.low is None or found.high is None:
            continue
        detail = _beside(mean, source, found.low, found.high)
        if least <= found.low and found.high <= most:
            return Finding("Probably", detail)
        if not found.low <= mean <= found.high and not least <= found.estimate <= most:
            return Finding("Probably not", detail)
    return Finding(TOO_FEW, direct)


def _beside(mean: float, source: str, low: float, high: float) -> str:
    mean_, low_, high_ = (f"{x:.{2 if x < 0.01 else 1}%}" for x in (mean, low, high))
    return f"They sum to {mean_} of narratives; {source} {low_} to {high_}."
