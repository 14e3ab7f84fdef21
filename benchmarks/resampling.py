"""An audit's resamples and repeated splits, beside a plain loop over scikit-learn.

    python -m benchmarks.resampling [--share 0.05]

The product does all of its work. The loop does `--share` of each kind of repeat, and its time is
scaled up; give 1 to run it all. Both are timed in CPU seconds on the same 13.6-hour sample.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from audit.stats import budget, recalibration, thresholds
from audit.stats.calibration import calibration_line
from audit.stats.direct import direct
from audit.stats.estimate import Floats, Ints, Mask
from audit.stats.groups import calibration_groups
from audit.stats.landscape import log_odds
from audit.stats.reference import Reference
from audit.stats.splits import halves
from benchmarks.coverage import worlds
from review.pace import Pace
from review.sampling import allocate, line_up


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def scopes(reference: Reference, overall: bool = True) -> Iterator[Mask]:
    yield from (reference.question == q for q in range(len(reference.questions)))
    if overall:
        yield reference.question >= 0


def error(group: Floats, p: Floats, y: Ints, weight: Floats) -> float:
    index = np.unique(group, return_inverse=True)[1]
    return np.abs(np.bincount(index, weight * (p - y))).sum() / weight.sum()


def loop_measures(reference: Reference, repeats: int) -> None:
    for own in scopes(reference):
        p, y, flag = reference.p[own], reference.label[own], reference.flag[own]
        for weight in reference.replicates[own].T[:repeats]:
            metrics.precision_recall_fscore_support(y, flag, average="binary", sample_weight=weight)
            metrics.cohen_kappa_score(y, flag, sample_weight=weight)
            metrics.brier_score_loss(y, p, sample_weight=weight)
            np.average(y, weights=weight)
            error(p, p, y, weight)


def loop_lines(reference: Reference, repeats: int) -> None:
    for own in scopes(reference):
        x, y = log_odds(reference.p[own, None]), reference.label[own]
        if x[y == 1].min() < x[y == 0].max():
            for weight in reference.replicates[own].T[:repeats]:
                LogisticRegression(alpha=0.0).fit(x, y, weight)


def loop_recalibration(reference: Reference, repeats: int) -> None:
    p, y, weight, x = reference.p, reference.label, reference.weight, log_odds(reference.p[:, None])
    *questions, everything = scopes(reference)
    fitted = [everything, *(own for own in questions if y[own].sum() >= 20)]
    for half in halves(reference, repeats).T:
        q = np.tile(p, (4, 1))
        for own in fitted:
            fit = own & half
            for row, intercept in ((1, True), (2, False)):
                model = LogisticRegression(alpha=0.0, fit_intercept=intercept)
                q[row, own] = model.fit(x[fit], y[fit], weight[fit]).predict_proba(x[own])[:, 1]
            model = IsotonicRegression(out_of_bounds="clip").fit(p[fit], y[fit], weight[fit])
            q[3, own] = model.predict(p[own])
        for own in scopes(reference):
            test = own & ~half
            for mapped in q[:, test].clip(0, 1):
                metrics.brier_score_loss(y[test], mapped, sample_weight=weight[test], pos_label=1)
                error(p[test], mapped, y[test], weight[test])


def loop_thresholds(reference: Reference, repeats: int, flags_only: bool = False) -> None:
    p, y, weight = reference.p, reference.label, reference.weight
    member = halves(reference, repeats)
    # Tuning is scored one way for each split, and the budget both ways.
    for half in (member if flags_only else member[:, :repeats]).T:
        for own in scopes(reference, overall=False):
            fit, test = (own & side & (reference.flag | (not flags_only)) for side in (half, ~half))
            if not (fit.any() and test.any()):
                continue
            precision, recall, cuts = metrics.precision_recall_curve(
                y[fit], p[fit], sample_weight=weight[fit]
            )
            merit = (
                precision >= 0.9
                if flags_only
                else precision * recall / (precision + recall + 1e-12)
            )
            score = metrics.precision_score if flags_only else metrics.f1_score
            score(y[test], p[test] >= cuts[merit[:-1].argmax()], sample_weight=weight[test])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--share", type=float, default=0.05)
    share = parser.parse_args().share
    world = next(worlds(1))[0]
    lines = line_up(world.p, seed=1)
    reference = world.reference(lines, lines.take(allocate(lines, 13.6, Pace(len(world.p)))), 1)
    parts = range(len(reference.questions))
    work = {
        "Measures": (direct, loop_measures, reference.repeats),
        "Slopes": (
            lambda r: [calibration_line(part) for part in (r, *map(r.only, parts))],
            loop_lines,
            reference.repeats,
        ),
        "Recalibration": (
            lambda r: recalibration.recalibrate(r, calibration_groups(r).index),
            loop_recalibration,
            recalibration.SPLITS,
        ),
        "Thresholds": (thresholds.tune_thresholds, loop_thresholds, thresholds.SPLITS),
        "Review budget": (
            lambda r: budget.review_budget(r, 0.9),
            lambda r, repeats: loop_thresholds(r, repeats, flags_only=True),
            budget.SPLITS,
        ),
    }
    warnings.simplefilter("ignore")  # scikit-learn's, on halves with no positive
    times = {}
    for name, (product, loop, repeats) in work.items():
        done = max(round(repeats * share), 1)
        # A fresh copy, so that the product's time includes making its replicate weights.
        times[name] = (
            seconds(product, replace(reference)),
            seconds(loop, reference, done) * repeats / done,
        )
    times["All"] = tuple(np.sum([*times.values()], axis=0))
    print(f"{len(reference.p):,} pairs, {len(parts)} questions\n{'':14}product      loop  ratio")
    for name, (ours, plain) in times.items():
        print(f"{name:14}{ours:5.2f} s {plain:7.1f} s {plain / ours:6.0f}")


if __name__ == "__main__":
    main()
