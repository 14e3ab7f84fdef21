"""The crashes whose coded field is negative, and draws of how many of them state the factor."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from audit.stats.curve import Cells
from audit.stats.estimate import Floats, Ints, Mask
from audit.stats.landscape import BANDS, Landscape, band
from audit.stats.reference import Reference

# How far a year's or a severity's log-odds may lie from the rest, before its labels are seen.
GROUP_SPREAD = 0.7
EFFECTS = np.linspace(-4, 4, 81) * GROUP_SPREAD


@dataclass(frozen=True, eq=False)
class CodedField:
    """One factor's coded field over the population. Groups are the years, then the severities."""

    negatives: Landscape
    coded: Ints  # (groups,)
    bands: Ints  # (groups, BANDS): the coded-negative crashes
    unknown: int  # crashes with an empty field, which are in neither count

    @classmethod
    def of(
        cls,
        p: Floats,
        coded: Floats,
        year: Ints,
        severity: Ints,
        *,
        years: int,
        severities: int,
        threshold: float,
    ) -> CodedField:
        """Columns by position. NaN is outside the population in `p`, and empty in `coded`."""
        known = ~np.isnan(p)
        yes, no = known & (coded == 1), known & (coded == 0)
        p = p[no]
        bands, splits = band(p, threshold), [(year, years), (severity, severities)]
        return cls(
            Landscape.of(p, threshold),
            np.concatenate([np.bincount(group[yes], minlength=n) for group, n in splits]),
            np.concatenate(
                [
                    np.bincount(g[no].astype(int) * BANDS + bands, minlength=n * BANDS)
                    for g, n in splits
                ]
            ).reshape(-1, BANDS),
            int(known.sum() - yes.sum() - no.sum()),
        )


def stated(
    pairs: Reference,
    used: Mask,
    group: Ints,
    fields: list[CodedField],
    splits: list[slice],
    rng: np.random.Generator,
) -> Floats:
    """Added crashes of shape (factors, groups, beliefs, repeats). Each split has the same sum."""
    cells = Cells.of(pairs, [field.negatives for field in fields], used)
    rates = cells.rates(rng)
    totals = rng.binomial(cells.unread[..., None, None], rates).sum(axis=1)
    shape = (len(fields), len(fields[0].coded), len(cells.keys))
    labels, positives = np.zeros((2, *shape))
    at = (pairs.question[:, None], group, cells.of_pair[:, None] % len(cells.keys))
    np.add.at(labels, at, used[:, None])
    np.add.at(positives, at, (used & (pairs.label == 1))[:, None])
    # Factors draw their group effects in step, since what sets a year apart may move them all.
    quantile = rng.random((shape[1], *totals.shape[1:]))
    draws = np.zeros((*shape[:2], *totals.shape[1:]))
    for q, field in enumerate(fields):
        unread = (field.bands[:, cells.bands] - labels[q]).clip(0)
        odds = np.exp(
            _effects(np.median(rates[q, :, 0], axis=-1), labels[q], positives[q], quantile)
        )
        expected = np.stack(
            [np.tensordot(n, _shifted(rates[q], by), 1) for n, by in zip(unread, odds, strict=True)]
        )
        for split in splits:
            share = np.moveaxis(expected[split] + 1e-12, 0, -1)
            shared_out = rng.multinomial(totals[q], share / share.sum(axis=-1, keepdims=True))
            draws[q, split] = np.moveaxis(shared_out, -1, 0)
        draws[q] = np.minimum(draws[q], unread.sum(axis=1)[:, None, None])
    return draws + positives.sum(axis=2)[..., None, None]


def _shifted(rate: Floats, odds_ratio: Floats) -> Floats:
    return rate * odds_ratio / (1 + rate * (odds_ratio - 1))


def _effects(rate: Floats, labels: Floats, positives: Floats, quantile: Floats) -> Floats:
    """Posterior quantiles of each group's shift in log-odds."""
    shifted = _shifted(rate[:, None], np.exp(EFFECTS)).clip(1e-12, 1 - 1e-12)
    fit = positives @ np.log(shifted) + (labels - positives) @ np.log1p(-shifted)
    chance = softmax(fit - (EFFECTS / GROUP_SPREAD) ** 2 / 2, axis=1)
    below = chance.cumsum(axis=1) - chance / 2
    return np.stack([np.interp(u, cdf, EFFECTS) for u, cdf in zip(quantile, below, strict=True)])
