"""What a remote run costs, and when a screen pays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls


@dataclass(frozen=True)
class TokenModel:
    """Tokens per call as α + β·questions + γ·characters."""

    base: float
    per_question: float
    per_character: float

    def tokens(self, questions: float, characters: float) -> float:
        return self.base + self.per_question * questions + self.per_character * characters


def fit_tokens(
    questions: Sequence[int], characters: Sequence[int], tokens: Sequence[int]
) -> TokenModel:
    """Least squares with no negative term.

    Calls that all ask the same number of questions cannot tell α from β, but still predict calls
    with that number.
    """
    design = np.column_stack([np.ones(len(tokens)), questions, characters])
    return TokenModel(*map(float, nnls(design, np.asarray(tokens, float))[0]))


def break_even(screen_cost: float, full_cost: float) -> float:
    """A screen pays while the share of narratives that it passes on stays below this."""
    return max(0.0, 1 - screen_cost / full_cost)


def per_thousand(dollars: float, narratives: int) -> float:
    return 1000 * dollars / narratives


def projected(dollars: float, narratives: int, corpus: int) -> float:
    return per_thousand(dollars, narratives) * corpus / 1000


def duration(calls: int, rate: float, concurrency: int, latency: float) -> float:
    """Seconds, under whichever binds: the rate limit or the calls allowed in flight."""
    return calls * max(1 / rate, latency / concurrency)
