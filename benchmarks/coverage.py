"""Whether the audit's intervals hold the truth, and its errors beside the paper's design.

    python -m benchmarks.coverage [--draws 200] [--seeds 1 2] [--hours 13.6 6.8 3.6]

Each draw goes through the product's sampling and estimation, with the truth standing in for the
coders. The true values are computed here, without the product. Tune on seed 0 only.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import trange

from audit.stats.added import added_counts
from audit.stats.direct import direct
from audit.stats.estimate import Estimate, Floats, Ints
from audit.stats.landscape import Landscape
from audit.stats.measures import Results
from audit.stats.reference import Reference
from audit.stats.smoothed import smoothed
from audit.stats.uncoded import CodedField
from review.pace import Pace
from review.sampling import Lines, Pairs, allocate, line_up

SHARED = Path(__file__).parents[2] / "shared"
sys.path.append(str(SHARED))
import paper_baseline  # noqa: E402
import twin  # noqa: E402

MEASURES = ("precision", "recall", "f1", "prevalence", "kappa", "brier", "ece")
F1 = MEASURES.index("f1")


@dataclass
class World:
    """Arrays have a row per question. `coded` is NaN for a question without a coded field."""

    name: str
    p: Floats
    y: Ints
    coded: Floats
    year: Ints
    severity: Ints

    @cached_property
    def population(self) -> list[Landscape]:
        return [Landscape.of(column, 0.5) for column in self.p]

    @cached_property
    def factors(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.coded[:, 0]))

    @cached_property
    def fields(self) -> dict[str, CodedField]:
        sizes = {"years": self.year.max() + 1, "severities": self.severity.max() + 1}
        groups = (self.year, self.severity)
        return {
            str(q): CodedField.of(self.p[q], self.coded[q], *groups, **sizes, threshold=0.5)
            for q in self.factors
        }

    def true_measures(self) -> Floats:
        """Shape (measures, questions + 1), with the overall values last."""
        rows = []
        for p, y in [*zip(self.p, self.y, strict=True), (self.p.ravel(), self.y.ravel())]:
            flag = p > 0.5
            chance = flag.mean() * y.mean() + (1 - flag.mean()) * (1 - y.mean())
            gaps = np.bincount(np.rint(100 * p).astype(int), p - y)
            rows.append(
                [
                    *paper_baseline.measures((flag * y).mean(), flag.mean(), y.mean()),
                    ((flag == y).mean() - chance) / (1 - chance),
                    ((p - y) ** 2).mean(),
                    np.abs(gaps).sum() / len(p),
                ]
            )
        return np.transpose(rows)

    def true_added(self) -> dict[str, Floats]:
        added = (self.y * (self.coded == 0))[self.factors]
        by = [[np.bincount(group, row) for row in added] for group in (self.year, self.severity)]
        return {
            "total": added.sum(),
            "factor": added.sum(axis=1),
            "year": np.ravel(by[0]),
            "severity": np.ravel(by[1]),
        }

    def papers_added(self) -> float:
        """The paper's sum of recalibrated probabilities, given the true map."""
        total = 0.0
        for q in self.factors:
            step = np.unique(self.p[q], return_inverse=True)[1]
            rate = np.bincount(step, self.y[q]) / np.bincount(step)
            total += rate[step[self.coded[q] == 0]].sum()
        return total

    def reference(self, lines: Lines, pairs: Pairs, seed: int) -> Reference:
        return Reference.from_sample(
            questions=[str(q) for q in range(len(self.p))],
            question=pairs.question,
            narrative=pairs.position,
            p=self.p[pairs.question, pairs.position],
            label=self.y[pairs.question, pairs.position],
            sizes=lines.sizes,
            population=self.population,
            seed=seed,
        )

    def added(self, reference: Reference, pairs: Pairs) -> dict[str, Floats]:
        found = added_counts(
            reference,
            coded=self.coded[pairs.question, pairs.position],
            year=self.year[pairs.position],
            severity=self.severity[pairs.position],
            fields=self.fields,
            years=[str(year) for year in np.unique(self.year)],
            severities=[str(severity) for severity in np.unique(self.severity)],
        )
        factors = found.factors.values()
        return {
            "total": bounds([found.total.added]),
            "factor": bounds([factor.added for factor in factors]),
            "year": bounds([c.added for factor in factors for c in factor.by_year.values()]),
            "severity": bounds([c.added for f in factors for c in f.by_severity.values()]),
        }


def worlds(seed: int) -> Iterator[list[World]]:
    """Worlds that share their probabilities come together, so that they can share draws."""

    def world(name: str, p: Floats, y: Ints, coded: Floats, table: pd.DataFrame) -> World:
        groups = (pd.factorize(table[c], use_na_sentinel=False)[0] for c in ("year", "severity"))
        return World(name, p.T.copy(), y.T.copy(), coded.T.copy(), *groups)

    twins = []
    for truth in twin.TRUTHS:
        p, y = twin.population(150_000, seed, truth)
        table = twin.narratives(np.arange(len(p)), pd.DataFrame(y, columns=twin.PUBLISHED), seed)
        coded = table.reindex(columns=[f"coded_{name}" for name in twin.PUBLISHED])
        twins.append(world(truth, p, y, coded.to_numpy(float), table))
    yield twins
    table, p, y = (
        pd.read_csv(SHARED / "ciss" / f"{name}.csv", index_col="id").sort_index()
        for name in ("narratives", "scores", "truth")
    )
    # These narratives have no second coding, so the coded field is simulated as in the twin.
    coded = np.random.default_rng(seed).random(y.shape) < np.where(y, 0.6, 0.002)
    yield [world("ciss", p.to_numpy(), y.to_numpy(), coded.astype(float), table)]


def bounds(estimates: list[Estimate]) -> Floats:
    return np.array([(e.estimate, e.low, e.high) for e in estimates], float).T


def as_array(results: Results) -> Floats:
    return np.stack([bounds([getattr(b, name) for b in results.rows]) for name in MEASURES], axis=1)


def rehearse(group: list[World], seed: int, draws: int, budgets: list[float]) -> dict:
    """Estimate, low and high of each draw, by world, method and hours."""
    found, p, rng = defaultdict(list), group[0].p, np.random.default_rng(seed)
    strata = np.digitize(p.T, paper_baseline.EDGES)
    cells = paper_baseline.cell_counts(strata)
    for draw in trange(seed * draws, (seed + 1) * draws, disable=None, leave=False):
        lines = line_up(p, seed=draw, depth=5000)
        samples = {hours: lines.take(allocate(lines, hours, Pace(len(p)))) for hours in budgets}
        theirs = paper_baseline.draw(strata, cells, rng)
        found["hours"].append(Pace(len(p), minimum_questions=0).hours(theirs[0]))
        for world in group:
            estimates = paper_baseline.estimate(theirs, p.T > 0.5, world.y.T, rng)
            found[world.name, "paper"].append(estimates)
            for hours, pairs in samples.items():
                reference = world.reference(lines, pairs, draw)
                found[world.name, f"smoothed {hours:g} h"].append(as_array(smoothed(reference)))
                if hours == budgets[0]:
                    found[world.name, f"direct {hours:g} h"].append(as_array(direct(reference)))
                    for level, counts in world.added(reference, pairs).items():
                        found[world.name, "added", level].append(counts)
    return found


def covered(found: Floats, truth: Floats) -> Floats:
    """A draw that gives no number counts as a miss."""
    return ((found[:, 1] - 1e-12 <= truth) & (truth <= found[:, 2] + 1e-12)).mean(axis=0)


def summary(found: Floats, truth: Floats) -> dict[str, str]:
    """Each cell gives the figure per question, then the overall one."""
    questions = truth.shape[1] - 1
    truth = truth[: found.shape[2], : found.shape[3]]
    held, widths = covered(found, truth), (found[:, 2] - found[:, 1])[:, F1]
    error = np.sqrt(np.nanmean((found[:, 0] - truth)[:, F1, :questions] ** 2, axis=0)).mean()
    row = {"F1 error": f"{error:.3f}", "F1 width": f"{np.nanmedian(widths[:, :questions]):.2f}"}
    row["F1 width"] += "".join(f" / {w:.2f}" for w in np.median(widths[:, questions:], axis=0))
    for name, shares in zip(MEASURES, held, strict=False):
        row[name] = " / ".join(
            f"{100 * s:.1f}" for s in [shares[:questions].mean(), *shares[questions:]]
        )
    return row | {"worst question": f"{100 * held[:4, :questions].min():.0f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--hours", type=float, nargs="+", default=[13.6, 6.8, 3.6])
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "All-NaN slice")  # the paper's recall, with no positive
    tables = defaultdict(dict)
    for seed in args.seeds:
        for group in worlds(seed):
            found = rehearse(group, seed, args.draws, args.hours)
            print(f"Seed {seed}, {group[0].name}: the paper takes {np.mean(found['hours']):.1f} h")
            for world in group:
                truth, added = world.true_measures(), world.true_added()
                for key in (key for key in found if key[0] == world.name and len(key) == 2):
                    tables[key[1]][world.name, seed] = summary(np.array(found[key]), truth)
                counts = {level: np.array(found[world.name, "added", level]) for level in added}
                off = counts["total"][:, 0, 0] / added["total"] - 1
                tables[f"added counts {args.hours[0]:g} h"][world.name, seed] = {
                    "mean error": f"{off.mean():+.1%}",
                    "mean absolute error": f"{np.abs(off).mean():.1%}",
                    "paper's error": f"{world.papers_added() / added['total'] - 1:+.1%}",
                } | {k: f"{100 * covered(counts[k], added[k]).mean():.1f}" for k in added}
    print("Coverage is in percent: the mean over questions / overall.")
    for title, rows in tables.items():
        print(f"\n{title}\n{pd.DataFrame(rows).T.sort_index().to_string()}")


if __name__ == "__main__":
    main()
