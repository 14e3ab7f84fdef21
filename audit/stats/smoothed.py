"""Smoothed estimates: the labels as they are, and the smoothed curve for every unread pair."""

import numpy as np
from scipy.special import ndtri

from audit.stats.curve import Cells, hull
from audit.stats.direct import left_out
from audit.stats.estimate import NO_LABELS, TAIL, Floats
from audit.stats.measures import FORMULAS, Measures, Results, bounded, measures
from audit.stats.reference import Reference, sum_by

NO_POPULATION = "Smoothed estimates need this run's probability for every pair of the population."


def smoothed(reference: Reference) -> Results:
    """Model-based measures, per question and over the questions that have a label."""
    population = reference.population
    # A few erased or unscored narratives do not take the estimates away.
    sizes = [part.sizes for part in population or ()]
    known = bool(sizes) and np.allclose(sizes, reference.sizes, rtol=0.01, atol=1)
    if population is None or not known or not reference.labelled.any():
        nothing = measures({}, NO_LABELS if known else NO_POPULATION)
        return Results(dict.fromkeys(reference.questions, nothing), nothing)

    rng = np.random.default_rng([reference.seed, 2])
    cells = Cells.of(reference, population, reference.labelled)
    unread = rng.binomial(cells.unread[..., None, None], cells.rates(rng))
    positives = cells.positives[..., None, None] + unread

    # The squared error is the sum of p² + y − 2py, and only an unread pair's py is not known.
    def read(values: Floats) -> Floats:
        sums = sum_by(cells.of_pair, values * reference.labelled, cells.pairs.size)
        return sums.reshape(cells.pairs.shape)

    unread_p = (cells.sum_p - read(reference.p)) / np.maximum(cells.unread, 1)
    known_error = np.array([part.count @ part.p**2 for part in population])
    known_error += read(reference.label * (1 - 2 * reference.p)).sum(axis=1)
    error = known_error[:, None, None] + np.einsum("qc,qcbr->qbr", 1 - 2 * unread_p, unread)

    sides = []
    for side in (cells.flagged, ~cells.flagged):
        yes = positives[:, side].sum(axis=1)
        sides += [yes, cells.pairs[:, side].sum(axis=1)[:, None, None] - yes]
    totals = np.stack([*sides, error], axis=1)
    gaps = cells.sum_p[..., None, None] - positives
    bands = np.unique(cells.bands)[:, None] == cells.bands
    gaps = np.einsum("kc,qcbr->qkbr", bands, gaps, optimize=True)

    started = reference.labels.sum(axis=1) > 0
    return Results(
        {
            name: _measures(totals[q], gaps[q]) if started[q] else measures({})
            for q, name in enumerate(reference.questions)
        },
        _measures(totals[started].sum(axis=0), gaps[started].sum(axis=0), left_out(reference)),
    )


def _measures(totals: Floats, gaps: Floats, note: str | None = None) -> Measures:
    # Measures of the median totals agree with each other, as separate medians would not.
    centre = np.median(totals[:, 0], axis=-1)
    gaps = gaps / totals[:4].sum(axis=0)
    error = np.abs(gaps).sum(axis=0)
    # Doubt about a gap can only raise its absolute value: count only what clears that doubt.
    cleared = np.abs(gaps.mean(axis=-1)) + ndtri(TAIL / len(gaps)) * gaps.std(axis=-1)
    least = cleared.clip(0).sum(axis=0).min()
    return measures(
        {
            name: bounded(name, float(formula(centre)), *hull(formula(totals)), note)
            for name, formula in FORMULAS.items()
        }
        | {"ece": bounded("ece", float(np.median(error[0])), least, hull(error)[1], note)}
    )
