"""The smoothed curve: how many positives each band of each question holds, by a shared model.

The log-odds of a yes is a line in the log-odds of p, with a bend at the flag threshold, a step for
each stratum and a further one for the lowest, where the misses that p cannot see lie. Questions
share one such curve, and each departs from it by one of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from audit.stats.estimate import TAIL, Floats, Ints, Mask
from audit.stats.hierarchy import Prior, posterior_log_odds
from audit.stats.landscape import BANDS, Landscape, band, log_odds
from audit.stats.reference import Reference, sum_by
from review.strata import STRATA, stratify

REPEATS = 1000
BAND_SPREAD = 0.15


@dataclass(frozen=True)
class Belief:
    """Spreads are prior standard deviations of the level, slope, bend, steps and lowest step."""

    slope: float
    shared: tuple[float, ...]
    own: tuple[tuple[float, ...], ...]
    level: float = -0.7


# The labels choose among four degrees of likeness between questions.
LIKELY = Belief(
    slope=1.4,
    shared=(1.5, 0.6, 0.4, 0.4, 1),
    own=(
        (0.5, 0.1, 0.1, 0.2, 0.5),
        (1.2, 0.1, 0.1, 0.2, 0.7),
        (1.2, 0.3, 0.2, 0.4, 1),
        (1.5, 0.6, 0.3, 0.7, 1.5),
    ),
)
# A few labels cannot show that one question is unlike the rest, so intervals also span this.
DOUBTFUL = Belief(slope=1.8, shared=(1.2, 0.45, 0.3, 0.3, 0.7), own=((1.7, 0.85, 0.55, 1, 1),))


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell is a band within a sampling stratum. Counts have the shape (questions, cells)."""

    keys: Ints
    threshold: float
    aligned: bool
    pairs: Floats  # in the population
    sum_p: Floats
    labels: Floats
    positives: Floats
    of_pair: Ints  # each sampled pair's index into the flat counts

    @classmethod
    def of(cls, reference: Reference, population: Sequence[Landscape], used: Mask) -> Cells:
        """Only the labels of the `used` pairs count. They belong to the given population."""
        threshold, questions = reference.threshold, len(population)
        p = np.concatenate([reference.p, *(part.p for part in population)])
        stratum = np.concatenate([reference.stratum, *(part.stratum for part in population)])
        question = np.repeat(np.arange(questions), [len(part.p) for part in population])
        keys, cell = np.unique(
            stratum.astype(int) * BANDS + band(p, threshold), return_inverse=True
        )
        flat = np.r_[reference.question, question] * len(keys) + cell
        sampled, whole = np.split(flat, [len(reference.p)])

        def total(index: Ints, values: Floats | Mask) -> Floats:
            return sum_by(index, values.astype(float), questions * len(keys)).reshape(questions, -1)

        count = np.concatenate([part.count for part in population]).astype(float)
        pairs, sum_p = total(whole, count), total(whole, count * p[len(sampled) :])
        labels = total(sampled, used & reference.labelled)
        pairs = np.maximum(pairs, labels)
        sum_p = np.maximum(sum_p, total(sampled, (used & reference.labelled) * reference.p))
        positives = total(sampled, used & (reference.label == 1))
        return cls(keys, threshold, reference.aligned, pairs, sum_p, labels, positives, sampled)

    @property
    def unread(self) -> Ints:
        return (self.pairs - self.labels).astype(np.int64)

    @property
    def bands(self) -> Ints:
        return self.keys % BANDS

    @property
    def flagged(self) -> Mask:
        return self.bands > band(np.array(self.threshold), self.threshold)

    def rates(self, rng: np.random.Generator) -> Floats:
        """Draws of shape (questions, cells, 2, repeats): under LIKELY, then under DOUBTFUL."""
        draws = [
            posterior_log_odds(self._prior(belief), self.labels, self.positives, REPEATS, rng)
            for belief in (LIKELY, DOUBTFUL)
        ]
        return expit(np.stack(draws, axis=2))

    def _prior(self, belief: Belief) -> Prior:
        p = self.sum_p.sum(axis=0) / np.maximum(self.pairs.sum(axis=0), 1)
        x, drawn, own = log_odds(p, 0.01), self.keys // BANDS, stratify(p, self.threshold)
        # Confidence beyond 0.01 or 0.99 may mean much or nothing: the labels decide.
        beyond = log_odds(p, 1e-4) - x
        x = x + beyond / 4
        steps = (drawn[:, None] == drawn).astype(float)
        second = np.zeros_like(steps)
        if not self.aligned:
            # The sample was drawn on another run, whose stratum still bears on the label.
            gap = np.linspace(-4, 4, STRATA)[drawn] - x
            x = x + gap / 2
            steps, second = (steps + (own[:, None] == own)) / 2, np.outer(gap, gap) / 2
        line = np.outer(x, x)
        bend = line * (self.flagged[:, None] == self.flagged) + second
        parts = np.stack([np.ones_like(line), line, bend, steps, np.outer(drawn == 0, drawn == 0)])
        shared, *guesses = np.tensordot(np.square([belief.shared, *belief.own]), parts, 1)
        noise = BAND_SPREAD**2 * np.eye(len(x))
        shared += np.outer(beyond, beyond) / 4 + np.diag(beyond**2) / 16
        return Prior(belief.level + belief.slope * x, shared + noise, np.stack(guesses) + noise)


def hull(draws: Floats) -> tuple[float, float]:
    """The interval that spans both beliefs' intervals, from draws of shape (2, repeats)."""
    ordered = np.sort(draws)  # NaN goes last
    last = (np.isfinite(draws).sum(axis=1) - 1).clip(0)
    beliefs, tail = np.arange(len(draws)), (TAIL * last).astype(int)
    lows, highs = ordered[beliefs, tail], ordered[beliefs, last - tail]
    return float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))
