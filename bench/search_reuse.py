"""What a local PRM computes in a search, beside scoring each candidate whole in every round.

python bench/search_reuse.py MATH500_POOL [--problems 3] [-n 4] [--method beam]

The policy is a stand-in on loopback, which draws each next step from the recorded solutions to the
problem, so that the time is the PRM's.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

import misstep
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch.engine import TreeEngine
from misstep.prm.families.detection import family_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stand_in import serving

OPENING = "<|im_start|>assistant\n"


class Measured(misstep.BaseVerifier):
    def __init__(self, prm):
        self.prm, self.solutions, self.seconds = prm, [], 0.0

    def verify(self, solutions):
        started = time.perf_counter()
        verdicts = self.prm.verify(solutions)
        self.seconds += time.perf_counter() - started
        self.solutions += solutions
        return verdicts


def policy(rows):
    def answer(_, body):
        asked, _, begun = body["prompt"].partition(OPENING)
        [row] = [row for row in rows if row["problem"] in asked]
        draw, done = random.Random(body.get("seed")), len(begun.strip().split("\n\n")) * bool(begun)
        choices = []
        for _ in range(body.get("n", 1)):
            steps = draw.choice(row["candidates"])["steps"]
            step = " ".join(steps[min(done, len(steps) - 1)].split())
            gap = "\n\n".removeprefix(begun[len(begun.rstrip()) :]) if begun else ""
            stop = "\n\n" if done + 1 < len(steps) else None
            choices.append({"text": gap + step, "finish_reason": "stop", "stop_reason": stop})
        return {"choices": choices}

    return serving(answer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--problems", type=int, default=3)
    parser.add_argument("-n", type=int, default=4)
    parser.add_argument("--method", default="beam")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.pool.read_text().splitlines()]
    rows = random.Random(0).sample(rows, arguments.problems)
    computed, compute = Counter(), TreeEngine._compute

    def counting(engine, batch):
        computed["tokens"] += len(batch.ids)
        return compute(engine, batch)

    def loaded(**options):
        prm = misstep.load(arguments.model, family="rlhflow", dtype="float32", **options)
        prm.verify([misstep.Solution("Load the model.", ["Warm it up."])])
        computed.clear()
        return Measured(prm)

    TreeEngine._compute = counting
    shared = loaded()
    with policy(rows) as server:
        options = {"n": arguments.n, "method": arguments.method, "tokenizer": arguments.model}
        problems = [{"problem": row["problem"]} for row in rows]
        misstep.search(problems, f"openai:recorded@{server.url}", shared, **options)
    ours = computed["tokens"]
    whole = loaded(cache_bytes=0)
    for solution in shared.solutions:
        whole.verify([solution])

    family = family_of(Checkpoint(arguments.model), "rlhflow", None, has_weights=False)
    prefixes = {}
    for ids, reads in map(family.encode, shared.solutions):
        node = None
        for token in ids[: reads[-1] + 1]:
            node = prefixes.setdefault((node, token), len(prefixes))
    print(f"{len(shared.solutions)} candidates, with {len(prefixes):,} distinct tokens")
    print(f"The search computed {ours / len(prefixes):.2f} times those.")
    print(f"Each candidate whole: {computed['tokens'] / len(prefixes):.1f} times those,")
    print(f"in {whole.seconds / shared.seconds:.1f} times the time.")


if __name__ == "__main__":
    main()
