"""Rehearse certification where the truth is known: how often it misses, and how much it reads.

    python benchmarks/routing.py [--repeats 500] [--seed 0]

Needs ../shared for the twin and the ciss narratives.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
sys.path[:1] = [str(ROOT), str(SHARED)]

from review.routing.certify import certify  # noqa: E402
from review.routing.flags import LOST, Flags, Floats, Mask, rank_flags  # noqa: E402
from review.routing.stages import draw_stages  # noqa: E402

# With a fifth withheld nothing can meet 90%, so the last case is the one that tests the rule.
CASES = ((0.9, 0.0), (0.9, 0.2), (0.7, 0.0), (0.7, 0.2))

Question = tuple[Floats, Mask]  # its flags' probabilities and truth


def corpora(seed: int) -> Iterator[tuple[str, list[Question]]]:
    import twin

    def flags(p: Floats, y: Floats) -> list[Question]:
        return [(a[a > 0.5], b[a > 0.5] == 1) for a, b in zip(p.T, y.T, strict=True)]

    for truth in twin.TRUTHS:
        yield truth, flags(*twin.population(150_000, seed, truth))
    scores, truth = (
        pd.read_csv(SHARED / "ciss" / f"{n}.csv", index_col="id") for n in ("scores", "truth")
    )
    yield "ciss", flags(scores.to_numpy(), truth.loc[scores.index].to_numpy())


def rehearse(
    corpus: list[Question], target: float, withheld: float, rng: np.random.Generator
) -> tuple[int, int, list[bool], int]:
    """Flags read, rounds of checks, whether each question missed, and how many accepted any."""
    questions, truths = [], []
    for p, y in corpus:
        order = rank_flags(p, 0.5, rng)
        questions.append(Flags.unlabelled(order, p[order], target))
        truths.append(y[order])
    rounds = 0
    while stages := list(draw_stages(questions, lambda question, stage: rng, rounds)):
        rounds += 1
        for stage in stages:
            flags, checks = questions[stage.question], stage.among[stage.checked]
            lost = rng.random(len(checks)) < withheld
            flags.unread[checks] = False
            flags.label[checks] = np.where(lost, LOST, truths[stage.question][checks])
            confirmed = flags.label[stage.among] == 1
            flags.accepted = certify(stage.checked, confirmed, stage.design, target).accepted
            flags.next_stage = stage.design.stage + 1
    accepted = [
        y[flags.unread][: flags.accepted] for flags, y in zip(questions, truths, strict=True)
    ]
    read = sum(map(len, truths)) - sum(map(len, accepted))
    missed = [y.sum() < target * len(y) - 1e-9 for y in accepted]
    return read, rounds, missed, sum(len(y) > 0 for y in accepted)


def fewest_read(corpus: list[Question], target: float) -> int:
    """The flags below the lowest threshold that meets the target, chosen with the truth."""
    total = 0
    for p, y in corpus:
        meeting = [(p >= t).sum() for t in np.unique(p) if y[p >= t].mean() >= target]
        total += len(p) - max(meeting, default=0)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description="Rehearse certification.")
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(
        "| Truth | Target | Withheld | Missed | Worst question | Certified | Flags | Read "
        "| With the truth | Rounds |"
    )
    print("| --- " * 10 + "|")
    for name, corpus in corpora(args.seed):
        for target, withheld in CASES:
            rng = np.random.default_rng(args.seed)
            runs = [rehearse(corpus, target, withheld, rng) for _ in range(args.repeats)]
            read, rounds, missed, certified = (np.mean(x, axis=0) for x in zip(*runs, strict=True))
            print(
                f"| {name} | {target:.0%} | {withheld:.0%} | {missed.mean():.1%} "
                f"| {missed.max():.1%} | {certified:.1f} of {len(corpus)} "
                f"| {sum(len(p) for p, _ in corpus):,} | {read:,.0f} "
                f"| {fewest_read(corpus, target):,} | {rounds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
