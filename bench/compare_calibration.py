"""How often `compare` calls two equally good verifiers different.

python bench/compare_calibration.py [--trials 1000]
"""

import argparse
import random

from misstep import Solution, Verdict
from misstep.analysis.compare import difference
from misstep.benchmarks.suite.processbench import BENCHMARK
from misstep.item import Item


def trial(draw):
    """200 problems with two solutions each. Each verifier has its own luck with each problem."""
    runs = [], []
    for problem in range(200):
        ease = draw.uniform(0.4, 0.9)
        labels = [draw.choice([-1, 0]) for _ in range(2)]
        for results in runs:
            chance = ease + draw.uniform(-0.3, 0.3)
            for label in labels:
                item = Item(
                    Solution(str(problem), ["a"]), {"subset": str(problem % 2), "label": label}
                )
                found = label if draw.random() < chance else -1 - label
                results.append((item, Verdict.from_first_error(item.solution, found)))
    return difference(*map(BENCHMARK.tally, runs), ("f1",))["distinguishable"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials, draw = parser.parse_args().trials, random.Random(0)
    print(
        f"Called different in {sum(trial(draw) for _ in range(trials)) / trials:.1%} "
        f"of {trials:,} trials"
    )


if __name__ == "__main__":
    main()
