"""A critic's throughput against a loopback stand-in with a fixed latency.

python bench/critic_throughput.py [--failures 0.1]
"""

import argparse
import math
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import misstep

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stand_in import DROP, prompt_of, said, serving

ITEMS, CONCURRENCY, LATENCY = 3400, 64, 0.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failures", type=float, default=0, help="the share of requests that fail")
    share, draw, answered = parser.parse_args().failures, random.Random(0), []

    def answer(path, body):
        time.sleep(LATENCY)
        if draw.random() < share:
            return draw.choice([(429, {}), (500, {}), DROP])
        item = int(re.search(r"item (\d+)", prompt_of(body))[1])
        answered.append(item)
        return said(f"\\boxed{{{item % 8}}}")

    solutions = [misstep.Solution(f"item {n}", ["a step " * 40] * 8) for n in range(ITEMS)]
    with serving(answer) as server, tempfile.TemporaryDirectory() as run:
        critic = misstep.load("openai:m", base_url=server.url, concurrency=CONCURRENCY)
        started = time.perf_counter()
        found = [
            verdict.first_error for _, verdict in misstep.check_many(solutions, critic, out=run)
        ]
        seconds = time.perf_counter() - started
    ideal = math.ceil(ITEMS / CONCURRENCY) * LATENCY
    right = sum(index == n % 8 for n, index in enumerate(found))
    print(f"{seconds:.1f} s, {ideal / seconds:.0%} of the ideal throughput")
    print(
        f"{right:,} of {ITEMS:,} right; {len(answered):,} replies, {len(server.requests):,} asked"
    )


if __name__ == "__main__":
    main()
