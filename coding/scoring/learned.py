"""The `learned` scorer: a cross-fitted logistic model of words, one per question.

A narrative's words decide its fold, so that copies of it share the fold. One model is fitted for
each pair of folds, on the other three. A fold is scored by the mean of the four models that never
saw it, and that mean is calibrated on the folds that those models did not see either.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from coding.errors import Refusal
from coding.scoring.answers import Floats
from coding.scoring.features import BUCKETS, features
from coding.scoring.keywords import Family, single_spaced
from coding.scoring.scorer import Scored

FOLDS = 5
MIN_EXAMPLES = 10
MAX_EXAMPLES = {True: 4_000, False: 16_000}
USUAL_LENGTH = 700
MAX_FEATURES = 40_000
SLICE = 4_000
STRENGTH = 0.1


@dataclass(frozen=True)
class Examples:
    """The rows that a question is learned from, and how many of the study's each stands for."""

    rows: NDArray[np.intp]
    labels: NDArray[np.bool_]
    weights: Floats


@dataclass(frozen=True)
class Model:
    buckets: NDArray[np.intp]
    coefficients: Floats  # buckets by folds
    intercepts: Floats


class TooFewExamples(Refusal):
    def __init__(self) -> None:
        super().__init__(f"it needs {MIN_EXAMPLES} differently worded examples of yes and of no")


def choose_examples(labels: NDArray[np.int8], length: float = 1) -> Examples:
    """A bounded random choice of each class, from labels of 1, 0, or -1 for unknown.

    The longer a text is on average, the fewer are taken, which bounds the memory.
    """
    rows, weights = [], []
    for label, limit in MAX_EXAMPLES.items():
        members = np.flatnonzero(labels == label)
        if len(members) < MIN_EXAMPLES:
            raise TooFewExamples
        size = min(len(members), int(limit * np.clip(USUAL_LENGTH / length, 0.07, 1)))
        taken = np.random.default_rng(0).choice(members, size, replace=False)
        rows.append(taken)
        weights.append(len(members) / len(taken))
    chosen = np.sort(np.concatenate(rows))
    positive = labels[chosen] == 1
    return Examples(chosen, positive, np.where(positive, *weights))


def train(texts: pa.Array, examples: Examples, family: Family | None = None) -> Model:
    """Fit one question on its examples' texts. Name the `family` if its hits are the labels.

    A model of keyword hits would only learn the keywords. So each hit is shown twice, once with
    the keywords struck out, and the model has to learn the wording that goes with them too.
    """
    matrix, fold = _featurise(texts)
    y, weights = examples.labels, examples.weights
    if family:
        masked, _ = _featurise(family.mask(single_spaced(texts.filter(y))))
        # The words on either side of the gap form a pair that would give the hit away.
        masked = masked.multiply(matrix[y])
        matrix, fold = sparse.vstack([matrix, masked], "csr"), np.r_[fold, fold[y]]
        weights, y = np.r_[np.where(y, weights / 2, weights), weights[y] / 2], np.r_[y, y[y]]
    counts = np.bincount(matrix.indices, minlength=BUCKETS)
    common = np.flatnonzero(counts > 1)
    buckets = np.sort(common[np.argsort(-counts[common], kind="stable")[:MAX_FEATURES]])
    if not len(buckets):
        raise TooFewExamples
    x = matrix[:, buckets].astype(np.float64)
    lines = np.zeros((len(buckets) + 1, FOLDS))
    held_out = np.zeros((FOLDS, len(y)))
    with threadpool_limits(1):  # on vectors this short, further threads only spin
        for a, b in combinations(range(FOLDS), 2):
            seen = (fold != a) & (fold != b)
            line = _fit(x[seen], y[seen])
            margin = x @ line[:-1] + line[-1]
            held_out[a, fold == b], held_out[b, fold == a] = margin[fold == b], margin[fold == a]
            lines[:, [a, b]] += line[:, None] / (FOLDS - 1)
        for k in range(FOLDS):
            slope, shift = _platt(held_out[k, fold != k], y[fold != k], weights[fold != k])
            lines[:, k] *= slope
            lines[-1, k] += shift
    return Model(buckets, lines[:-1], lines[-1])


def _featurise(texts: pa.Array) -> tuple[sparse.csr_array, NDArray[np.intp]]:
    parts = [features(texts[start : start + SLICE]) for start in range(0, len(texts), SLICE)]
    matrices, fingerprints = zip(*parts, strict=True)
    return sparse.vstack(matrices, "csr"), (np.concatenate(fingerprints) % FOLDS).astype(np.intp)


def _fit(x: sparse.csr_array, y: NDArray[np.bool_]) -> Floats:
    """Coefficients, then the intercept. Words are scaled by their log-count ratio."""
    if y.all() or not y.any():
        raise TooFewExamples
    yes, no, share = y @ x, ~y @ x, y.mean()
    ratio = np.log((yes + 2 * share) / share) - np.log((no + 2 * (1 - share)) / (1 - share))
    scaled = sparse.csr_array((ratio[x.indices], x.indices, x.indptr), x.shape)
    fit = LogisticRegression(solver="lbfgs", max_iter=1000)
    # A weight on every example loosens the penalty alike in all versions of scikit-learn.
    fit.fit(scaled, y, np.full(len(y), STRENGTH))
    return np.r_[fit.coef_[0] * ratio, fit.intercept_]


def _platt(margin: Floats, y: NDArray[np.bool_], weights: Floats) -> tuple[float, float]:
    """The penalty keeps the slope finite when the classes separate."""
    fit = LogisticRegression(solver="newton-cholesky").fit(margin[:, None], y, weights)
    return fit.coef_[0, 0], fit.intercept_[0]


class Learned:
    def __init__(self, models: Mapping[str, Model]) -> None:
        self.names = list(models)
        used = np.unique(np.concatenate([model.buckets for model in models.values()]))
        # Every bucket that no model uses points to one last row of zeros.
        self.lookup = np.full(BUCKETS, len(used), np.int32)
        self.lookup[used] = np.arange(len(used))
        self.coefficients = np.zeros((FOLDS, len(used) + 1, len(models)), np.float32)
        for column, model in enumerate(models.values()):
            self.coefficients[:, self.lookup[model.buckets], column] = model.coefficients.T
        self.intercepts = np.column_stack([model.intercepts for model in models.values()])

    def score(self, texts: pa.Array) -> Iterator[Scored]:
        p = np.empty((len(self.names), len(texts)))
        for start in range(0, len(texts), SLICE):
            matrix, fold = _featurise(texts[start : start + SLICE])
            parts = (matrix.data, self.lookup[matrix.indices], matrix.indptr)
            x = sparse.csr_array(parts, (len(fold), self.coefficients.shape[1]))
            for k in range(FOLDS):
                rows = np.flatnonzero(fold == k)
                p[:, start + rows] = expit(x[rows] @ self.coefficients[k] + self.intercepts[k]).T
        # No count of words is proof, and further digits would be noise.
        p = p.clip(1e-5, 1 - 1e-5).round(5)
        yield Scored(range(len(texts)), dict(zip(self.names, p, strict=True)))
