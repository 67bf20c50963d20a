"""What the cache saves on a solution that grows, and what --stop-at-error saves.

python bench/prm_reuse.py PROCESSBENCH [--model HUB_ID] [--dtype float32]

Each way has a verifier of its own, which is given no solution twice.
"""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

import numpy as np

import misstep

STEPS = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--solutions", type=int, default=6)
    arguments = parser.parse_args()
    rows = json.loads((arguments.data / "math.json").read_text())[::2]
    by_problem = {row["problem"]: row["steps"] for row in rows if len(row["steps"]) == STEPS}
    pairs = random.Random(0).sample(sorted(by_problem.items()), arguments.solutions)
    seconds = Counter()

    def loaded(**options):
        prm = misstep.load(arguments.model, family="rlhflow", dtype=arguments.dtype, **options)
        prm.verify([misstep.Solution("Load the model.", ["Warm it up. " * 30])])
        return prm

    def timed(way, prm, pairs):
        started = time.perf_counter()
        verdicts = prm.verify([misstep.Solution(*pair) for pair in pairs])
        seconds[way] += time.perf_counter() - started
        return verdicts

    once, growing = loaded(), {"cached": loaded(), "with --cache-bytes 0": loaded(cache_bytes=0)}
    scores, gaps = [], []
    for problem, steps in pairs:
        [whole] = timed("once", once, [(problem, steps)])
        scores += whole.scores
        for way, prm in growing.items():
            for end in range(1, STEPS + 1):
                [part] = timed(way, prm, [(problem, steps[:end])])
                gaps.append(np.abs(np.subtract(part.scores, whole.scores[:end])).max())
    for way in growing:
        print(f"{STEPS} calls, {way}: {seconds[way] / seconds['once']:.2f} times one call")
    print(f"Scores within {max(gaps):.0e}.")

    threshold = float(np.quantile(scores, 0.2))
    full = timed("full", loaded(threshold=threshold), pairs)
    stopped = timed("stopped", loaded(threshold=threshold, stop_at_error=True), pairs)
    assert [v.first_error for v in stopped] == [v.first_error for v in full]
    scored = np.mean([score is not None for verdict in stopped for score in verdict.scores])
    share = seconds["stopped"] / seconds["full"]
    print(f"--stop-at-error scored {scored:.0%} of the steps in {share:.0%} of the time.")


if __name__ == "__main__":
    main()
