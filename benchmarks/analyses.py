"""Whether the intervals of slopes, run differences, shares and findings hold the truth.

    python -m benchmarks.analyses [--draws 100] [--seed 1]

Each draw spends 13.6 coder-hours. The other runs are simulated: a noisy but better model, and
keyword rules that miss 40% of the positives and flag 0.4% of the rest.
"""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from audit.stats.calibration import calibration_line, reliability
from audit.stats.coded import against_coders
from audit.stats.comparison import compare
from audit.stats.direct import direct
from audit.stats.estimate import Estimate, Floats, Ints
from audit.stats.findings import sum_probabilities, trust_flags
from audit.stats.landscape import Landscape, log_odds
from audit.stats.selective import risk_coverage
from benchmarks.coverage import World, worlds
from benchmarks.resampling import UNPENALISED
from review.pace import Pace
from review.sampling import allocate, line_up
from review.strata import stratify


def measures(p: Floats, y: Ints) -> dict[str, float]:
    flag = p > 0.5
    hits = (flag * y).sum()
    return {
        "precision": hits / flag.sum(),
        "recall": hits / y.sum(),
        "f1": 2 * hits / (flag.sum() + y.sum()),
        "brier": ((p - y) ** 2).mean(),
    }


def truths(p: Floats, y: Ints, coded: Floats, others: dict[str, Floats]) -> dict:
    cells = pd.DataFrame({"p": p, "y": y}).value_counts().reset_index()
    line = LogisticRegression(**UNPENALISED, tol=1e-8, max_iter=1000)
    line.fit(log_odds(cells[["p"]].to_numpy()), cells.y, cells["count"])
    cells["wrong"] = ((cells.p > 0.5) != cells.y) * cells["count"]
    steps = cells.groupby(-np.maximum(cells.p, 1 - cells.p).round(9))[["wrong", "count"]].sum()
    found = {
        "slope": line.coef_[0, 0],
        "intercept": line.intercept_[0],
        "risk area": (steps.wrong.cumsum() / steps["count"].cumsum()) @ steps["count"] / len(p),
        "mean ratio": p.mean() / y.mean(),
        "rates": cells,
        **(own := measures(p, y)),
    }
    if (only := (p > 0.5) & (coded == 0)).any():
        found["confirmed"] = y[only].mean()
    for run, other in others.items():
        found |= {f"{run} {key}": x - own[key] for key, x in measures(other, y).items()}
    return found


def rehearse(world: World, seed: int, draws: int) -> pd.Series:
    p, y, rng = world.p, world.y, np.random.default_rng(seed)
    others = {
        "model": expit(1.3 * log_odds(p, 0.005) + 2.5 * (y - 0.5) + rng.normal(size=p.shape)),
        "keywords": 1.0 * (rng.random(p.shape) < np.where(y, 0.6, 0.004)),
    }
    populations = {
        run: [Landscape.of(b, 0.5, stratify(a, 0.5)) for a, b in zip(p, other, strict=True)]
        for run, other in others.items()
    }
    true = [
        truths(
            *(x[q].ravel() for x in (p, y, world.coded)),
            {r: x[q].ravel() for r, x in others.items()},
        )
        for q in [*range(len(p)), slice(None)]
    ]
    held = defaultdict(list)
    for draw in range(seed * draws, (seed + 1) * draws):
        lines = line_up(p, seed=draw, depth=5000)
        pairs = lines.take(allocate(lines, 13.6, Pace(len(p))))
        reference, at = world.reference(lines, pairs, draw), (pairs.question, pairs.position)
        compared = {
            run: compare(reference, reference.with_run(other[at], populations[run]))
            for run, other in others.items()
        }
        coders, results = against_coders(reference, world.coded[at]), direct(reference)
        for row, truth in enumerate(true):
            own = row < len(p)
            scope, part = ("question", reference.only(row)) if own else ("overall", reference)
            line = calibration_line(part)
            found = vars(line) | {"risk area": risk_coverage(part).area}
            found["confirmed"] = (coders[0][row] if own else coders[1]).confirmed
            for run, (each, overall) in compared.items():
                difference = (each[row] if own else overall).difference
                found |= {f"{run} {key}": value for key, value in difference.items()}
            for name, value in found.items():
                if name in truth and value.low is not None:
                    held[name, scope].append(value.low <= truth[name] <= value.high)
            cells = truth["rates"]
            for each in reliability(part):
                low = cells.p > 0.5 if each.low == 0.5 else cells.p >= each.low
                inside = cells[
                    low & (cells.p <= each.high if each.high in (0.5, 1) else cells.p < each.high)
                ]
                rate = np.average(inside.y, weights=inside["count"])
                held["observed rate", scope].append(
                    each.rate.low - 1e-9 <= rate <= each.rate.high + 1e-9
                )
            if own:
                block = results.questions[str(row)]
                flags = trust_flags(block.precision, None, 0.9).answer
                sums = sum_probabilities(
                    p[row].mean(), block.prevalence, Estimate(reason="none")
                ).answer
                held["flags finding not wrong", scope].append(
                    flags != ("No" if truth["precision"] >= 0.9 else "Yes")
                )
                held["sum finding not wrong", scope].append(
                    sums != ("No" if abs(truth["mean ratio"] - 1) <= 0.2 else "Yes")
                )
    return pd.Series({key: 100 * np.mean(values) for key, values in held.items()}, name=world.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    every = (world for group in worlds(args.seed) for world in group)
    table = pd.concat([rehearse(world, args.seed, args.draws) for world in every], axis=1)
    print(
        "Per cent of intervals that hold the truth",
        table.sort_index().round(1).to_string(),
        sep="\n",
    )


if __name__ == "__main__":
    main()
