"""How often the 95% intervals for agreement hold the true value, with two simulated coders.

python -m benchmarks.agreement
"""

from itertools import product

import numpy as np

from review.agreement import Coefficient, agreement, cohen

REPEATS = 400


def measure(first: np.ndarray, second: np.ndarray) -> dict[str, Coefficient]:
    found = agreement(np.eye(2)[first] + np.eye(2)[second])
    return {**vars(found), "cohen": cohen(first, second, 2)}


def main() -> None:
    rng = np.random.default_rng(1)
    for pairs, prevalence, slips in product((30, 300), (0.03, 0.3), (0.02, 0.1)):
        # Each coder gives the wrong answer to this share of pairs, independently.
        split = 2 * slips * (1 - slips)
        yes = prevalence * (1 - slips) + (1 - prevalence) * slips
        chance = 2 * yes * (1 - yes)
        truth = dict.fromkeys(("fleiss", "alpha", "cohen"), 1 - split / chance) | {
            "observed": 1 - split,
            "ac1": (1 - split - chance) / (1 - chance),
            "positive": 1 - split / (2 * yes),
        }
        held: dict[str, list[bool]] = {name: [] for name in truth}
        for _ in range(REPEATS):
            answers = (rng.random(pairs) > prevalence) ^ (rng.random((2, pairs)) < slips)
            for name, found in measure(*answers.astype(int)).items():
                if found.low is not None and found.high is not None:
                    held[name].append(found.low <= truth[name] <= found.high)
        covered = "  ".join(f"{name} {np.mean(hits):.1%}" for name, hits in held.items())
        print(f"{pairs:3} pairs, {prevalence:.0%} yes, {slips:.0%} slips: {covered}", flush=True)


if __name__ == "__main__":
    main()
