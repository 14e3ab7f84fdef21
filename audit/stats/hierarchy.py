"""The posterior of a hierarchical logistic model, by expectation propagation.

Each question has a log-odds for each cell: a shared Gaussian curve plus a Gaussian deviation of
its own. Most cells of a rare factor show no positive. There a Laplace approximation sits at the
mode and overstates the rate, while matching moments does not (Minka 2001).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, logsumexp, softmax

from audit.stats.estimate import Floats

NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(13)
STEP, TOLERANCE, MOST_STEPS = 0.7, 0.02, 60


@dataclass(frozen=True, eq=False)
class Prior:
    """Several guesses at how far questions differ, equally likely until the labels weigh them."""

    mean: Floats  # (cells,)
    shared: Floats  # (cells, cells)
    own: Floats  # (guesses, cells, cells)


class _Gaussian:
    """The posterior if each cell's labels were exp(shift·f − precision·f²/2), for f about the mean.

    Questions are independent given the shared curve, so the work is linear in their number.
    """

    def __init__(self, prior: Prior, precision: Floats, shift: Floats) -> None:
        inverse = np.linalg.inv(prior.own)[:, None]
        self.own = np.linalg.inv(inverse + precision[..., None] * np.eye(len(prior.mean)))
        self.pull = self.own @ inverse
        told = (precision[..., None] * self.pull).sum(axis=1)
        self.shared = np.linalg.inv(np.linalg.inv(prior.shared) + told)
        self.shift = shift
        self.mean = np.matvec(self.own, shift)
        centre = np.matvec(self.shared, np.vecmat(shift, self.pull).sum(axis=1))
        self.mean += np.matvec(self.pull, centre[:, None])
        self.variance = np.diagonal(self.own, axis1=2, axis2=3) + np.vecdot(
            self.pull @ self.shared[:, None], self.pull
        )

    def log_mass(self) -> Floats:
        """Per guess, up to a constant that they share."""
        volume = np.linalg.slogdet(self.pull)[1].sum(axis=1) + np.linalg.slogdet(self.shared)[1]
        return (volume + (self.shift * self.mean).sum(axis=(1, 2))) / 2

    def draw(self, guess: int, repeats: int, rng: np.random.Generator) -> Floats:
        mean = self.mean[guess]
        shared = np.linalg.cholesky(self.shared[guess]) @ rng.normal(size=(mean.shape[1], repeats))
        own = np.linalg.cholesky(self.own[guess]) @ rng.normal(size=(*mean.shape, repeats))
        return mean[..., None] + self.pull[guess] @ shared + own


def posterior_log_odds(
    prior: Prior, labels: Floats, positives: Floats, repeats: int, rng: np.random.Generator
) -> Floats:
    """Draws of shape (questions, cells, repeats), from counts of shape (questions, cells)."""
    rate = (positives + 0.5) / (labels + 1)
    precision = np.tile(labels * rate * (1 - rate), (len(prior.own), 1, 1))
    shift = precision * (logit(rate) - prior.mean)
    for _ in range(MOST_STEPS):
        fit = _Gaussian(prior, precision, shift)
        spread = np.sqrt(fit.variance)
        f = fit.mean[..., None] + spread[..., None] * NODES
        log_odds = f + prior.mean[:, None]
        exact = positives[..., None] * log_odds - labels[..., None] * np.logaddexp(0, log_odds)
        tilt = np.log(NODE_WEIGHTS) + exact - f * (shift[..., None] - precision[..., None] * f / 2)
        chance = softmax(tilt, axis=-1)
        moved = chance @ NODES
        scale = np.maximum(chance @ NODES**2 - moved**2, 0.1)
        if max(np.abs(moved).max(), np.abs(scale - 1).max()) < TOLERANCE:
            break
        change = np.clip(precision + (1 / scale - 1) / fit.variance, 0, labels / 4) - precision
        target = fit.mean + moved * spread
        shift = shift + STEP * (change * target + moved / spread)
        precision = precision + STEP * change
    evidence = fit.log_mass() + logsumexp(tilt, axis=-1).sum(axis=(1, 2))
    counts = rng.multinomial(repeats, softmax(evidence))
    draws = [fit.draw(guess, count, rng) for guess, count in enumerate(counts) if count]
    return prior.mean[:, None] + np.concatenate(draws, axis=2)
